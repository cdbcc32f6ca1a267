"""Whether a card's entries fit each other. No checksum covers the card, and it sets the intervals."""

import re

import numpy as np
from numpy.typing import ArrayLike

from vfdesk.exams.estimate import MS_QUANTILE_LEVELS
from vfdesk.exams.scan import QUADRANTS
from vfdesk.modelling.calibration import Calibration
from vfdesk.modelling.card import Card
from vfdesk.subjects.forecast.card import LOSS_KNOTS
from vfdesk.subjects.screening.card import OUTPUTS

MAX_VIEW_PX = 2048

_LARGEST = 1e6  # far beyond any figure in dB, years or micrometres
_FIELD_KINDS = ("field", "history", "future", "rnfl", "policy", "ring-policy")
_RNFL_RANGES = {f"rnfl_{name}" for name in ("mean", "years", *QUADRANTS)}
_RANGES = {"rnfl": _RNFL_RANGES, "policy": _RNFL_RANGES, "forecast": {"fields", "years"}}
_RANGES |= {kind: {"age"} for kind in (*OUTPUTS, "gcipl")}


def check_card(card: Card) -> None:
    """Raises `ValueError` or `LookupError` if they do not."""
    kind, ranges = card.architecture.kind, card.input_ranges
    _require(card.training_patients, ranges.keys() >= _RANGES.get(kind, set()))
    _require(all(-_LARGEST < lowest <= highest < _LARGEST for lowest, highest in ranges.values()))
    _require(card.borrowed.keys() <= card.checksums.keys())
    for view in card.architecture.views:
        _require(re.fullmatch(r"[a-z0-9_-]{1,50}", view.name), 8 <= view.side_px <= MAX_VIEW_PX)
        _require(view.span_boxes is None or 0 < view.span_boxes < 100, abs(view.temporal_shift_boxes) < 100)
    if kind in (*_FIELD_KINDS, "forecast"):
        target = card.target
        _require(target and len(target.median_db) == card.architecture.points == sum(~target.grid.blind_spot))
    if kind in _FIELD_KINDS:
        _require(card.calibration, isinstance(card.metrics["mae"], int | float))
        _require(card.architecture.views or kind == "rnfl")
        _require(card.sources.keys() == ({"image", "oct"} if kind.endswith("policy") else set()))
    for calibration in filter(None, (card.calibration, *card.sources.values())):
        _check_calibration(calibration, card.architecture.points)
    if found := card.glaucoma:
        _require(card.architecture.judges_glaucoma, _fits([found.slope, found.offset], 2))
        _require(0 < found.prevalence < 1, 0 < found.threshold < 1)
    if card.data.ages_years:
        _require(0 <= card.data.ages_years[1] < 150)
    if forecast := card.forecast_calibration:
        _require(kind == "forecast", ranges["fields"][1] >= 1, _fits(forecast.point_steps, 2))
        _require(
            _fits(forecast.ms_steps, len(MS_QUANTILE_LEVELS)), _fits(forecast.loss_logits, len(LOSS_KNOTS))
        )
    if card.screening:
        outputs, fitted = OUTPUTS[kind], card.screening.calibration
        _require(_fits([fitted.below_factors, fitted.above_factors], 2, len(outputs.quantities)))
        logits = [fitted.highest_logits, fitted.logit_slopes, fitted.logit_offsets]
        _require(
            _fits(logits, 3, len(outputs.chances)), min(*fitted.below_factors, *fitted.above_factors) >= 0
        )
    for interval in card.acuity.intervals.values() if card.acuity else ():
        _require(
            _are_knots(interval.knots_letters), _fits(interval.usual_errors, len(interval.knots_letters))
        )


def _check_calibration(fitted: Calibration, points: int) -> None:
    by_ms, by_point = len(fitted.ms_knots_db), len(fitted.point_knots_db)
    _require(_are_knots(fitted.ms_knots_db), _are_knots(fitted.point_knots_db))
    _require(_fits([fitted.low_offsets_db, fitted.high_offsets_db], 2, by_ms, by_point))
    _require(_fits(fitted.ms_offsets_db, by_ms, len(MS_QUANTILE_LEVELS)))
    _require(_fits([fitted.deepening.below_ms_db, fitted.deepening.slope, fitted.widening_per_year], 3))
    deepening, sides = fitted.deepening, fitted.sides
    _require(_fits([deepening.side_weights, deepening.side_gains], 2, points if deepening.side_gains else 0))
    _require(
        _fits([deepening.usual_side_db, sides.width_share, sides.sharpness], 3),
        sides.width_share > 1 / _LARGEST,
    )
    _require(fitted.usual_novelty > 1 / _LARGEST)


def _are_knots(values: list[float]) -> bool:
    return bool(values) and _fits(values, len(values)) and values == sorted(values)


def _fits(values: ArrayLike, *shape: int) -> bool:
    return np.shape(values) == shape and bool((np.abs(values) < _LARGEST).all())


def _require(*conditions: object) -> None:
    if not all(conditions):
        raise ValueError("the card's entries do not fit each other")
