"""A macula's findings in words, the same in the window, on paper and on the command line."""

import numpy as np

from vfdesk.phrases import phrase
from vfdesk.subjects.macula.results.findings import MaculaFindings
from vfdesk.subjects.macula.results.macula import Landmarks, Origin

FLAG_NAMES = {0.0: "within normal limits", 5.0: "under the 5th percentile", 1.0: "under the 1st percentile"}
_DISC_ORIGINS = {
    Origin.FOUND: "disc found",
    Origin.PLACED: "disc placed by hand",
    Origin.STATED: "as the file states",
    Origin.ASSUMED: "ASSUMED: the disc was not found, so this is the average eye's",
}
CAUTION = "Thin layers are not a field defect, and many defects have none: test the field."


def tilt_text(landmarks: Landmarks) -> str:
    return phrase("{:.1f}°, {}", landmarks.tilt_deg, _DISC_ORIGINS[landmarks.disc_origin]).replace("-", "−")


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
