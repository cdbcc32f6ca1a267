"""A visit's clinical history: the items of the MLEDL paper's multi-modal model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Sex

# Keys are table columns and the names in `inputs_used`; values are what the form shows.
SYMPTOMS = {
    "reduced_vision": "Reduced vision",
    "blurred_vision": "Blurred vision",
    "dry_eye": "Dry eye",
    "foreign_body_sensation": "Foreign body sensation",
    "eye_swelling": "Eye swelling",
    "eye_fatigue": "Eye fatigue",
    "eye_pain": "Eye pain",
    "nasal_root_pain": "Pain at the root of the nose",
    "tearing": "Tearing",
    "field_constriction": "Narrowed field of view",
    "red_eye": "Red eye",
    "floaters": "Floaters",
    "photophobia": "Photophobia",
}
PAST_HISTORY = {
    "cataract_surgery": "Cataract surgery",
    "glaucoma_surgery": "Glaucoma surgery",
    "retinal_disease": "Other retinal disease",
    "eye_trauma": "Eye trauma",
}
FAMILY_HISTORY = {"family_history": "Glaucoma in the family"}
FINDINGS = SYMPTOMS | PAST_HISTORY | FAMILY_HISTORY


@dataclass(frozen=True, slots=True)
class Measurement:
    label: str
    unit: str
    lowest: float
    highest: float


MEASUREMENTS = {
    "age": Measurement("Age", "years", 0, 120),
    "iop": Measurement("IOP", "mmHg", 1, 80),
    "cct": Measurement("CCT", "µm", 300, 900),
}
ITEM_LABELS = (
    {key: m.label for key, m in MEASUREMENTS.items()} | {"sex": "Sex", "diagnosis": "Diagnosis"} | FINDINGS
)


class Diagnosis(Enum):
    NORMAL = "normal"
    OPEN_ANGLE = "OAG"
    ANGLE_CLOSURE = "ACG"
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class History:
    """None, or a finding left out, means unknown. Unknown never becomes no."""

    age_years: float | None = None
    iop_mmhg: float | None = None
    cct_um: float | None = None
    sex: Sex | None = None
    diagnosis: Diagnosis | None = None
    findings: Mapping[str, bool] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if unknown := set(self.findings) - set(FINDINGS):
            raise ValueError(f"no such findings: {sorted(unknown)}")
        known = self.known_items()
        for key, limits in MEASUREMENTS.items():
            value = known.get(key)
            if value is not None and not limits.lowest <= float(value) <= limits.highest:
                raise RefusalError(
                    f"{limits.label} of {float(value):g} {limits.unit} is not possible",
                    f"Give a value from {limits.lowest:g} to {limits.highest:g}, or leave it empty",
                )

    def known_items(self) -> dict[str, float | str | bool]:
        """What is known, under the keys of `ITEM_LABELS`."""
        items: dict[str, float | str | bool | None] = {
            "age": self.age_years,
            "iop": self.iop_mmhg,
            "cct": self.cct_um,
            "sex": self.sex.value if self.sex else None,
            "diagnosis": self.diagnosis.value if self.diagnosis else None,
            **self.findings,
        }
        return {key: value for key, value in items.items() if value is not None}
