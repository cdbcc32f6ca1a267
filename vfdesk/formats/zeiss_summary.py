"""Zeiss CZM-XML: a Humphrey test's indices and reliability, without its points."""

from xml.etree.ElementTree import Element

from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import DeviceFigures, FieldTest, Reliability
from vfdesk.exams.identity import Identity, VisitTime
from vfdesk.exams.reading import Reading
from vfdesk.formats.perimeters import (
    age_on,
    checked_test,
    of_size,
    pattern_in,
    share_from_percent,
    share_of,
    stated_percent,
    unsupported,
)
from vfdesk.formats.values import parse_eye, parse_sex, parse_time, quoted
from vfdesk.formats.xml_tree import date_in, number_in, parsed_in, text_in
from vfdesk.perimetry.grids import Scale


def read_zeiss_summary(root: Element) -> Reading[FieldTest]:
    _check_kind(root)
    identity = Identity(
        patient_id=text_in(root, "patient_id"),
        family_name=text_in(root, "patients_name/family_name"),
        given_name=text_in(root, "patients_name/given_name"),
        birth_date=date_in(root, "patients_birth_date"),
        sex=parsed_in(root, "patients_sex", parse_sex),
    )
    # The series date is that of the export, and the study's may be that of the patient's first visit.
    date = date_in(root, "test_date")
    test = FieldTest(
        of_size(pattern_in(text_in(root, "test_name")), text_in(root, "stimulus_size")),
        Scale.HUMPHREY,
        field=None,
        age_years=age_on(date, identity.birth_date),
        time_of_day=parsed_in(root, "test_time", parse_time),
        strategy=text_in(root, "test_strategy"),
        perimeter=f"Humphrey {text_in(root, 'manufacturers_model_name')}".strip(),
        reliability=Reliability(
            _catch_trials(root, "false_positive"),
            _catch_trials(root, "false_negative"),
            share_of(number_in(root, "fixation_errors"), number_in(root, "fixation_trials")),
        ),
        device_figures=_figures(root),
    )
    return Reading(
        checked_test(test),
        identity,
        parsed_in(root, "laterality", parse_eye),
        VisitTime(date) if date else None,
    )


def _check_kind(root: Element) -> None:
    if root.find(".//CZM_HFA_Series_M") is None:
        raise RefusalError("The Zeiss XML file is not of a visual field", "Give an export from the perimeter")
    if text_in(root, "laterality").upper() == "B":
        raise unsupported("a binocular test")
    if (colour := text_in(root, "stimulus_color")).lower() not in ("", "white"):
        raise unsupported(f"a test with the stimulus colour {quoted(colour)}")


def _catch_trials(root: Element, kind: str) -> float | None:
    """SITA estimates a percentage; the older strategies count trials."""
    share = share_from_percent(number_in(root, f"{kind}_percent"))
    return (
        share_of(number_in(root, f"{kind}_errors"), number_in(root, f"{kind}_trials"))
        if share is None
        else share
    )


def _figures(root: Element) -> DeviceFigures:
    mean_deviation_db = number_in(root, "mean_deviation")
    if mean_deviation_db is None:
        raise RefusalError(
            "The summary holds neither points nor a mean deviation",
            "Export a threshold test with its analysis",
        )
    return DeviceFigures(
        mean_deviation_db,
        psd_db=number_in(root, "pattern_standard_deviation"),
        vfi_percent=stated_percent(number_in(root, "visual_field_index")),
        hemifield=text_in(root, "glaucoma_hemifield_test").capitalize(),
    )
