"""Which family each kind of network belongs to."""

from typing import Any

from vfdesk.modelling.architecture import Kind
from vfdesk.modelling.training.family import Family
from vfdesk.subjects.acuity.training.family import Acuities
from vfdesk.subjects.forecast.training.family import ForecastFamily
from vfdesk.subjects.macula.training.family import Clusters
from vfdesk.subjects.oct.training.family import PolicyFields, RingFields, RnflFields
from vfdesk.subjects.photo.training.family import Finding, Outlining, PhotoFields
from vfdesk.subjects.screening.training.family import Screening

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
    "forecast": ForecastFamily(),
    "acuity": Acuities(),
}


def family_of(kind: Kind) -> Family[Any]:
    return _FAMILIES[kind]
