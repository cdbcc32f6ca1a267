"""A visit's clinical history: the items of the MLEDL paper's multi-modal model, and the plan of care."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Sex, VisitTime
from vfdesk.phrases import phrase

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


# No model takes these.
CARE_LABELS = {"iop_method": "IOP method", "target_iop": "Target IOP", "next_review": "Next review"}
CHART_LABELS = ITEM_LABELS | CARE_LABELS


class Diagnosis(Enum):
    NORMAL = "normal"
    OCULAR_HYPERTENSION = "OHT"
    SUSPECT = "suspect"
    OPEN_ANGLE = "OAG"
    ANGLE_CLOSURE = "ACG"
    EXFOLIATIVE = "exfoliative"
    PIGMENTARY = "pigmentary"
    NEOVASCULAR = "neovascular"
    UVEITIC = "uveitic"
    STEROID = "steroid"
    TRAUMATIC = "traumatic"
    SECONDARY = "secondary"
    OTHER = "other"

    @property
    def label(self) -> str:
        return _DIAGNOSIS_LABELS[self]

    @property
    def for_models(self) -> "Diagnosis":
        """The diagnosis as one of the four that models know."""
        named = (Diagnosis.NORMAL, Diagnosis.OPEN_ANGLE, Diagnosis.ANGLE_CLOSURE)
        return self if self in named else Diagnosis.OTHER


_DIAGNOSIS_LABELS = {
    Diagnosis.NORMAL: "No glaucoma",
    Diagnosis.OCULAR_HYPERTENSION: "Ocular hypertension",
    Diagnosis.SUSPECT: "Glaucoma suspect",
    Diagnosis.OPEN_ANGLE: "Open-angle glaucoma",
    Diagnosis.ANGLE_CLOSURE: "Angle-closure glaucoma",
    Diagnosis.EXFOLIATIVE: "Exfoliative glaucoma",
    Diagnosis.PIGMENTARY: "Pigmentary glaucoma",
    Diagnosis.NEOVASCULAR: "Neovascular glaucoma",
    Diagnosis.UVEITIC: "Uveitic glaucoma",
    Diagnosis.STEROID: "Steroid-induced glaucoma",
    Diagnosis.TRAUMATIC: "Traumatic glaucoma",
    Diagnosis.SECONDARY: "Other secondary glaucoma",
    Diagnosis.OTHER: "Other",
}


class IopMethod(Enum):
    GOLDMANN = "Goldmann"
    PERKINS = "Perkins"
    REBOUND = "rebound"
    NON_CONTACT = "non-contact"
    TONO_PEN = "Tono-Pen"
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class History:
    """What is known of an eye at a visit. None or an absent finding means unknown, never no."""

    age_years: float | None = None
    iop_mmhg: float | None = None
    cct_um: float | None = None
    sex: Sex | None = None
    diagnosis: Diagnosis | None = None
    findings: Mapping[str, bool] = field(default_factory=dict)
    iop_method: IopMethod | None = None
    target_iop_mmhg: float | None = None  # holds from this visit until another is set
    next_review: dt.date | None = None

    def __post_init__(self) -> None:
        if unknown := set(self.findings) - set(FINDINGS):
            raise ValueError(f"no such findings: {sorted(unknown)}")
        known = self.chart_items()
        target = replace(MEASUREMENTS["iop"], label="A target IOP", lowest=4, highest=40)
        for key, limits in (MEASUREMENTS | {"target_iop": target}).items():
            value = known.get(key)
            if value is not None and not limits.lowest <= float(value) <= limits.highest:
                raise RefusalError(
                    phrase("{} of {:g} {} is not possible", limits.label, float(value), limits.unit),
                    phrase(
                        "Give a value from {:g} to {:g}, or leave it empty", limits.lowest, limits.highest
                    ),
                )

    def check_review_follows(self, visit: VisitTime | None) -> None:
        if self.next_review and visit and visit.date and not 0 < (self.next_review - visit.date).days <= 3660:
            raise RefusalError(
                phrase("A review on {} cannot follow the visit of {}", self.next_review, visit),
                "Give a later date, within ten years",
            )

    def known_items(self) -> dict[str, float | str | bool]:
        """What a model may be told, under the keys of `ITEM_LABELS`."""
        items: dict[str, float | str | bool | None] = {
            "age": self.age_years,
            "iop": self.iop_mmhg,
            "cct": self.cct_um,
            "sex": self.sex.value if self.sex else None,
            "diagnosis": self.diagnosis.for_models.value if self.diagnosis else None,
            **self.findings,
        }
        return {key: value for key, value in items.items() if value is not None}

    def chart_items(self) -> dict[str, float | str | bool]:
        """Everything that is known, under the keys of `CHART_LABELS`."""
        items = {
            "diagnosis": self.diagnosis.value if self.diagnosis else None,
            "iop_method": self.iop_method.value if self.iop_method else None,
            "target_iop": self.target_iop_mmhg,
            "next_review": self.next_review.isoformat() if self.next_review else None,
        }
        return self.known_items() | {key: value for key, value in items.items() if value is not None}
