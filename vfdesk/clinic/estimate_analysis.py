"""An estimate in a clinic's terms: on the pattern that it measures, with deviations, MD and stages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vfdesk.clinic.analysis import BorrowedNormals, FieldCase, analyse_cases
from vfdesk.exams.analysed import AnalysedEstimate
from vfdesk.exams.estimate import FieldEstimate
from vfdesk.exams.estimate_conversion import Recalibration, converted_estimate
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import Floats, Grid, Scale
from vfdesk.perimetry.norms import Norms, analysed_grid
from vfdesk.perimetry.severity import band_probabilities, stage_probabilities
from vfdesk.phrases import phrase

FieldKind = tuple[Grid, Scale]

_SMOOTH = "An estimate is smoother than a test, and can miss deep or local loss."
_BY_MEAN = "The chances of the stages go by mean loss alone."
_USUAL_AGE_YEARS = 60.0  # for the decibels of a patient of unknown age, where the model has no age either


@dataclass(frozen=True, slots=True)
class ClinicTerms:
    kind: FieldKind | None = None  # None keeps the model's own
    norms: Sequence[Norms] = ()
    recalibrations: Sequence[Recalibration] = ()


MODELS_OWN = ClinicTerms()


def analyse_estimate(
    estimate: FieldEstimate,
    age_years: float | None,
    terms: ClinicTerms = MODELS_OWN,
    borrowed: BorrowedNormals | None = None,
) -> AnalysedEstimate:
    """Converts, recalibrates and analyses an estimate.

    `age_years` is the patient's, with any years ahead, and sets only the decibels on another pattern.
    Deviations count from the model's own typical age, so they need no age and never improve with one.
    """
    made, own_years = estimate, estimate.normal_age_years or age_years
    case = FieldCase(estimate.field, own_years, borrowed=None if estimate.normal_age_years else borrowed)
    notes: list[str] = []
    if terms.kind and (converted := _converted(estimate, case, age_years, terms)):
        estimate, case = converted
        own = made.field
        notes.append(
            phrase(
                "It was made as {} {}, and converted with wider intervals.", own.scale.value, own.grid.name
            )
        )
    [(analysis, norms, norms_notes)] = analyse_cases([case], terms.norms)
    fitted = next((each for each in terms.recalibrations if each.suits(estimate)), None)
    if fitted and analysis.has_deviations:
        estimate = replace(fitted.applied(estimate, analysis.md_db), model=made.model)
        [(analysis, norms, norms_notes)] = analyse_cases([replace(case, field=estimate.field)], terms.norms)
        notes.append(phrase("It is recalibrated on {} of this clinic's patients.", fitted.patients))
    if estimate.normal_age_years and analysis.has_deviations and case.age_years != age_years:
        notes.append(phrase("Its decibels are those of this much loss at the age of {:.0f}.", case.age_years))
    field = estimate.field
    if analysis.has_deviations:
        normal_ms_db = field.mean_sensitivity_db - analysis.md_db
        chances = stage_probabilities(estimate.probability_ms_below, field.scale, normal_ms_db)
        notes.append(_BY_MEAN)
    else:
        bands = band_probabilities(estimate.probability_ms_below, field.scale)
        chances = {band.label: chance for band, chance in bands.items()}
    # A hemifield test and a stage would read as findings, and limits made for tests do not hold here.
    analysis = replace(analysis, stage=None, hemifield=None)
    return AnalysedEstimate(
        estimate, analysis, norms, chances, (*made.notes, _SMOOTH, *notes, *norms_notes), made
    )


def _converted(
    estimate: FieldEstimate, own: FieldCase, age_years: float | None, terms: ClinicTerms
) -> tuple[FieldEstimate, FieldCase] | None:
    """Converts to the clinic's kind. None if it is of that kind, or either kind has no normal values."""
    assert terms.kind
    grid, scale = analysed_grid(*terms.kind), terms.kind[1]
    if (grid, scale) == (estimate.field.grid, estimate.field.scale):
        return None
    own_normal_db = _normal_db(replace(own, age_years=own.age_years or _USUAL_AGE_YEARS), terms.norms)
    blank = Field.from_values(grid, np.zeros(len(grid)), scale)
    for years in filter(None, (age_years, own.age_years, _USUAL_AGE_YEARS)):  # a child has no norms
        normal_db = _normal_db(FieldCase(blank, years), terms.norms)
        if own_normal_db is not None and normal_db is not None:
            estimate = converted_estimate(estimate, own_normal_db, grid, scale, normal_db)
            return estimate, FieldCase(estimate.field, years)
    return None


def _normal_db(case: FieldCase, clinic_norms: Sequence[Norms]) -> Floats | None:
    [(analysis, _, _)] = analyse_cases([case], clinic_norms)
    normal_db = case.field.db - analysis.td_db
    return None if np.isnan(normal_db[~case.field.grid.blind_spot]).any() else normal_db
