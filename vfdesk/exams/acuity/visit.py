"""All that is shown of one eye's acuity at one visit."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from vfdesk.exams.acuity.estimate import AcuityEstimate, AcuityHeatmap
from vfdesk.exams.acuity.measured import Acuity
from vfdesk.exams.identity import Eye, VisitTime


@dataclass(frozen=True, slots=True)
class DatedAcuity:
    acuity: Acuity
    when: VisitTime


@dataclass(frozen=True, slots=True, eq=False)
class AcuityVisit:
    eye: Eye
    when: VisitTime
    measured: DatedAcuity | None  # the nearest in time
    is_comparable: bool  # it was measured near enough to the visit to be set against the estimate
    all_measured: tuple[DatedAcuity, ...]
    estimate: AcuityEstimate | None = None
    refusal: str = ""  # why there is no estimate
    lacks_model: bool = False
    heatmaps: tuple[AcuityHeatmap, ...] = ()
    taken: Mapping[str, VisitTime] = field(default_factory=dict)  # when each input was
    refused_inputs: Mapping[str, str] = field(default_factory=dict)

    @property
    def compared_letters(self) -> float | None:
        return self.measured.acuity.letters if self.measured and self.is_comparable else None
