"""A test or an estimate together with its analysis: what the single-field page shows."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from vfdesk.exams.estimate import FieldEstimate
from vfdesk.exams.field_test import FieldTest
from vfdesk.perimetry.analysis import FieldAnalysis
from vfdesk.perimetry.severity import STAGES


class Figure(StrEnum):
    """What a perimeter's file may hold of its own analysis."""

    MD = "md"
    PSD = "psd"
    VFI = "vfi"
    HEMIFIELD = "hemifield"
    DEVIATIONS = "deviations"
    LEVELS = "levels"


@dataclass(frozen=True, slots=True, eq=False)
class AnalysedTest:
    test: FieldTest
    analysis: FieldAnalysis | None  # None for a summary without points
    norms: str  # names the normal values used; empty without any
    reliability_flags: tuple[str, ...]
    notes: tuple[str, ...]  # what is missing, and why
    from_device: tuple[Figure, ...] = ()  # those in `analysis` that are the perimeter's own
    computed: "AnalysedTest | None" = None  # from the thresholds alone, where that differs


@dataclass(frozen=True, slots=True, eq=False)
class AnalysedEstimate:
    estimate: FieldEstimate
    analysis: FieldAnalysis  # without a stage: `chances` stands in its place
    norms: str
    chances: Mapping[str, float]  # of each stage or, without normal values, each band
    notes: tuple[str, ...]

    @property
    def chances_title(self) -> str:
        staged = set(self.chances) == set(STAGES[self.estimate.field.scale])
        return "Chance of each stage" if staged else "Chance of each MS band"
