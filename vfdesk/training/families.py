"""Which family each kind of network belongs to."""

from typing import Any

from vfdesk.networks.architecture import Kind
from vfdesk.training.acuity.family import Acuities
from vfdesk.training.family import Family
from vfdesk.training.forecast.family import Forecasting
from vfdesk.training.macula.family import Clusters
from vfdesk.training.photo_families import Finding, Outlining, PhotoFields
from vfdesk.training.policy.families import PolicyFields, RingFields, RnflFields
from vfdesk.training.screening.family import Screening

_FAMILIES: dict[Kind, Family[Any]] = {
    "field": PhotoFields(),
    "history": PhotoFields(),
    "future": PhotoFields(),
    "rnfl": RnflFields(),
    "policy": PolicyFields(),
    "ring-policy": RingFields(),
    "finder": Finding(),
    "gcipl": Clusters(),
    "outlines": Outlining(),
    "screening": Screening("screening"),
    "screening-progression": Screening("screening-progression"),
    "forecast": Forecasting(),
    "acuity": Acuities(),
}


def family_of(kind: Kind) -> Family[Any]:
    return _FAMILIES[kind]
