"""A macula's findings in words, the same in the window, on paper and on the command line."""

import numpy as np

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
    return f"{landmarks.tilt_deg:.1f}°, {_DISC_ORIGINS[landmarks.disc_origin]}".replace("-", "−")


def findings_facts(findings: MaculaFindings) -> dict[str, str]:
    um, landmarks, prediction = findings.um, findings.landmarks, findings.prediction
    missing = int(np.isnan(um).sum())
    facts = {
        "GCIPL": f"mean {np.nanmean(um):.1f} µm at {len(um) - missing} points"
        + (f"; {missing} off the scan or not segmented" if missing else ""),
        "Fovea": "found" if landmarks.fovea_origin is Origin.FOUND else "placed by hand",
        "Tilt": tilt_text(landmarks),
    }
    if prediction is None:
        return facts | {"No flags": findings.unflagged}
    flags, norms = prediction.flags, prediction.norms
    return facts | {
        "Flags": f"{np.sum(flags > 0)} points under the 5th percentile, {np.sum(flags == 1)} under the 1st",
        "Norms": f"{norms.name} {norms.version} ({norms.evidence.value}), d′ {prediction.separation:g}; "
        f"corrected from age {prediction.age_years:.0f} to 50",
        "Caution": CAUTION,
    }
