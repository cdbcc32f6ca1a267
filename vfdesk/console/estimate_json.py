"""An estimated field as JSON."""

from typing import Any

from vfdesk.console.output import field_json, rounded
from vfdesk.exams.estimate import FieldEstimate
from vfdesk.exams.identity import Eye
from vfdesk.perimetry.grids import Floats
from vfdesk.perimetry.severity import band_probabilities


def _bands(estimate: FieldEstimate) -> dict[str, float]:
    chances = band_probabilities(estimate.probability_ms_below, estimate.field.scale)
    return {band.label: round(chance, 3) for band, chance in chances.items()}


def estimate_json(estimate: FieldEstimate, eye: Eye, **per_point: Floats) -> dict[str, Any]:
    low_db, high_db = estimate.ms_interval_db
    if estimate.choice is not None:
        per_point["choice"] = estimate.choice
    return {
        "estimated": True,
        **field_json(estimate.field, eye, low=estimate.low_db, high=estimate.high_db, **per_point),
        "ms_low": rounded(low_db),
        "ms_high": rounded(high_db),
        "bands": _bands(estimate),
        "years": estimate.years_ahead,
        "model": estimate.model.name,
        "model_version": estimate.model.version,
        "evidence": estimate.model.evidence.value,
        "inputs_used": estimate.inputs_used,
        "inputs_unused": estimate.inputs_unused,
        "notes": estimate.notes,
    }
