"""What needs a clinician's attention, in one sentence."""

from dataclasses import dataclass
from enum import StrEnum


class AlertCode(StrEnum):
    """The kinds of alert, the most urgent first."""

    CONFIRMED_LOSS = "confirmed_loss"
    SUDDEN_DROP = "sudden_drop"
    VERTICAL_PATTERN = "vertical_pattern"
    ACCELERATING = "accelerating"
    FAST = "fast"
    IOP_ABOVE_TARGET = "iop_above_target"
    RNFL_THINNING = "rnfl_thinning"
    FIXATION_THREAT = "fixation_threat"
    STRUCTURE_MISMATCH = "structure_mismatch"
    OVERDUE = "overdue"
    UNRELIABLE = "unreliable"

    @property
    def rank(self) -> int:
        return list(AlertCode).index(self)

    @property
    def is_urgent(self) -> bool:
        """Whether sight is being lost, or the cause may lie behind the eye."""
        return self.rank <= AlertCode.FAST.rank

    @property
    def label(self) -> str:
        return _TITLES[self]


_TITLES = {
    AlertCode.VERTICAL_PATTERN: "Vertical midline",
    AlertCode.CONFIRMED_LOSS: "Confirmed loss",
    AlertCode.SUDDEN_DROP: "Sudden drop",
    AlertCode.ACCELERATING: "Accelerating",
    AlertCode.FAST: "Fast loss",
    AlertCode.IOP_ABOVE_TARGET: "IOP high",
    AlertCode.RNFL_THINNING: "RNFL thinning",
    AlertCode.FIXATION_THREAT: "Fixation threatened",
    AlertCode.STRUCTURE_MISMATCH: "Structure disagrees",
    AlertCode.OVERDUE: "Overdue",
    AlertCode.UNRELIABLE: "Unreliable test",
}


@dataclass(frozen=True, slots=True)
class EyeAlert:
    code: AlertCode
    text: str
    basis: str = ""  # identifies the data behind it; a seen alert returns when this changes
    seen: bool = False
