"""Analysis and follow-up of the fields in a patient's chart."""

from collections.abc import Sequence
from dataclasses import replace

from vfdesk.clinic.analysis import analyse_tests, borrowed_normals
from vfdesk.clinic.estimate_analysis import ClinicTerms, FieldKind, analyse_estimate
from vfdesk.clinic.follow_up import Visit, build_series
from vfdesk.clinic.norms import clinic_norms
from vfdesk.clinic.serving import serving_in
from vfdesk.clinic.visits import known_age_years, nearest
from vfdesk.exams.analysed import AnalysedEstimate, AnalysedTest
from vfdesk.exams.estimate import FieldEstimate
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.series import FieldSeries, SeriesVisit
from vfdesk.formats.perimeters import age_on
from vfdesk.library.examinations import usual_field_kind
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, Series, StoredField


def analyse_stored(library: Library, chart: Chart, fields: Sequence[StoredField]) -> list[AnalysedTest]:
    lenders = {eye: _with_normals(chart, eye) for eye in Eye}
    borrowed = [
        borrowed_normals(field.test.field, field.when, lenders[field.eye])
        if field.test.normal_db is None
        else None
        for field in fields
    ]
    ages_years = [_known_age_years(chart, field) for field in fields]
    return analyse_tests([field.test for field in fields], clinic_norms(library), borrowed, ages_years)


def analyse_in_chart(
    library: Library,
    chart: Chart,
    eye: Eye,
    when: VisitTime,
    estimate: FieldEstimate,
    age_years: float | None,
    kind: FieldKind | None = None,
) -> AnalysedEstimate:
    """Analyses an estimate in `kind`, or else in the kind of field that the eye is tested with.

    `when` and `age_years` are those of the estimate's inputs.
    """
    kind = kind or _measured_kind(library, chart, eye, when)
    return analyse_estimate(
        estimate,
        None if age_years is None else age_years + estimate.years_ahead,
        ClinicTerms(kind, clinic_norms(library), serving_in(library).recalibrations),
        borrowed_normals(estimate.field, when, _with_normals(chart, eye), estimate.years_ahead),
    )


def _measured_kind(library: Library, chart: Chart, eye: Eye, when: VisitTime) -> FieldKind | None:
    """The kind of the eye's nearest test, else of the other eye's, else the clinic's commonest."""
    own = nearest([field for field in chart.fields if field.eye is eye], when)
    if stored := own or nearest(chart.fields, when):
        return stored.test.grid, stored.test.scale
    return usual_field_kind(library.database)


def _with_normals(chart: Chart, eye: Eye) -> list[tuple[VisitTime, FieldTest]]:
    return [(f.when, f.test) for f in chart.fields if f.eye is eye and f.test.normal_db is not None]


def series_in_chart(library: Library, chart: Chart) -> list[FieldSeries]:
    """Both eyes' series, the longest first."""
    visits = [
        Visit(
            field.key,
            field.eye,
            field.when,
            analysed,
            field.left_out,
            chart.baselines.get(field.series) == field.key,
            field.reason,
        )
        for field, analysed in zip(chart.fields, analyse_stored(library, chart, chart.fields), strict=True)
    ]
    treatments = [(treatment.eye, treatment.when, treatment.label) for treatment in chart.treatments]
    return sorted(build_series(visits, treatments), key=lambda series: -len(series.visits))


def series_of_eye(library: Library, chart: Chart, eye: Eye) -> list[FieldSeries]:
    """One eye's series, the longest first. Unlike `series_in_chart`, its alerts ignore the other eye."""
    return series_in_chart(library, replace(chart, fields=tuple(f for f in chart.fields if f.eye is eye)))


def toggle_baseline(library: Library, chart: Chart, series: FieldSeries, visit: SeriesVisit) -> None:
    """Starts the series at that test. If it already starts there, it goes back to its first."""
    starts_here = visit is next((each for each in series.visits if each.counted), None)
    key = None if starts_here or visit is series.visits[0] else visit.key
    which = Series(series.eye, series.grid, series.scale)
    library.follow_up.set_baseline(chart.patient.key, which, key, was=chart.baselines.get(which))


def _known_age_years(chart: Chart, field: StoredField) -> float | None:
    if field.test.age_years is None:
        return known_age_years(chart, field.eye, field.when)
    return age_on(field.when.date, chart.patient.identity.birth_date)
