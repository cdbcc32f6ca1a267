"""Training targets with less of one test's noise in them. Scores always use the single measured test."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.reading import Reading
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import Floats
from vfdesk.training.cohort import Example

_MEMORY_YEARS = 2.0


def steadied_targets(examples: Sequence[Example], other_tests: Sequence[Reading[FieldTest]]) -> Floats:
    """Each example's field averaged with that eye's other tests, weighted by their nearness in time."""
    series: dict[tuple[str, Eye | None], dict[VisitTime, Field]] = defaultdict(dict)
    for test in other_tests:
        if test.when and test.content.field:
            series[test.identity.patient_id.casefold(), test.eye][test.when] = test.content.field
    for example in examples:
        if example.when:
            series[example.patient, example.eye][example.when] = example.complete_field()
    return np.array([_steadied(example, series[example.patient, example.eye]) for example in examples])


def _steadied(example: Example, series: dict[VisitTime, Field]) -> Floats:
    own, now = example.complete_field(), example.when
    fields_db, weights = [own.counted_db], [1.0]
    for when, field in series.items():
        comparable = now is not None and when != now and (when.date is None) == (now.date is None)
        if now and comparable and field.same_kind(own) and np.isfinite(field.counted_db).all():
            fields_db.append(field.counted_db)
            weights.append(np.exp(-abs(when.axis_years - now.axis_years) / _MEMORY_YEARS))
    return np.average(fields_db, axis=0, weights=weights)
