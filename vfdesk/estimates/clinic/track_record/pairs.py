"""The library's tests that have an estimate from the same visit."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from vfdesk.clinic.cohorts import library_cohort
from vfdesk.clinic.comparison import compare
from vfdesk.clinic.estimate_analysis import ClinicTerms, analyse_estimate
from vfdesk.clinic.library_cohort import real_charts
from vfdesk.clinic.norms import clinic_norms
from vfdesk.clinic.pairing import SAME_VISIT_YEARS, Pairing
from vfdesk.clinic.serving import serving_in
from vfdesk.clinic.visits import eye_visit, within
from vfdesk.errors import RefusalError
from vfdesk.estimates.clinic.photographs import LibraryEstimator, PhotoEstimate
from vfdesk.estimates.clinic.visits import VisitEstimate, estimate_visit
from vfdesk.exams.analysed import AnalysedEstimate, AnalysedTest
from vfdesk.exams.estimate import FieldEstimate
from vfdesk.exams.estimate_conversion import Recalibration
from vfdesk.exams.identity import Eye
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, Examination
from vfdesk.modelling.training.cohort import patients_known
from vfdesk.perimetry.grids import Floats
from vfdesk.progress import Progress
from vfdesk.subjects.oct.card import OCT_KINDS, RNFL
from vfdesk.subjects.photo.card import FIELD, HISTORY

_PAIRS_PER_EYE = 2  # the newest: a long series would outweigh the other patients


@dataclass(frozen=True, slots=True, eq=False)
class Pair:
    patient: str
    source: str  # photographs or OCT
    device: str
    made: FieldEstimate
    age_years: float | None
    test: AnalysedTest
    terms: ClinicTerms  # the test's kind of field, without recalibrations

    def estimated(self, recalibration: Recalibration | None = None) -> AnalysedEstimate:
        terms = replace(self.terms, recalibrations=[recalibration] if recalibration else [])
        return analyse_estimate(self.made, self.age_years, terms)


@dataclass(frozen=True, slots=True)
class Outcome:
    """How one estimate did. Errors are estimated less measured, so a positive one reassures."""

    measured_md_db: float
    md_error_db: float
    md_covered: bool
    point_error_db: float  # the mean absolute one
    points_covered: float  # their share


def outcome_of(test: AnalysedTest, estimated: AnalysedEstimate) -> Outcome | None:
    """Scores one estimate, or gives None where it cannot be compared with the test."""
    difference, (low_db, high_db) = compare(test, estimated), estimated.md_interval_db
    if difference is None or test.analysis is None or np.isnan(test.analysis.md_db + low_db):
        return None
    md_db = test.analysis.md_db
    return Outcome(
        md_db,
        estimated.analysis.md_db - md_db,
        low_db <= md_db <= high_db,
        difference.mean_absolute_db,
        difference.points_inside / difference.points,
    )


def outcomes_of(pairs: Sequence[Pair], recalibration: Recalibration | None = None) -> list[Outcome]:
    return [found for pair in pairs if (found := outcome_of(pair.test, pair.estimated(recalibration)))]


def column(outcomes: Sequence[Outcome], name: str) -> Floats:
    return np.array([getattr(each, name) for each in outcomes], dtype=float)


def library_pairs(estimator: LibraryEstimator, progress: Progress) -> tuple[list[Pair], int]:
    """Gives the pairs, and how many patients are left out because a model learned from them."""
    library, pairs = estimator.library, []
    charts, known, norms = real_charts(library), _learned_from(library), clinic_norms(library)
    for done, chart in enumerate(charts):
        progress(done, len(charts))
        patient = chart.patient.identity.patient_id.casefold()
        for result in () if patient in known else _estimates_beside_tests(estimator, chart):
            assert result.compared
            test = result.compared.field.test
            terms = ClinicTerms((test.grid, test.scale), norms)
            made, age_years = result.analysed.made, result.history.age_years
            pair = Pair(patient, *_origin(result), made, age_years, result.compared.test, terms)
            pairs += [pair] * len(outcomes_of([pair]))
    return pairs, len(known)


def _estimates_beside_tests(estimator: LibraryEstimator, chart: Chart) -> Iterator[VisitEstimate]:
    chart = chart.without_left_out_images()
    sources: list[Examination] = [*chart.photographs, *chart.rnfl]
    for eye in Eye:
        fields = [each for each in chart.fields if each.eye is eye and not each.left_out and each.test.field]
        paired = [each for each in fields if within(sources, eye, each.when, SAME_VISIT_YEARS)]
        for field in paired[-_PAIRS_PER_EYE:]:
            with suppress(RefusalError):
                result = estimate_visit(
                    estimator, chart, replace(eye_visit(chart, eye, field.when), field=field)
                )
                if within([field], eye, result.when, SAME_VISIT_YEARS):
                    yield result


def _origin(result: VisitEstimate) -> tuple[str, str]:
    if isinstance(result, PhotoEstimate):
        return "photographs", result.photograph.facts.camera or "Unknown camera"
    return "OCT", (result.rnfl and result.rnfl.rnfl.device) or "Unknown OCT"


def _learned_from(library: Library) -> set[str]:
    models = serving_in(library).models(FIELD, HISTORY, *OCT_KINDS)
    fingerprints, known = [each for model in models for each in model.card.training_patients], set()
    for pairing in (Pairing(FIELD), Pairing(RNFL)):
        with suppress(RefusalError):
            known |= patients_known(library_cohort(library, pairing).examples, fingerprints)
    return known
