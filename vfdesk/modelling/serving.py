"""The one rule for which model serves: the one that a person adopted, else the released one.

A model that merely lies on a computer serves nobody, unless a command names it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property

from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import Evidence
from vfdesk.exams.estimate_conversion import Recalibration
from vfdesk.modelling.bundle import Bundle, find_bundle, released_bundles
from vfdesk.phrases import phrase

_released = cache(released_bundles)


@dataclass(frozen=True)
class Adopted:
    """Its files are fetched only when it is asked for, so a damaged one stops no other duty."""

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
    """Two are equal if they give the same answers, so one can be the key of a cache."""

    adopted: tuple[Adopted, ...] = ()  # the last adopted first
    retired: tuple[Adopted, ...] = field(default=(), compare=False)
    recalibrations: tuple[Recalibration, ...] = field(default=(), compare=False)  # applied after the models

    def models(self, *kinds: str, simulated: bool = False) -> list[Bundle]:
        """Adopted ones first. Simulated models serve simulated patients, and nobody else."""
        own = [] if simulated else [each.bundle for each in self.adopted if each.kind in kinds]
        return own + [
            bundle
            for bundle in self.released()
            if bundle.card.architecture.kind in kinds and is_simulated(bundle) == simulated
        ]

    def model(self, kind: str, simulated: bool = False) -> Bundle | None:
        return next(iter(self.models(kind, simulated=simulated)), None)

    def required(self, kind: str) -> Bundle:
        if (bundle := self.model(kind)) is None:
            raise RefusalError(phrase("No {} model is installed", kind), "Reinstall vfdesk")
        return bundle

    def released(self) -> list[Bundle]:
        """Those that still serve. One that is built on a replaced model would bring it back, and goes too."""
        duties = {each.duty for each in self.adopted}
        replaced = {b.folder.name for b in _released() if b.card.duty in duties and not is_simulated(b)}
        return [b for b in _released() if replaced.isdisjoint([b.folder.name, *b.card.borrowed.values()])]

    def find(self, name_or_folder: str) -> Bundle:
        """A model on this computer, else one that only the library has."""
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
