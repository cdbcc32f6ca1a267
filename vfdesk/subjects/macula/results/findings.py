"""What a macula shows against norms, how that agrees with the measured field, and the words for it."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from vfdesk.exams.estimate import ModelStamp
from vfdesk.perimetry.grids import Floats
from vfdesk.perimetry.macular_grid import has_contiguous_pair, repeatable_defects
from vfdesk.phrases import joined, phrase
from vfdesk.subjects.macula.results.measurement import Landmarks, Macula, Origin
from vfdesk.subjects.macula.results.norms import Judgement, flags_of


@dataclass(frozen=True, slots=True, eq=False)
class Prediction:
    norms: ModelStamp
    separation: float
    age_years: float
    judgement: Judgement
    limits_um: Floats  # points × (5th, 1st) percentile, at age 50
    pointwise_percentile: Floats

    @property
    def flags(self) -> Floats:
        return flags_of(self.judgement.percentile)


@dataclass(frozen=True, slots=True, eq=False)
class MaculaFindings:
    macula: Macula
    landmarks: Landmarks
    um: Floats  # by `MACULAR_GRID`; NaN off the scan
    prediction: Prediction | None
    unflagged: str = ""  # why there is no prediction


class FieldAgreement(Enum):
    BOTH = "thin, and a field defect"
    THIN_ONLY = "thin, with a normal field"
    FIELD_ONLY = "a field defect, and not thin"
    NEITHER = "normal in both"


@dataclass(frozen=True, slots=True, eq=False)
class MeasuredPoints:
    levels: Floats  # of `pattern_levels`
    tests: tuple[str, ...]  # the pattern and date of each

    @property
    def is_repeated(self) -> bool:
        return bool((np.isnan(self.levels[0]) == np.isnan(self.levels[1])).all())

    @property
    def defects(self) -> Floats:
        """A point that was tested once counts as defective under 2%."""
        return repeatable_defects(np.where(np.isnan(self.levels), self.levels[0], self.levels))


def agreements(prediction: Prediction, measured: MeasuredPoints) -> list[FieldAgreement | None]:
    """Compares thinning under the 5th percentile with the field at each point. None if either is unknown."""
    kinds = {
        (True, True): FieldAgreement.BOTH,
        (True, False): FieldAgreement.THIN_ONLY,
        (False, True): FieldAgreement.FIELD_ONLY,
        (False, False): FieldAgreement.NEITHER,
    }
    pairs = zip(prediction.flags.tolist(), measured.defects.tolist(), strict=True)
    return [None if np.isnan(flag + defect) else kinds[flag > 0, defect > 0] for flag, defect in pairs]


def is_concordant(by_point: list[FieldAgreement | None]) -> bool:
    return bool(has_contiguous_pair(np.array([kind is FieldAgreement.BOTH for kind in by_point])))


FLAG_NAMES = {0.0: "within normal limits", 5.0: "under the 5th percentile", 1.0: "under the 1st percentile"}
_DISC_ORIGINS = {
    Origin.FOUND: "disc found",
    Origin.PLACED: "disc placed by hand",
    Origin.STATED: "as the file states",
    Origin.ASSUMED: "ASSUMED: the disc was not found, so this is the average eye's",
}
CAUTION = "Thin layers are not a field defect, and many defects have none: test the field."


def tilt_text(landmarks: Landmarks) -> str:
    degrees = f"{landmarks.tilt_deg:.1f}°".replace("-", "−")
    return joined(", ", (degrees, _DISC_ORIGINS[landmarks.disc_origin]))


def findings_facts(findings: MaculaFindings) -> dict[str, str]:
    um, landmarks, prediction = findings.um, findings.landmarks, findings.prediction
    missing = int(np.isnan(um).sum())
    facts = {
        "GCIPL": phrase("mean {:.1f} µm at {} points", np.nanmean(um), len(um) - missing)
        + (phrase("; {} off the scan or not segmented", missing) if missing else ""),
        "Fovea": "found" if landmarks.fovea_origin is Origin.FOUND else "placed by hand",
        "Tilt": tilt_text(landmarks),
    }
    if prediction is None:
        return facts | {"No flags": findings.unflagged}
    flags, norms = prediction.flags, prediction.norms
    return facts | {
        "Flags": phrase(
            "{} points under the 5th percentile, {} under the 1st", np.sum(flags > 0), np.sum(flags == 1)
        ),
        "Norms": phrase(
            "{} {} ({}), d′ {:g}; corrected from age {:.0f} to 50",
            norms.name,
            norms.version,
            norms.evidence.value,
            prediction.separation,
            prediction.age_years,
        ),
        "Caution": CAUTION,
    }
