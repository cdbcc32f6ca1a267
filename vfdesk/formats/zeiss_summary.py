"""A Humphrey test's indices and reliability, without its points: in CZM-XML, or in a DICOM PDF's tags."""

import re
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, SubElement

from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import DeviceFigures, FieldTest, Reliability
from vfdesk.exams.identity import Eye, Identity, VisitTime
from vfdesk.exams.reading import Reading
from vfdesk.formats.perimeters import (
    age_on,
    checked_test,
    index_level_in,
    of_size,
    parse_strategy,
    pattern_in,
    share_from_percent,
    share_of,
    stated_percent,
    unsupported,
)
from vfdesk.formats.values import parse_eye, parse_sex, parse_time, quoted
from vfdesk.formats.xml_tree import date_in, number_in, parsed_in, text_in
from vfdesk.perimetry.grids import Scale

if TYPE_CHECKING:
    from pydicom import Dataset

_PRIVATE_GROUP, _PRIVATE_CREATOR = 0x7717, "99CZM_HFA_EMR_2"
# The block's elements, under the names that CZM-XML gives to the same numbers.
_PRIVATE_NAMES = {
    0x01: "test_name",
    0x02: "test_strategy",
    0x03: "stimulus_size",
    0x04: "stimulus_color",
    0x08: "fixation_trials",
    0x09: "fixation_errors",
    0x10: "false_positive_percent",
    0x11: "false_positive_trials",
    0x12: "false_positive_errors",
    0x13: "false_negative_percent",
    0x14: "false_negative_trials",
    0x15: "false_negative_errors",
    0x16: "mean_deviation",
    0x17: "mean_deviation_probability",
    0x18: "pattern_standard_deviation",
    0x19: "pattern_standard_deviation_probability",
    0x23: "glaucoma_hemifield_test",
    0x32: "test_date",
    0x33: "test_time",
    0x34: "visual_field_index",
}


def read_private_summary(dataset: "Dataset") -> Reading[FieldTest] | None:
    """The test in Zeiss's private block, if there is one. Call it under `refusing_damage`."""
    from vfdesk.formats.dicom import eye_of, identity_of, text_of

    if _PRIVATE_CREATOR not in dataset.private_creators(_PRIVATE_GROUP):
        return None
    block, root = dataset.private_block(_PRIVATE_GROUP, _PRIVATE_CREATOR), Element("block")
    for offset, name in _PRIVATE_NAMES.items():
        if offset in block and (value := block[offset].value) is not None:
            # Where the file does not state the types, a private element is bytes. All of these are text.
            text = (value.decode("latin-1") if isinstance(value, bytes) else str(value)).strip("\0 ")
            is_time = name == "test_time"
            SubElement(root, name).text = (
                re.sub(r"^(\d\d)(\d\d)(\d\d)", r"\1:\2:\3", text) if is_time else text
            )
    SubElement(root, "laterality").text = text_of(dataset, "Laterality")
    _check_kind(root)
    return _summary(root, identity_of(dataset), eye_of(dataset))


def read_zeiss_summary(root: Element) -> Reading[FieldTest]:
    if root.find(".//CZM_HFA_Series_M") is None:
        raise RefusalError("The Zeiss XML file is not of a visual field", "Give an export from the perimeter")
    _check_kind(root)
    identity = Identity(
        patient_id=text_in(root, "patient_id"),
        family_name=text_in(root, "patients_name/family_name"),
        given_name=text_in(root, "patients_name/given_name"),
        birth_date=date_in(root, "patients_birth_date"),
        sex=parsed_in(root, "patients_sex", parse_sex),
    )
    return _summary(root, identity, parsed_in(root, "laterality", parse_eye))


def _summary(root: Element, identity: Identity, eye: Eye | None) -> Reading[FieldTest]:
    # The series date is that of the export, and the study's may be that of the patient's first visit.
    date = date_in(root, "test_date")
    test = FieldTest(
        of_size(pattern_in(text_in(root, "test_name")), text_in(root, "stimulus_size")),
        Scale.HUMPHREY,
        field=None,
        age_years=age_on(date, identity.birth_date),
        time_of_day=parsed_in(root, "test_time", parse_time),
        strategy=parse_strategy(text_in(root, "test_strategy")),
        perimeter=f"Humphrey {text_in(root, 'manufacturers_model_name')}".strip(),
        reliability=Reliability(
            _catch_trials(root, "false_positive"),
            _catch_trials(root, "false_negative"),
            share_of(number_in(root, "fixation_errors"), number_in(root, "fixation_trials")),
        ),
        device_figures=_figures(root),
    )
    return Reading(checked_test(test), identity, eye, VisitTime(date) if date else None)


def _check_kind(root: Element) -> None:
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
        mean_deviation_level=index_level_in(text_in(root, "mean_deviation_probability")),
        psd_level=index_level_in(text_in(root, "pattern_standard_deviation_probability")),
    )
