"""The Humphrey's threshold export: XML with every point and the STATPAC analysis."""

import math
import re
from functools import cache
from xml.etree.ElementTree import Element

from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import DeviceFigures, FieldTest, Reliability
from vfdesk.exams.identity import Eye, Identity, VisitTime
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.formats import perimeters
from vfdesk.formats.perimeters import (
    INDEX_LEVEL_CODES,
    POINT_LEVEL_CODES,
    Point,
    share_from_percent,
    share_of,
    stated_percent,
    unsupported,
)
from vfdesk.formats.values import parse_duration_s, parse_time
from vfdesk.formats.xml_tree import check_not_nested, date_in, number_in, parsed_in, text_in
from vfdesk.perimetry.grids import Floats, Grid, Scale

_EYES = {"0": Eye.LEFT, "1": Eye.RIGHT}  # the reverse of EyeSuite's
_STRATEGIES = {"SS": "SITA-Standard", "SF": "SITA-Fast", "FT": "Full Threshold", "FP": "FastPac"}
_NOT_SEEN = 2


def read_zeiss_thresholds(root: Element) -> list[Reading[FieldTest] | Rejected]:
    check_not_nested(root, "PATIENT", "STUDY", "SERIES", "FIELD_EXAM")
    exams = [
        (patient, study, series, exam)
        for patient in root.iter("PATIENT")
        for study in patient.iter("STUDY")
        for series in study.iter("SERIES")
        for exam in series.iter("FIELD_EXAM")
    ]
    if not exams:
        raise RefusalError("The XML file holds no Humphrey visual field", "Give a perimeter's XML export")
    results: list[Reading[FieldTest] | Rejected] = []
    identity_of = cache(_identity)  # each look-up may search all the patient's tests
    for number, (patient, study, series, exam) in enumerate(exams, start=1):
        place = f"test {number}"
        try:
            identity, eye, date = identity_of(patient), _eye(series), date_in(study, "VISIT_DATE")
            test = _read_test(
                exam, eye, _strategy(series, exam), perimeters.age_on(date, identity.birth_date)
            )
            results.append(
                Reading(
                    perimeters.checked_test(test), identity, eye, VisitTime(date) if date else None, place
                )
            )
        except RefusalError as error:
            results.append(Rejected(text_in(patient, "PATIENT_ID"), place, f"Test {number}: {error}"))
    return results


def _identity(patient: Element) -> Identity:
    family_name, _, given_name = text_in(patient, "FULL_NAME").partition(",")
    return Identity(
        patient_id=text_in(patient, "PATIENT_ID"),
        family_name=text_in(patient, "LAST_NAME") or family_name.strip(),
        given_name=text_in(patient, "GIVEN_NAME") or given_name.strip(),
        birth_date=date_in(patient, "BIRTH_DATE"),
    )


def _eye(series: Element) -> Eye:
    if (eye := _EYES.get(text_in(series, "SITE"))) is None:
        raise perimeters.eye_not_stated()
    return eye


def _strategy(series: Element, exam: Element) -> str:
    """The strategy in a name such as "SS-24-2 Thr". Tests that cannot be compared are refused."""
    if exam.find(".//THRESHOLD_SITE_LIST") is None:
        raise unsupported("a screening or kinetic test")
    prefix = text_in(series, "DISPLAY_NAME").upper().partition("-")[0]
    if prefix[:1].isdigit():  # the oldest strategy often goes unnamed
        prefix = "FT"
    if prefix == "SSW":
        raise unsupported("a blue-on-yellow test")
    # The stimulus codes are not public. But SITA is white and size III, and other sizes get no STATPAC.
    is_standard = text_in(exam, "STATPAC_STATUS") in ("", "1") and text_in(exam, "STIMULUS_COLOR") in (
        "",
        "0",
    )
    if prefix not in ("SS", "SF") and not is_standard:
        raise RefusalError(
            "The test's stimulus may not be white and of size III, and its codes are not public",
            "Export it as DICOM, or type it in",
        )
    return _STRATEGIES.get(prefix, "")


def _read_test(exam: Element, eye: Eye, strategy: str, age_years: float | None) -> FieldTest:
    points = [_threshold(site) for site in exam.iterfind(".//THRESHOLD_SITE_LIST/*")]
    field = perimeters.field_from_points(points, eye, Scale.HUMPHREY)
    statpac = exam.find(".//STATPAC")
    return FieldTest(
        field.grid,
        field.scale,
        field,
        age_years=age_years,
        time_of_day=parsed_in(exam, "EXAM_TIME", parse_time),
        strategy=strategy,
        duration_s=parsed_in(exam, "EXAM_DURATION", parse_duration_s),
        perimeter="Humphrey",
        reliability=Reliability(
            _catch_trials(exam, "FALSE_POSITIVE"),
            _catch_trials(exam, "FALSE_NEGATIVE"),
            _counted(exam, "FIXATION_CHECK"),
        ),
        device_figures=None if statpac is None or not len(statpac) else _figures(statpac, eye, field.grid),
    )


def _located(site: Element, value: float | None) -> Point:
    x, y = number_in(site, "X"), number_in(site, "Y")
    if x is None or y is None:
        raise RefusalError("A point has no coordinates", "Export the test again")
    return x, y, math.nan if value is None else value


def _threshold(site: Element) -> Point:
    """THRESHOLD_1, THRESHOLD_2… are repeats, and the RESULT of the same number overrides each."""
    values_db = []
    for element in site:
        if re.fullmatch(r"THRESHOLD\w*", element.tag):
            missed = number_in(site, element.tag.replace("THRESHOLD", "RESULT")) == _NOT_SEEN
            value_db = -1.0 if missed or text_in(site, element.tag) == "<0" else number_in(site, element.tag)
            values_db += [] if value_db is None else [value_db]
    return _located(site, perimeters.mean_of_repeats(values_db) if values_db else None)


def _counted(exam: Element, tag: str) -> float | None:
    return share_of(number_in(exam, f"{tag}/ERRORS"), number_in(exam, f"{tag}/TRIALS"))


def _catch_trials(exam: Element, kind: str) -> float | None:
    if text_in(exam, f"{kind}_METHOD") == "0":
        return _counted(exam, f"{kind}S")
    return share_from_percent(number_in(exam, f"{kind}_PERCENT"))


def _figures(statpac: Element, eye: Eye, grid: Grid) -> DeviceFigures:
    """The STATPAC figures, except the hemifield test, which is a number whose key is not public."""

    def deviations(name: str) -> Floats | None:
        points = [_located(site, number_in(site, name)) for site in statpac.iterfind(f".//{name}_LIST/*")]
        return perimeters.deviations_on_grid(points, eye, grid)

    def levels(name: str) -> Floats | None:
        sites = statpac.iterfind(f".//{name}_LIST/*")
        points = [_located(site, _level(site, name, POINT_LEVEL_CODES)) for site in sites]
        return perimeters.levels_on_grid(points, eye, grid)

    return DeviceFigures(
        mean_deviation_db=number_in(statpac, "GLOBAL_INDICES/MD"),
        psd_db=number_in(statpac, "GLOBAL_INDICES/PSD"),
        vfi_percent=stated_percent(number_in(statpac, "GLOBAL_INDICES/VFI")),
        total_deviation_db=deviations("TOTAL_DEVIATION_VALUE"),
        pattern_deviation_db=deviations("PATTERN_DEVIATION_VALUE"),
        mean_deviation_level=_level(statpac, "MD_PROBABILITY", INDEX_LEVEL_CODES),
        psd_level=_level(statpac, "PSD_PROBABILITY", INDEX_LEVEL_CODES),
        total_deviation_levels=levels("TOTAL_DEVIATION_PROBABILITY"),
        pattern_deviation_levels=levels("PATTERN_DEVIATION_PROBABILITY"),
    )


def _level(parent: Element, tag: str, codes: dict[int, float]) -> float | None:
    return next((level for code, level in codes.items() if text_in(parent, tag) == str(code)), None)
