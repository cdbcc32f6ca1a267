"""Chooses each field's normal values, analyses it, and says what could not be done."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from vfdesk.clinic.device_figures import with_device_figures
from vfdesk.exams.analysed import AnalysedTest
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.identity import VisitTime
from vfdesk.exams.wording import field_notes
from vfdesk.perimetry.analysis import (
    FieldAnalysis,
    analyse_with_normal_values,
    analyse_with_norms,
    analyse_without_norms,
)
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import GRID_10_2, GRID_G, Floats, Grid, Scale
from vfdesk.perimetry.normal_values import G_NORMALS_NAME, g_normal_db
from vfdesk.perimetry.norms import ADULT_YEARS, Norms, analysed_grid, shipped_norms
from vfdesk.phrases import phrase

_SUMMARY_NOTE = "The file holds the perimeter's indices but no point values, so nothing can be recomputed."
_NO_LIMITS_NOTE = "The perimeter's file gives normal values but no limits, so there are no p values."
_DERIVED_NOTE = "These normal values come without limits, so there are no p values."
_SIZE_V_NOTE = "The normal values are those of size III, so a size V test gets no deviations and no stage."
_OTHER_AGE_NOTE = (
    "The file's age does not fit the date of birth, which is used in its place. "
    "Figures and normal values from the file still go by the file's age."
)
_AGE_TOLERANCE_YEARS = 2.0  # a rounded age against a rounded date of birth; it is worth under 0.2 dB
_BORROWING_YEARS = 2.0  # normal values fall by under 0.1 dB a year, so the error stays below 0.2 dB


@dataclass(frozen=True, slots=True, eq=False)
class BorrowedNormals:
    """The normal values in another test's file, for a field of the same eye and kind at about that age."""

    normal_db: Floats
    origin: str


@dataclass(frozen=True, slots=True, eq=False)
class FieldCase:
    field: Field
    age_years: float | None
    own_normal_db: Floats | None = None
    borrowed: BorrowedNormals | None = None


@dataclass(frozen=True, slots=True)
class _Choice:
    """The normal values chosen for a case. Cases with equal choices are analysed as one batch."""

    grid: Grid
    scale: Scale
    norms: Norms | None = None
    device_values: str = ""  # names normal values without limits, where they are used
    note: str = ""


def analyse_tests(
    tests: Sequence[FieldTest],
    clinic_norms: Sequence[Norms] = (),
    borrowed: Sequence[BorrowedNormals | None] | None = None,
    known_ages_years: Sequence[float | None] | None = None,
) -> list[AnalysedTest]:
    """Keeps the tests' order. `borrowed` and `known_ages_years` have one entry for each test."""
    stated = tests
    tests = list(map(_at_age, stated, known_ages_years)) if known_ages_years else stated
    cases = [
        FieldCase(test.field, test.age_years, test.normal_db, normals)
        for test, normals in zip(tests, borrowed or [None] * len(tests), strict=True)
        if test.field
    ]
    results = iter(analyse_cases(cases, clinic_norms))
    analysed = []
    for test, own in zip(tests, stated, strict=True):
        analysis, norms, notes = next(results) if test.field else (None, "", (_SUMMARY_NOTE,))
        if own.age_years in (None, test.age_years):
            analysed.append(with_device_figures(AnalysedTest(test, analysis, norms, test.flags, notes)))
        else:  # the perimeter's figures are for the wrong age
            analysed.append(AnalysedTest(test, analysis, norms, test.flags, (_OTHER_AGE_NOTE, *notes)))
    return analysed


def _at_age(test: FieldTest, known_years: float | None) -> FieldTest:
    """A birth date mistyped at the perimeter must not outlive its correction in the patient's record."""
    if known_years is None:
        return test
    agrees = test.age_years is not None and abs(test.age_years - known_years) <= _AGE_TOLERANCE_YEARS
    return test if agrees else replace(test, age_years=known_years)


def analyse_cases(
    cases: Sequence[FieldCase], clinic_norms: Sequence[Norms]
) -> list[tuple[FieldAnalysis, str, tuple[str, ...]]]:
    """Gives each case's analysis, the name of its normal values, and its notes."""
    batches = defaultdict(list)
    at_hand = tuple(clinic_norms)
    for place, case in enumerate(cases):
        batches[_choose(case, at_hand)].append(place)
    results = {}
    for choice, places in batches.items():
        name = choice.norms.description if choice.norms else choice.device_values
        notes = _batch_notes(choice)
        for place, analysis in zip(places, _analyse_batch([cases[i] for i in places], choice), strict=True):
            results[place] = analysis, name, notes + field_notes(analysis)
    return [results[place] for place in range(len(cases))]


def _analyse_batch(cases: Sequence[FieldCase], choice: _Choice) -> list[FieldAnalysis]:
    fields = [case.field for case in cases]
    if choice.norms:
        return analyse_with_norms(fields, np.array([case.age_years for case in cases]), choice.norms)
    if choice.device_values == G_NORMALS_NAME:
        return analyse_with_normal_values(fields, np.array([g_normal_db(c.age_years or 0) for c in cases]))
    if choice.device_values:
        return analyse_with_normal_values(fields, np.array([_device_normal_db(case) for case in cases]))
    return analyse_without_norms(fields)


def _device_normal_db(case: FieldCase) -> Floats | None:
    return case.borrowed.normal_db if case.own_normal_db is None and case.borrowed else case.own_normal_db


def _choose(case: FieldCase, clinic_norms: tuple[Norms, ...]) -> _Choice:
    """An Octopus's own normal values for this eye come first, then the clinic's norms, then the shipped."""
    grid, scale = case.field.grid, case.field.scale
    if scale is not Scale.OCTOPUS or _device_normal_db(case) is None:
        return _choose_norms(grid, scale, case.age_years, clinic_norms)
    origin = case.borrowed.origin if case.own_normal_db is None and case.borrowed else "this test"
    name = phrase("The perimeter's normal values, from the file of {}", origin)
    return _Choice(grid, scale, None, name, _NO_LIMITS_NOTE)


@lru_cache(maxsize=1024)
def _choose_norms(
    grid: Grid, scale: Scale, age_years: float | None, clinic_norms: tuple[Norms, ...]
) -> _Choice:
    if grid.stimulus_size != "III":
        return _Choice(grid, scale, note=_SIZE_V_NOTE)
    inner = analysed_grid(grid, scale)
    fitting = [n for n in (*clinic_norms, shipped_norms(inner, scale)) if n and n.fits(inner, scale)]
    is_g = grid is GRID_G and scale is Scale.OCTOPUS
    if is_g and age_years is not None and not any(n.extends_to(age_years) for n in fitting):
        if age_years < ADULT_YEARS:
            return _Choice(grid, scale, note="The normal values for G are those of adults.")
        return _Choice(grid, scale, None, G_NORMALS_NAME, _DERIVED_NOTE)
    if not fitting and not is_g:
        note = phrase(
            "There are no normal values for {} {} fields, and none are borrowed from another kind: no "
            "deviations and no stage. Build norms from the clinic's healthy tests",
            scale.value,
            grid.name,
        )
        remedy = ", or import this eye's EyeSuite file." if scale is Scale.OCTOPUS else "."
        return _Choice(grid, scale, note=note + remedy)
    if age_years is None:
        return _Choice(grid, scale, note="Deviations need the age. Give it, or the date of birth.")
    norms = next((n for n in fitting if n.extends_to(age_years)), None)
    if norms is None:
        note = phrase(
            "An age of {} is too far outside {} for deviations.", int(age_years), fitting[0].description
        )
        return _Choice(grid, scale, note=note)
    note = "" if norms.covers(age_years) else "The age is outside that of the norms, which were extrapolated."
    return _Choice(grid, scale, norms, note=note)


def _batch_notes(choice: _Choice) -> tuple[str, ...]:
    notes = [choice.note] if choice.note else []
    if (inner := analysed_grid(choice.grid, choice.scale)) is not choice.grid:
        notes.append(phrase("This {} is analysed on its {} points.", choice.grid.name, inner.name))
    if choice.norms and choice.grid is GRID_10_2 and choice.scale is Scale.HUMPHREY:
        notes.append("On a 10-2, VFI covers the central 10° only; no hemifield test or stage is defined.")
    return tuple(notes)


def borrowed_normals(
    field: Field | None,
    when: VisitTime,
    same_eye: Iterable[tuple[VisitTime, FieldTest]],
    years_ahead: float = 0.0,
) -> BorrowedNormals | None:
    """Takes the normal values of the eye's nearest test of that kind, if it is near enough in time.

    An Octopus file's normal values depend only on the pattern and the age.
    """
    offers = [
        (
            abs(then.axis_years - when.axis_years - years_ahead),
            BorrowedNormals(test.normal_db, phrase("the test of {}", then)),
        )
        for then, test in same_eye
        if test.normal_db is not None
        and field is not None
        and (test.grid, test.scale) == (field.grid, field.scale)
        and (then.date is None) == (when.date is None)
    ]
    gap_years, nearest = min(offers, key=lambda offer: offer[0], default=(0.0, None))
    return nearest if gap_years <= _BORROWING_YEARS else None
