"""Decides whether two tests with equal values are one test, and whether one test corrects another."""

import numpy as np

from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.scan import Rnfl
from vfdesk.exams.screening import ScreeningTest
from vfdesk.perimetry.grids import Floats

_TELLING_POINTS = 10  # that differ from the field's commonest value
_TELLING_ANSWERS = 5  # seen, and as many missed
# Of the points that were seen. No retest in the public sets repeats so many, unless it repeats them all.
_MOST_RETESTED_ALIKE = 0.75
_FEW_POINTS = 2
_INDEX_SLACK_DB = 0.011
_RATE_SLACK, _AGE_SLACK_YEARS = 0.011, 1.0  # formats round them differently


def is_unique(content: object) -> bool:
    """Whether no other test could give these values by chance. A blind or a flat field could."""
    if not isinstance(content, FieldTest) or content.field is None:
        return False
    values = _points_db(content)
    counts = np.unique(values[values > 0], return_counts=True)[1]
    return bool(counts.sum() - counts.max(initial=0) >= _TELLING_POINTS)


def is_rare(content: object) -> bool:
    """Whether two patients may give these values, but hardly in the same eye on the same day."""
    if isinstance(content, ScreeningTest):
        return _TELLING_ANSWERS <= content.missed <= len(content.seen) - _TELLING_ANSWERS
    if isinstance(content, FieldTest):
        figures = content.device_figures
        return not content.field and bool(figures and figures.mean_deviation_db and figures.psd_db)
    return isinstance(content, Rnfl)


def is_summary_of(brief: object, full: object) -> bool:
    """Whether, of two tests at one visit, the first is only the indices of the second."""
    if not (isinstance(brief, FieldTest) and isinstance(full, FieldTest) and full.field and not brief.field):
        return False
    own, theirs = brief.device_figures, full.device_figures
    if not (own and theirs and (brief.grid.name, brief.scale) == (full.grid.name, full.scale)):
        return False
    indices_db = np.array([(each.mean_deviation_db, each.psd_db) for each in (own, theirs)], dtype=float)
    md_gap_db, psd_gap_db = np.abs(indices_db[0] - indices_db[1])
    return bool(md_gap_db <= _INDEX_SLACK_DB and not psd_gap_db > _INDEX_SLACK_DB)  # PSD may be unstated


def corrected_details(old: object, new: object) -> str:
    """Describes the details in which two tests with equal values disagree; empty if there are none."""
    if not (isinstance(old, FieldTest) and isinstance(new, FieldTest)):
        return ""
    was, now = old.reliability, new.reliability
    details = (
        ("false positives", was.false_positives, now.false_positives, _RATE_SLACK, ".0%"),
        ("false negatives", was.false_negatives, now.false_negatives, _RATE_SLACK, ".0%"),
        ("fixation losses", was.fixation_losses, now.fixation_losses, _RATE_SLACK, ".0%"),
        ("age", old.age_years, new.age_years, _AGE_SLACK_YEARS, ".0f"),
    )
    return "; ".join(
        f"{name} {before:{form}} → {after:{form}}"
        for name, before, after, slack, form in details
        if before is not None and after is not None and abs(before - after) > slack
    )


def corrected_values(old: object, new: object, same_row: bool) -> str:
    """How `new` differs from a test of the same visit that it may correct. Empty if it is clearly another.

    `same_row` says that both come from the same place in files of the same name.
    """
    if isinstance(old, FieldTest) and isinstance(new, FieldTest):
        return _corrected_field(old, new, same_row)
    if isinstance(old, ScreeningTest) and isinstance(new, ScreeningTest):
        return f"other answers: {(old.seen != new.seen).sum()}" if old.synthesised == new.synthesised else ""
    return "other values" if type(old) is type(new) else ""


def _corrected_field(old: FieldTest, new: FieldTest, same_row: bool) -> str:
    if (old.grid.name, old.scale, old.field is None) != (new.grid.name, new.scale, new.field is None):
        return ""
    timed = old.time_of_day is not None and new.time_of_day is not None
    if timed and old.time_of_day != new.time_of_day:
        return ""
    if new.field is None:
        return "other indices" if timed or same_row else ""
    before, after = _points_db(old), _points_db(new)
    changed = np.flatnonzero(before != after)
    if len(changed) <= _FEW_POINTS:
        return "; ".join(f"p{i + 1} {_spoken(before[i])} → {_spoken(after[i])}" for i in changed)
    alike = 1 - len(changed) / max(1, ((before > 0) | (after > 0)).sum())
    return (
        f"other values at {len(changed)} points" if timed or same_row or alike >= _MOST_RETESTED_ALIKE else ""
    )


def _points_db(test: FieldTest) -> Floats:
    """The field's values, with −1 where nothing was seen and −2 where there is no value."""
    assert test.field
    return np.nan_to_num(np.where(test.field.not_seen, -1.0, test.field.db), nan=-2.0).round(1)


def _spoken(value_db: float) -> str:
    return {-1: "not seen", -2: "empty"}.get(int(value_db), f"{value_db:g} dB")
