"""Computes Hodapp-Parrish-Anderson grades by mean loss. All fields of a case use the same normal values."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vfdesk.clinic.analysis import analyse_tests, borrowed_normals
from vfdesk.clinic.norms import clinic_norms
from vfdesk.errors import RefusalError
from vfdesk.exams.analysed import AnalysedTest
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
        self._measured: dict[EligibleField, AnalysedTest] = {}
        for each in pool.cohorts[0].other_tests:
            if each.when:
                self._by_eye[each.identity.patient_id, each.eye].append((each.when, each.content))

    def stage(self, candidate: EligibleField) -> int | None:
        """The measured field's grade, or None where the norms allow none."""
        return _grade(self._analysed(candidate))

    def norms(self, candidate: EligibleField) -> str:
        """Names the case's normal values, without the date of a test that lent them."""
        return self._analysed(candidate).norms.partition(", from the file of")[0]

    def grades(
        self, candidate: EligibleField, estimates_db: Sequence[Floats] = (), retest: Field | None = None
    ) -> tuple[int, ...]:
        """The measured field's grade, each estimate's, then the retest's. Refuses where there is none."""
        others = [*(_on_grid(candidate.field, db) for db in estimates_db), *([retest] if retest else [])]
        grades = []
        for analysed in self._analyse(candidate, others):
            if (grade := _grade(analysed)) is None:
                raise RefusalError(
                    phrase("It has no stage. {}", " ".join(analysed.notes).rstrip(".")), "Or grade by eye"
                )
            grades.append(grade)
        return tuple(grades)

    def _analysed(self, candidate: EligibleField) -> AnalysedTest:
        if candidate not in self._measured:
            [self._measured[candidate]] = self._analyse(candidate, ())
        return self._measured[candidate]

    def _analyse(self, candidate: EligibleField, others: Sequence[Field]) -> list[AnalysedTest]:
        example, field = candidate.examples[0], candidate.field
        same_eye = self._by_eye[candidate.patient_id, candidate.eye]
        own = (t for when, t in same_eye if when == candidate.when and t.field and _alike(t.field, field))
        test = self._by_place.get(example.place) or next(own, FieldTest(field.grid, field.scale, field))
        age_years = example.history.age_years
        age_years = None if age_years is None else age_years + example.years_ahead
        # The perimeter's own MD is the measured field's alone, and would give every estimate that stage.
        tests = [replace(test, field=each, device_figures=None) for each in (test.field or field, *others)]
        lent = borrowed_normals(field, candidate.when, same_eye) if candidate.when else None
        return analyse_tests(tests, self._norms, [lent] * len(tests), [age_years] * len(tests))


def _grade(analysed: AnalysedTest) -> int | None:
    stage = analysed.analysis and analysed.analysis.stage
    return STAGES[analysed.test.scale].index(stage.by_mean_alone) if stage else None


def _alike(first: Field, second: Field) -> bool:
    return np.array_equal(first.db, second.db, equal_nan=True)


def _on_grid(like: Field, values_db: Floats) -> Field:
    whole_db = np.full(len(like.grid), np.nan)
    whole_db[~like.grid.blind_spot] = np.maximum(values_db, 0)
    return Field.from_values(like.grid, whole_db, like.scale)
