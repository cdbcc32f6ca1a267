"""The library's own series as a cohort for forecasts."""

from collections import defaultdict

from vfdesk.clinic.chart_follow_up import series_of_eye
from vfdesk.clinic.library_cohort import real_charts
from vfdesk.clinic.pairing import Pairing
from vfdesk.errors import RefusalError
from vfdesk.library.library import Library
from vfdesk.modelling.training.cohort import Cohort
from vfdesk.modelling.training.progress import Report, silently
from vfdesk.perimetry.grids import Grid, Scale
from vfdesk.phrases import phrase
from vfdesk.subjects.forecast.clinic.charts import counted_tests
from vfdesk.subjects.forecast.training.cohort import FollowUpExample, follow_ups


def forecast_cohort(library: Library, pairing: Pairing, _report: Report = silently) -> Cohort:
    """Takes the kind of field that is asked for, or else the commonest kind."""
    by_kind: dict[tuple[Grid, Scale], list[FollowUpExample]] = defaultdict(list)
    for chart in real_charts(library, pairing.limits):
        for series in (one for eye in chart.eyes for one in series_of_eye(library, chart, eye)):
            if len(tests := counted_tests(series)) > 1:
                name = f"the test {chart.patient.identity.patient_id} {series.eye.value}"
                places = [(f"{name} {test.when}", None) for test in tests]
                kind = tests[0].field.grid, series.scale
                by_kind[kind] += follow_ups(chart.patient.identity, series.eye, tests, places)
    wanted = [examples for kind, examples in by_kind.items() if pairing.takes(*kind)]
    if not wanted:
        raise RefusalError(
            phrase("No eye in the library has two {} fields that count", pairing.pattern or "measured"),
            "Import some series, or choose a cohort table",
        )
    return Cohort(max(wanted, key=len))
