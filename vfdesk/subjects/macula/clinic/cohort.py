"""The library's own macular scans as a cohort."""

from dataclasses import replace

import numpy as np

from vfdesk.clinic.library_cohort import filed_as, left_out_of_cohort, real_charts
from vfdesk.clinic.pairing import Pairing
from vfdesk.clinic.visits import known_history, lasting_history
from vfdesk.errors import RefusalError
from vfdesk.exams.history import Diagnosis
from vfdesk.formats.checksums import file_checksum
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, StoredScan
from vfdesk.modelling.training.cohort import Cohort
from vfdesk.modelling.training.progress import READING, Progress, Report
from vfdesk.perimetry.macular_grid import MACULAR_GRID, repeatable_defects, tests_the_macula
from vfdesk.subjects.macula.clinic.charts import load_macula, macular_scans, measured_points, placement_of
from vfdesk.subjects.macula.training.cohort import MacularExample, measurements


def macular_cohort(library: Library, _pairing: Pairing, report: Report) -> Cohort:
    examples, rejected, charts = [], [], real_charts(library)
    for done, chart in enumerate(charts, start=1):
        for scan in (s for eye in chart.eyes for s in macular_scans(chart, eye) if not s.left_out):
            try:
                examples.append(_example(library, chart, scan))
            except RefusalError as refusal:
                rejected.append(left_out_of_cohort(chart, scan, "the scan", refusal))
        report(Progress(READING, done, len(charts)))
    if not examples and not rejected:
        raise RefusalError(
            "The library holds no macular volume or thickness map of a real patient",
            "Import some, or choose a cohort table",
        )
    fields = (field for chart in charts if chart.scans for field in chart.fields)
    unreliable = sum(f.test.is_unreliable and tests_the_macula(f.test.grid, f.test.scale) for f in fields)
    return Cohort(examples, rejected, unreliable_tests=unreliable)


def _example(library: Library, chart: Chart, scan: StoredScan) -> MacularExample:
    """An eye counts as healthy if its diagnosis is normal, and neither eye has ever had another."""
    history = known_history(chart, scan.eye, scan.when)
    if history.age_years is None:
        raise RefusalError("The age is not known", "Give the date of birth")
    diagnosis = history.diagnosis or lasting_history(chart, scan.eye, scan.when).diagnosis
    ever = {each.diagnosis for each in chart.histories.values()} - {None}
    macula, measured = load_macula(library, scan), measured_points(library, chart, scan)
    return MacularExample(
        **filed_as(chart, scan, "the scan"),
        history=replace(history, diagnosis=diagnosis),
        file_checksums=(file_checksum(library.originals.path(scan.source.needed_original())),),
        when=scan.when,
        simulated=macula.simulated,
        healthy=diagnosis is Diagnosis.NORMAL and ever == {Diagnosis.NORMAL},
        defects=repeatable_defects(measured.levels) if measured else np.full(len(MACULAR_GRID), np.nan),
        **measurements(macula, placement_of(scan)),
    )
