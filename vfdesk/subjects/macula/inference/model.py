"""Judges a macula by a bundle of norms, or says why those norms cannot."""

import numpy as np
from pydantic import ValidationError

from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import Evidence
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.card import OCT_DEVICE, Card
from vfdesk.modelling.serving import Serving
from vfdesk.phrases import joined, phrase
from vfdesk.subjects.macula.card import GCIPL
from vfdesk.subjects.macula.results.findings import MaculaFindings, Prediction
from vfdesk.subjects.macula.results.measurement import Landmarks, Macula, measure_um
from vfdesk.subjects.macula.results.norms import LIMITS_PERCENT, SEPARATIONS, TILTS_DEG, MacularNorms

NORMS_FILE = "norms.json"
_AGE_MARGIN_YEARS = 5
_TILT_MARGIN_DEG = 4
_BUILD = "Build norms from the clinic's healthy eyes with the task gcipl, and adopt them"


def open_norms(bundle: Bundle) -> MacularNorms:
    if bundle.card.architecture.kind != GCIPL:
        raise RefusalError(phrase("{} is a model of another task, not GCIPL norms", bundle.card.name), _BUILD)
    try:
        return MacularNorms.model_validate_json(bundle.verified(NORMS_FILE).read_bytes())
    except ValidationError:
        raise RefusalError(phrase("The norms {} are damaged", bundle.card.name), "Build them again") from None


def usual_norms(macula: Macula, serving: Serving) -> Bundle | None:
    """Picks the norms of the scan's device, else norms of no stated device, else any that are left.

    Norms that do not apply are still returned, so that `check_applies` can say why.
    """

    def misfit(bundle: Bundle) -> tuple[bool, bool]:
        card = bundle.card
        return not _is_same_device(card, macula.device), bool(card.input_categories.get(OCT_DEVICE))

    return min(serving.models(GCIPL, simulated=macula.simulated), key=misfit, default=None)


def _is_simulated(card: Card) -> bool:
    return card.evidence is Evidence.SIMULATED


def _is_same_device(card: Card, device: str) -> bool:
    return device.casefold() in [name.casefold() for name in card.input_categories.get(OCT_DEVICE) or [""]]


def _check_device(card: Card, device: str) -> None:
    """Refuses another device's scan: devices differ as much as the 5th percentile does from the 1st."""
    if (theirs := joined(", ", card.input_categories.get(OCT_DEVICE, []))) == "":
        return
    if device and not _is_same_device(card, device):
        raise RefusalError(
            phrase("The norms {} are of {}, and this scan is of another device", card.name, theirs), _BUILD
        )
    if not device and not _is_simulated(card):
        raise RefusalError(
            phrase("The norms {} are of {}, and this map does not state its device", card.name, theirs),
            phrase("If it is that one, add the line device,{}", theirs),
        )


def check_applies(
    card: Card, simulated: bool, device: str, age_years: float | None, tilt_deg: float
) -> float:
    """Refuses an eye that the norms do not cover. Returns its age, which is then known."""
    if _is_simulated(card) and not simulated:
        raise RefusalError(
            phrase("The norms {} are simulated, and say nothing of a real eye", card.name), _BUILD
        )
    _check_device(card, device)
    if age_years is None:
        raise RefusalError("The norms need the age", "Give it, or the date of birth")
    youngest, oldest = card.input_ranges["age"]
    if not youngest - _AGE_MARGIN_YEARS <= age_years <= oldest + _AGE_MARGIN_YEARS:
        raise RefusalError(
            phrase(
                "An age of {:.0f} is too far outside the norms' {:.0f} to {:.0f}", age_years, youngest, oldest
            ),
            "Build norms that include such eyes",
        )
    if not TILTS_DEG[0] - _TILT_MARGIN_DEG <= tilt_deg <= TILTS_DEG[-1] + _TILT_MARGIN_DEG:
        raise RefusalError(
            phrase(
                "A tilt of {:.0f}° is well outside the norms' {:g}° to {:g}°",
                tilt_deg,
                TILTS_DEG[0],
                TILTS_DEG[-1],
            ),
            "Check the fovea and the disc",
        )
    return age_years


def assess(
    macula: Macula,
    landmarks: Landmarks,
    age_years: float | None,
    bundle: Bundle | None,
    separation: float = SEPARATIONS[0],
) -> MaculaFindings:
    """Measures the thicknesses, and flags them if the norms apply to this eye."""
    um, tilt_deg = measure_um(macula, landmarks), landmarks.tilt_deg
    if bundle is None:
        return MaculaFindings(
            macula, landmarks, um, None, phrase("There are no norms for this eye yet. {}.", _BUILD)
        )
    norms = open_norms(bundle)
    try:
        age_years = check_applies(bundle.card, macula.simulated, macula.device, age_years, tilt_deg)
    except RefusalError as refusal:
        return MaculaFindings(macula, landmarks, um, None, str(refusal))
    pattern = norms.pattern(separation)
    judgement = pattern.judge(um, age_years, tilt_deg)
    limits_um = np.array([[cluster.limit_um(p) for p in LIMITS_PERCENT] for cluster in pattern.clusters])
    prediction = Prediction(
        bundle.stamp,
        separation,
        age_years,
        judgement,
        limits_um[judgement.cluster - 1],
        norms.pointwise_percentile(um),
    )
    return MaculaFindings(macula, landmarks, um, prediction)
