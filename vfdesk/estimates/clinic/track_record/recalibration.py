"""Fits a correction of MD and intervals to a clinic's pairs, and judges it on patients it did not see."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.estimates.clinic.track_record.pairs import Outcome, Pair, column, outcomes_of
from vfdesk.exams.estimate_conversion import Recalibration
from vfdesk.library import audit
from vfdesk.library.kept_models import ADOPTED, RECALIBRATIONS, UNDONE
from vfdesk.library.library import Library
from vfdesk.library.roles import STAFF

MIN_PATIENTS = 30
_FOLDS = 5
_COVERAGE = 0.9
_WIDENINGS = (1.0, 1.1, 1.2, 1.35, 1.5, 1.75, 2.0)
_STEEPEST = 2.0
_WORTH_DB, _WORTH_COVERAGE = 0.2, 0.04
_SEVERE_MD_DB, _MOST_SEVERE_BIAS_DB = -12.0, 3.0


@dataclass(frozen=True, slots=True)
class RecalibrationOffer:
    recalibration: Recalibration  # fitted to all the pairs
    before: list[Outcome]
    after: list[Outcome]  # each as corrected by the other folds' patients

    @property
    def objection(self) -> str:
        """Why it cannot be adopted. Empty if it can."""
        if _severe_bias_db(self.after) > max(_MOST_SEVERE_BIAS_DB, _severe_bias_db(self.before)):
            return "It would make eyes with severe loss look better than they are"
        gain_db = _md_error_db(self.before) - _md_error_db(self.after)
        covers_more = _uncovered(self.before) - _uncovered(self.after) >= _WORTH_COVERAGE
        if gain_db >= _WORTH_DB or (covers_more and gain_db > -_WORTH_DB):
            return ""
        return "It does no better than the model alone"


def _md_error_db(outcomes: Sequence[Outcome]) -> float:
    return float(np.abs(column(outcomes, "md_error_db")).mean())


def _uncovered(outcomes: Sequence[Outcome]) -> float:
    return max(0.0, _COVERAGE - column(outcomes, "md_covered").mean())


def _severe_bias_db(outcomes: Sequence[Outcome]) -> float:
    return float(np.mean([o.md_error_db for o in outcomes if o.measured_md_db < _SEVERE_MD_DB] or 0))


def offers(pairs: Sequence[Pair]) -> list[RecalibrationOffer]:
    """Fits a recalibration for each source and kind of field that has enough patients."""
    groups = defaultdict(list)
    for pair in pairs:
        field = pair.estimated().estimate.field
        groups[pair.source, field.grid.name, field.scale.value].append(pair)
    found = []
    for kind, own in groups.items():
        patients = sorted({pair.patient for pair in own})
        if len(patients) < MIN_PATIENTS:
            continue
        models = tuple(sorted({pair.made.model.checksum for pair in own}))
        blank, after = Recalibration(*kind, models, len(patients), offset_db=0, slope=1), []
        for fold in range(_FOLDS):
            unseen = set(patients[fold::_FOLDS])
            fitted = _fitted(blank, [pair for pair in own if pair.patient not in unseen])
            after += outcomes_of([pair for pair in own if pair.patient in unseen], fitted)
        found.append(RecalibrationOffer(_fitted(blank, own), outcomes_of(own), after))
    return found


def _fitted(blank: Recalibration, pairs: Sequence[Pair]) -> Recalibration:
    """Fits offset, slope and widenings.

    It never flattens the slope or narrows an interval: that would suit the many mild eyes, and hide the few
    severe ones.
    """
    before = outcomes_of(pairs)
    measured_db = column(before, "measured_md_db")
    estimated_db = measured_db + column(before, "md_error_db")
    slope = np.clip(np.cov(estimated_db, measured_db)[0, 1] / (estimated_db.var() + 1e-6), 1, _STEEPEST)
    offset_db = np.mean(measured_db - slope * estimated_db)
    fitted = replace(blank, offset_db=round(float(offset_db), 2), slope=round(float(slope), 3))
    for_md = for_points = None
    for widening in _WIDENINGS:
        widened = outcomes_of(pairs, replace(fitted, md_widening=widening, point_widening=widening))
        for_md = for_md or (widening if column(widened, "md_covered").mean() >= _COVERAGE else None)
        for_points = for_points or (
            widening if column(widened, "points_covered").mean() >= _COVERAGE else None
        )
        if for_md and for_points:
            break
    return replace(fitted, md_widening=for_md or _WIDENINGS[-1], point_widening=for_points or _WIDENINGS[-1])


def adopt_recalibration(library: Library, offer: RecalibrationOffer) -> None:
    library.database.require(*STAFF)
    fitted = offer.recalibration
    if offer.objection:
        raise RefusalError(f"{offer.objection} ({fitted.name})", "Try again when there are more pairs")
    with library.as_one_change():
        stored = library.documents.get(RECALIBRATIONS) or {}
        library.documents.put(RECALIBRATIONS, stored | {fitted.name: asdict(fitted)})
        with library.database.writing() as connection:
            audit.record(connection, ADOPTED, None, f"recalibration of {fitted.name}, {fitted.summary}")


def undo_recalibrations(library: Library) -> list[str]:
    """Removes every recalibration, and gives their names."""
    library.database.require(*STAFF)
    with library.as_one_change():
        names = list(library.documents.get(RECALIBRATIONS) or {})
        library.documents.put(RECALIBRATIONS, None)
        with library.database.writing() as connection:
            for name in names:
                audit.record(connection, UNDONE, None, f"recalibration of {name}")
    return names
