"""A measured field, and a screening test."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.screening import ScreeningTest
from vfdesk.formats.dicom_codes import HEMIFIELD_RESULTS, STRATEGIES
from vfdesk.formats.values import squeezed
from vfdesk.library.kinds.kind import ExaminationKind, ages_agree
from vfdesk.library.records import Json, StoredField, StoredScreening
from vfdesk.library.stored_form import field_test_from, field_test_json
from vfdesk.perimetry.grids import Grid
from vfdesk.perimetry.screening import SCREENING_GRID
from vfdesk.phrases import phrase

_MIRRORED = "Each value keeps its nasal or temporal place, so the plot is mirrored."
_AS_PRINTED = "Each value stays where the device printed it."
_TEST_AGAIN = "If the eye was wrong at the perimeter, remove the test; if it was mistyped, type it again"


class FieldKind(ExaminationKind[FieldTest]):
    """A research folder takes the fields as a field table, which has a writer of its own."""

    name = "field"
    content_type, stored_type = FieldTest, StoredField
    attribute, chart_attribute = "test", "fields"
    mark, legend = "■", "field"
    is_image, feeds_estimates, is_perimetry = False, True, True

    def to_json(self, content: FieldTest) -> Json:
        return field_test_json(content)

    def from_json(self, stored: Json) -> FieldTest:
        return field_test_from(stored)

    def label(self, content: FieldTest) -> str:
        return phrase("Field, {} {} {}", content.scale.value, content.grid.name, content.strategy).strip()

    def deidentified(self, content: FieldTest, aliases: dict[str, str]) -> FieldTest:
        """An unknown strategy is numbered, since a change of strategy matters to a trend."""
        strategy = _known(content.strategy, STRATEGIES)
        if content.strategy and not strategy:
            strategy = aliases.setdefault(
                squeezed(content.strategy), phrase("other strategy {}", len(aliases) + 1)
            )
        figures, hemifields = content.device_figures, [result.meaning for result in HEMIFIELD_RESULTS]
        return FieldTest(
            content.grid,
            content.scale,
            content.field,
            content.age_years,
            strategy=strategy,
            duration_s=content.duration_s,
            reliability=content.reliability,
            normal_db=content.normal_db,
            device_figures=figures and replace(figures, hemifield=_known(figures.hemifield, hemifields)),
        )

    def for_other_patient(
        self, content: FieldTest, old_years: float | None, new_years: float | None
    ) -> FieldTest:
        """The device's analysis is for the age that it was told, so it stays only if that age was right."""
        if ages_agree(content.age_years or old_years, new_years):
            return content
        if content.field is None:
            raise RefusalError(
                "This test has only indices, computed for an age that is not known to be this patient's",
                "Give the patient's birth date, or correct it on the perimeter and export the test again",
            )
        return replace(content, age_years=new_years, normal_db=None, device_figures=None)

    def for_other_eye(self, content: FieldTest) -> FieldTest:
        """Each value stays where the patient saw it, so in right-eye form it changes sides."""
        if content.field is None:
            raise RefusalError(
                "This test has only indices, which were computed for the other eye", _TEST_AGAIN
            )
        mirrored = content.grid.xy_deg * (-1, 1)
        order = content.grid.nearest(mirrored)
        if not np.array_equal(content.grid.xy_deg[order], mirrored):
            raise _lopsided(content.grid)
        field = replace(content.field, db=content.field.db[order], not_seen=content.field.not_seen[order])
        return replace(content, field=field, normal_db=None, device_figures=None)

    def move_notes(self, before: FieldTest, after: FieldTest, changes_eye: bool) -> Iterator[str]:
        if changes_eye:
            yield (_MIRRORED if before.field is after.field else _AS_PRINTED)
        if before.age_years != after.age_years:
            yield _new_age(after.age_years)
        if _has_analysis(before) and not _has_analysis(after):
            yield "The device's own analysis is dropped: it is not known to be for this age and eye."


class ScreeningKind(ExaminationKind[ScreeningTest]):
    name = table_name = "screening"
    content_type, stored_type = ScreeningTest, StoredScreening
    attribute, chart_attribute = "test", "screenings"
    mark, legend = "◆", "screening"
    is_image, feeds_estimates, is_perimetry = False, False, True

    def to_json(self, content: ScreeningTest) -> Json:
        seen = content.seen.tolist()
        return {"seen": seen, "age_years": content.age_years, "synthesised": content.synthesised}

    def from_json(self, stored: Json) -> ScreeningTest:
        return ScreeningTest(np.array(stored["seen"]), stored["age_years"], stored["synthesised"])

    def label(self, content: ScreeningTest) -> str:
        return content.label.capitalize()

    def deidentified(self, content: ScreeningTest, aliases: dict[str, str]) -> ScreeningTest:
        return ScreeningTest(content.seen, content.age_years, content.synthesised)

    def table_cells(self, content: ScreeningTest) -> Json:
        answers = {f"p{point}": int(seen) for point, seen in enumerate(content.seen, start=1)}
        return {"age": content.age_years, "synthesised": "yes" if content.synthesised else "no"} | answers

    def for_other_patient(
        self, content: ScreeningTest, old_years: float | None, new_years: float | None
    ) -> ScreeningTest:
        return content if ages_agree(content.age_years, new_years) else replace(content, age_years=new_years)

    def for_other_eye(self, content: ScreeningTest) -> ScreeningTest:
        raise _lopsided(SCREENING_GRID)

    def move_notes(self, before: ScreeningTest, after: ScreeningTest, changes_eye: bool) -> Iterator[str]:
        if changes_eye:
            yield _MIRRORED
        if before.age_years != after.age_years:
            yield _new_age(after.age_years)
            yield "If the device chose its stimuli for the other age, remove the test instead."


def _known(text: str, choices: Iterable[str]) -> str:
    return next((choice for choice in choices if squeezed(choice) == squeezed(text)), "")


def _has_analysis(test: FieldTest) -> bool:
    return bool(test.device_figures or test.normal_db is not None)


def _new_age(age_years: float | None) -> str:
    return phrase("The age at the test becomes {}.", "unknown" if age_years is None else int(age_years))


def _lopsided(grid: Grid) -> RefusalError:
    return RefusalError(
        phrase(
            "The {} pattern differs between the eyes, so the points cannot stay where they were tested",
            grid.name,
        ),
        _TEST_AGAIN,
    )
