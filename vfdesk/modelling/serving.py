"""The one rule for which model serves: the one that a person adopted, else the released one.

A model that merely lies on a computer serves nobody, unless a command names it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property

from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import Evidence
from vfdesk.exams.estimate_conversion import Recalibration
from vfdesk.modelling.bundle import Bundle, find_bundle, released_kinds
from vfdesk.modelling.model_kind import find_kind
from vfdesk.phrases import phrase

_released_kinds, _opened = cache(released_kinds), cache(Bundle.open)


def _released(*kinds: str) -> list[Bundle]:
    """Opens the released models of those kinds, or of all. One that no subject declares serves nobody."""
    return [
        _opened(folder)
        for folder, kind in _released_kinds().items()
        if (kind in kinds or not kinds) and find_kind(kind)
    ]


@dataclass(frozen=True)
class Adopted:
    """A model that the library keeps. Its files are fetched on first use, so damage stops no other duty."""

    name: str
    kind: str
    duty: str
    checksum: str  # of its card, which holds those of its other files
    fetch: Callable[[], Bundle] = field(compare=False, repr=False)
    note: str = field(default="", compare=False)  # who adopted it, and when

    @cached_property
    def bundle(self) -> Bundle:
        return self.fetch()


@dataclass(frozen=True, slots=True)
class Serving:
    """A library's choice of models. Two are equal if they give the same answers, so one can key a cache."""

    adopted: tuple[Adopted, ...] = ()  # the last adopted first
    retired: tuple[Adopted, ...] = field(default=(), compare=False)
    recalibrations: tuple[Recalibration, ...] = field(default=(), compare=False)  # applied after the models

    def models(self, *kinds: str, simulated: bool = False) -> list[Bundle]:
        """Lists adopted models first. Simulated models serve simulated patients, and nobody else."""
        own = [] if simulated else [each.bundle for each in self.adopted if each.kind in kinds]
        return own + [bundle for bundle in self.released(*kinds) if is_simulated(bundle) == simulated]

    def model(self, kind: str, simulated: bool = False) -> Bundle | None:
        return next(iter(self.models(kind, simulated=simulated)), None)

    def required(self, kind: str) -> Bundle:
        if (bundle := self.model(kind)) is None:
            raise RefusalError(phrase("No {} model is installed", kind), "Reinstall vfdesk")
        return bundle

    def released(self, *kinds: str) -> list[Bundle]:
        """The released models of those kinds, or of all, that no adopted one has replaced.

        One that is built on a replaced model would bring that model back, so it is left out too.
        """
        replaced = {
            bundle.folder.name
            for adopted in self.adopted
            for bundle in _released(adopted.kind)
            if bundle.card.duty == adopted.duty and not is_simulated(bundle)
        }
        return [
            b for b in _released(*kinds) if replaced.isdisjoint([b.folder.name, *b.card.borrowed.values()])
        ]

    def find(self, name_or_folder: str) -> Bundle:
        """Finds a model on this computer, or else one that only the library has."""
        try:
            return find_bundle(name_or_folder)
        except RefusalError:
            for each in (*self.adopted, *self.retired):
                if each.name == name_or_folder:
                    return each.bundle
            raise


RELEASED = Serving()  # where there is no library


def is_simulated(bundle: Bundle) -> bool:
    return bundle.card.evidence is Evidence.SIMULATED
