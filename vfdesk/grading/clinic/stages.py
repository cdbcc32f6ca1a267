"""Computes Hodapp-Parrish-Anderson grades by mean loss. All fields of a case use the same normal values."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vfdesk.clinic.analysis import analyse_tests, borrowed_normals
from vfdesk.clinic.norms import clinic_norms
from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.reading import Reading
from vfdesk.formats.field_table import read_field_table
from vfdesk.grading.clinic.candidates import EligibleField, Pool
from vfdesk.library.library import Library
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import Floats
from vfdesk.perimetry.severity import STAGES
from vfdesk.phrases import phrase


class StageGrader:
    def __init__(self, library: Library, pool: Pool) -> None:
        self._norms = clinic_norms(library)
        found = read_field_table(pool.table) if pool.table else pool.cohorts[0].other_tests
        self._by_place = {
            each.place: each.content for each in found if isinstance(each, Reading) and each.place
        }
        self._by_eye = defaultdict(list)
        for each in pool.cohorts[0].other_tests:
            if each.when:
                self._by_eye[each.identity.patient_id, each.eye].append((each.when, each.content))

    def grades(self, candidate: EligibleField, estimates_db: Sequence[Floats] = ()) -> tuple[int, ...]:
        """The measured field's grade, then each estimate's. Refuses where the norms allow no stage."""
        example, field = candidate.examples[0], candidate.field
        same_eye = self._by_eye[candidate.patient_id, candidate.eye]
        own = (t for when, t in same_eye if when == candidate.when and t.field and _alike(t.field, field))
        test = self._by_place.get(example.place) or next(own, FieldTest(field.grid, field.scale, field))
        age_years = example.history.age_years
        age_years = None if age_years is None else age_years + example.years_ahead
        tests = [test, *(replace(test, field=_on_grid(field, values_db)) for values_db in estimates_db)]
        lent = borrowed_normals(field, candidate.when, same_eye) if candidate.when else None
        grades = []
        for analysed in analyse_tests(tests, self._norms, [lent] * len(tests), [age_years] * len(tests)):
            if analysed.analysis is None or analysed.analysis.stage is None:
                raise RefusalError(
                    phrase("It has no stage. {}", " ".join(analysed.notes).rstrip(".")), "Or grade by eye"
                )
            grades.append(STAGES[field.scale].index(analysed.analysis.stage.by_mean_alone))
        return tuple(grades)


def _alike(first: Field, second: Field) -> bool:
    return np.array_equal(first.db, second.db, equal_nan=True)


def _on_grid(like: Field, values_db: Floats) -> Field:
    whole_db = np.full(len(like.grid), np.nan)
    whole_db[~like.grid.blind_spot] = np.maximum(values_db, 0)
    return Field.from_values(like.grid, whole_db, like.scale)
