"""A patient's macular scans: their fovea and disc, their norms, and the fields that go with them."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from vfdesk.clinic.analysis import analyse_tests
from vfdesk.clinic.norms import clinic_norms
from vfdesk.clinic.oct.stored import load_scan
from vfdesk.clinic.serving import serving_in
from vfdesk.clinic.visits import known_history, nearest, within
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.scan import ScanPattern
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, StoredScan
from vfdesk.perimetry.analysis import FieldAnalysis
from vfdesk.perimetry.macular_grid import pattern_levels
from vfdesk.phrases import phrase
from vfdesk.subjects.macula.inference.model import assess, usual_norms
from vfdesk.subjects.macula.results.findings import MaculaFindings, MeasuredPoints
from vfdesk.subjects.macula.results.measurement import Macula, Placement, locate, macula_of
from vfdesk.subjects.macula.training.cohort import is_usable_test

FIELDS_WITHIN_YEARS = 0.5


@dataclass(frozen=True, slots=True, eq=False)
class MacularVisit:
    scan: StoredScan
    macula: Macula | None  # None if the scan gives no map
    findings: MaculaFindings | None = None
    measured: MeasuredPoints | None = None
    refusal: str = ""  # why there are no findings


def macular_scans(chart: Chart, eye: Eye) -> list[StoredScan]:
    """The eye's volumes and maps, oldest first. Only reading a volume shows whether it is of the macula."""
    patterns = (ScanPattern.VOLUME, ScanPattern.MAP)
    return [scan for scan in chart.scans if scan.eye is eye and scan.facts.pattern in patterns]


def placement_of(scan: StoredScan) -> Placement:
    stored = scan.landmarks or {}
    fovea_mm, disc_mm = (complex(*stored[key]) if key in stored else None for key in ("fovea_mm", "disc_mm"))
    return Placement(fovea_mm, disc_mm)


def place_landmarks(library: Library, scan: StoredScan, macula: Macula, placed: Placement) -> None:
    """Stores the user's fovea and disc, or refuses impossible ones. An empty placement clears them."""
    pairs = (("fovea_mm", placed.fovea_mm), ("disc_mm", placed.disc_mm))
    stored = {key: [round(mm.real, 4), round(mm.imag, 4)] for key, mm in pairs if mm is not None}
    if stored:
        locate(macula, placed)
    library.examinations.set_landmarks(scan.key, stored or None, was=scan.landmarks)


def measured_points(library: Library, chart: Chart, scan: StoredScan) -> MeasuredPoints | None:
    """Each point's pattern deviation in its two nearest reliable tests within six months of the scan."""
    near = [
        f for f in within(chart.fields, scan.eye, scan.when, FIELDS_WITHIN_YEARS) if is_usable_test(f.test)
    ]
    ages_years = [known_history(chart, field.eye, field.when).age_years for field in near]
    analysed = analyse_tests([field.test for field in near], clinic_norms(library), None, ages_years)
    used: list[FieldAnalysis] = []
    names, levels = [], pattern_levels([])
    for field, one in zip(near, analysed, strict=True):
        if one.analysis:
            with_it = pattern_levels([*used, one.analysis])
            if np.isfinite(with_it).sum() > np.isfinite(levels).sum():
                used.append(one.analysis)
                names.append(phrase("{} of {}", field.test.grid.name, field.when))
                levels = with_it
    return MeasuredPoints(levels, tuple(names)) if used else None


def load_macula(library: Library, scan: StoredScan) -> Macula:
    return macula_of(load_scan(library, scan), scan.eye)


def examine_macula(
    library: Library, chart: Chart, scan: StoredScan, macula: Macula | None = None
) -> MacularVisit:
    """Compares a scan with the norms. Give `macula` to avoid reading the scan again."""
    try:
        macula = macula or load_macula(library, scan)
        age_years = known_history(chart, scan.eye, scan.when).age_years
        norms = usual_norms(macula, serving_in(library))
        findings = assess(macula, locate(macula, placement_of(scan)), age_years, norms)
    except RefusalError as refusal:
        return MacularVisit(scan, macula, refusal=str(refusal))
    return MacularVisit(scan, macula, findings, measured_points(library, chart, scan))


def first_examinable(
    library: Library, chart: Chart, scans: list[StoredScan], at_hand: MacularVisit | None = None
) -> MacularVisit:
    """Examines the scans in turn until one has findings, or else gives the first one's refusal.

    A visit may hold a volume of the disc beside that of the macula.
    """
    visits = []
    for scan in scans:
        is_read = at_hand and (at_hand.scan.key, at_hand.scan.eye) == (scan.key, scan.eye)
        visits.append(examine_macula(library, chart, scan, at_hand.macula if at_hand and is_read else None))
        if visits[-1].findings:
            return visits[-1]
    return visits[0]


def scans_of_visit(
    chart: Chart, eye: Eye, when: VisitTime, preferred: Collection[int] = ()
) -> list[StoredScan]:
    """The scans of the nearest visit that has any, latest first. A preferred scan is given alone."""
    scans = macular_scans(chart, eye)
    closest = nearest(scans, when, preferred)
    if closest is None or closest.key in preferred or closest.left_out:
        return [closest] if closest else []
    return [scan for scan in reversed(scans) if scan.when == closest.when and not scan.left_out]
