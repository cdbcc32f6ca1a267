"""Screening cohorts: measured 24-2 fields, with real answers where there are any, and synthesised ones."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import ReliabilityLimits
from vfdesk.exams.history import History
from vfdesk.exams.reading import Rejected
from vfdesk.exams.screening import FAST_VFI_PER_YEAR, ScreeningTest, synthesised_test
from vfdesk.formats.field_table import read_age, read_field
from vfdesk.formats.screening_table import read_answers, require_answers
from vfdesk.formats.table import Row, read_table
from vfdesk.formats.visit_columns import read_visit_time
from vfdesk.modelling.training.cohort import Cohort, Example, check_split, reliable_rows
from vfdesk.perimetry.analysis import FieldAnalysis, analyse_with_norms
from vfdesk.perimetry.grids import GRID_24_2, Flags, Floats, Scale
from vfdesk.perimetry.hemifield import Hemifield
from vfdesk.perimetry.norms import shipped_norms
from vfdesk.perimetry.progression import FAST_DB_PER_YEAR, MIN_TESTS, MIN_YEARS
from vfdesk.perimetry.screening import as_complete_24_2
from vfdesk.perimetry.trends import fit_slopes
from vfdesk.phrases import phrase
from vfdesk.subjects.screening.card import MAP_LEVELS, PROGRESSION

MIN_LATER_TESTS = 3


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class ScreeningExample(Example):
    """A measured field. `in_series` fills in what follows from it and from the eye's other fields."""

    real: ScreeningTest | None = None
    # The rest follows from the fields, and stays out of the repr by which a run knows its cohort.
    own: ScreeningTest = field(repr=False)  # synthesised from the field itself, so it shares its noise
    neighbour: ScreeningTest | None = field(default=None, repr=False)  # from the eye's nearest other field
    neighbour_gap_years: float = np.nan
    targets: dict[str, float] = field(default_factory=dict, repr=False)
    classes: Floats | None = field(default=None, repr=False)  # of the total and the pattern deviation map

    @property
    def independent(self) -> ScreeningTest:
        """Answers that share no noise with the field: all honest figures rest on these."""
        answers = self.real or self.neighbour
        assert answers is not None
        return answers

    @property
    def was_screened(self) -> bool:
        """Whether the patient gave the real answers. A comparison can put synthesised ones in their place."""
        return self.real is not None and not self.real.synthesised

    def input_key(self, kind: str) -> str:
        inputs = [(a.seen.tolist(), a.age_years) for a in (self.own, self.independent)]
        return f"{inputs} {self._values()}"

    def marks(self) -> list[str]:
        """A blind or flat field gives nobody away by itself, but with the age it does."""
        marks = Example.marks(self)
        return marks if len(marks) > 1 else [*marks, f"test {self._values()} {self.own.age_years}"]

    def _values(self) -> str:
        return hashlib.sha256(np.nan_to_num(self.complete_field().db).astype("<f4").tobytes()).hexdigest()


def read_screening_cohort(
    path: Path, kind: str, limits: ReliabilityLimits = ReliabilityLimits.STANDARD
) -> Cohort:
    """A field table will do. Real answers, taken at the same visit, go in `s1`…`s28`."""
    table = read_table(path, expect=("patient", "id", "eye", "age", "date", "years", "pattern", "p1"))
    table.require("patient" if "patient" in table.positions else "id", "eye", "pattern", "p1")
    if "s1" in table.positions:
        require_answers(table, "s")
    rows, unreliable = reliable_rows(table, _example, limits)
    examples = [row for row in rows if isinstance(row, ScreeningExample)]
    check_split(examples)
    cohort = in_series(examples, kind)
    rejected = [*(row for row in rows if isinstance(row, Rejected)), *cohort.rejected]
    return Cohort(cohort.examples, rejected, unreliable_tests=unreliable, limits=limits)


def _example(row: Row) -> ScreeningExample:
    patient, eye = row.text("patient" if "patient" in row.table.positions else "id"), row.eye("eye")
    if patient is None or eye is None:
        raise row.refusal("the patient or the eye is missing", "Fill in both")
    measured, age_years, real = read_field(row), read_age(row), read_answers(row, "s")
    try:
        own = synthesised_test(measured, age_years)
    except RefusalError as error:
        raise row.refusal(error.cause[0].lower() + error.cause[1:], error.remedy) from None
    return ScreeningExample(
        case_id=row.text("id") or row.place,
        place=row.place,
        patient=patient.casefold(),
        eye=eye,
        history=History(age_years=age_years),
        field=as_complete_24_2(measured),
        when=read_visit_time(row, "visit_years" if "visit_years" in row.table.positions else "years"),
        fold=row.text("fold"),
        simulated=bool(row.yes_no("simulated")),
        own=own,
        real=None if real is None else ScreeningTest(real, own.age_years),
    )


def in_series(examples: Sequence[ScreeningExample], kind: str) -> Cohort:
    """Gives each field its neighbour and targets. For progression, only fields with a slope are examples."""
    by_eye = defaultdict(list)
    for example, analysis in zip(examples, _analysed(examples), strict=True):
        # Dates and years are two clocks, and a test without either has no neighbours.
        clock = example if example.when is None else example.when.date is None
        by_eye[example.patient, example.eye, clock].append((example, analysis))
    completed = [example for series in by_eye.values() for example in _completed(series)]
    if kind == PROGRESSION:
        completed = [example for example in completed if "md_slope" in example.targets]
        if not completed:
            raise RefusalError(
                phrase(
                    "No eye has {} usable fields over {:g} years, so there is no slope", MIN_TESTS, MIN_YEARS
                ),
                "Give each eye's whole series, with dates or years",
            )
    alone = RefusalError(
        "it has no real answers, and no other field of its eye at a known time to take answers from",
        "Give its answers in s1 to s28, or two fields of the eye with dates or years",
    )
    return Cohort(
        [example for example in completed if example.real or example.neighbour],
        [example.rejected(alone) for example in completed if not (example.real or example.neighbour)],
    )


def _analysed(examples: Sequence[ScreeningExample]) -> list[FieldAnalysis]:
    norms, ages_years = shipped_norms(GRID_24_2, Scale.HUMPHREY), [e.own.age_years for e in examples]
    assert norms is not None
    fields = [example.complete_field() for example in examples]
    return analyse_with_norms(fields, np.array(ages_years), norms) if fields else []


def _completed(series: list[tuple[ScreeningExample, FieldAnalysis]]) -> list[ScreeningExample]:
    years = np.array([example.when.axis_years if example.when else 0.0 for example, _ in series])
    indices = np.array([(analysis.md_db, analysis.vfi_percent) for _, analysis in series])
    completed = []
    for place, (example, analysis) in enumerate(series):
        # A repeated row is the same test, and would bring its noise with it.
        same = [np.array_equal(other.td_db, analysis.td_db, equal_nan=True) for _, other in series]
        gaps_years = np.where(same, np.inf, np.abs(years - years[place]))
        nearest, levels = gaps_years.argmin(), np.array([analysis.td_levels, analysis.pd_levels])
        completed.append(
            replace(
                example,
                neighbour=series[nearest][0].own if np.isfinite(gaps_years[nearest]) else None,
                neighbour_gap_years=float(gaps_years[nearest]),
                targets=_present(analysis) | _slopes(years, indices, years[place]),
                classes=np.searchsorted(MAP_LEVELS, levels[:, ~GRID_24_2.blind_spot]).astype(float),
            )
        )
    return completed


def _present(analysis: FieldAnalysis) -> dict[str, float]:
    outside = float(analysis.hemifield is Hemifield.OUTSIDE)
    return {
        "md": analysis.md_db,
        "psd": analysis.spread_db,
        "vfi": analysis.vfi_percent,
        "hemifield_outside": outside,
    }


def _slopes(years: Floats, indices: Floats, now_years: float) -> dict[str, float]:
    """The later slope leaves this field out: with it, regression to the mean would pass for recovery."""
    found, past, later = {}, years <= now_years, years > now_years
    if past.sum() >= MIN_TESTS and np.ptp(years[past]) >= MIN_YEARS:
        fit = fit_slopes(years[past], indices[past])
        md_slope, vfi_slope = fit.per_year.tolist()
        found = {
            "md_slope": md_slope,
            "vfi_slope": vfi_slope,
            "md_fast": float(md_slope < FAST_DB_PER_YEAR),
            "vfi_fast": float(vfi_slope < FAST_VFI_PER_YEAR),
            "md_slope_significant": float(abs(fit.p_decline[0] - 0.5) > 0.475),
        }
    if later.sum() >= MIN_LATER_TESTS and np.ptp(years[later]) >= MIN_YEARS:
        found["later_md_slope"] = float(fit_slopes(years[later], indices[later]).per_year[0])
    return found


def targets_of(examples: Sequence[ScreeningExample], names: Sequence[str]) -> Floats:
    return np.array([[example.targets.get(name, np.nan) for name in names] for example in examples])


def judged_rows(examples: Sequence[ScreeningExample]) -> Flags:
    """Where a cohort has real answers, figures and calibration rest on those alone."""
    real = np.array([example.real is not None for example in examples])
    return real if real.any() else ~real
