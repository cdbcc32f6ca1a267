"""FORUM's XML export: a DICOM object's tags, written out as `attr` elements."""

from typing import Any
from xml.etree.ElementTree import Element

from pydicom import DataElement, Dataset, config

from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.reading import Reading
from vfdesk.formats.dicom_perimetry import read_dicom_perimetry
from vfdesk.formats.files import refusing_failure

_FLOATS = {"FL", "FD"}
_INTEGERS = {"US", "SS", "UL", "SL"}
_TEXTS = {"AE", "AS", "CS", "DA", "DS", "DT", "IS", "LO", "LT", "PN", "SH", "ST", "TM", "UI", "UT"}


def read_tag_dump(root: Element) -> Reading[FieldTest]:
    with refusing_failure(RefusalError("A tag of the XML file is damaged", "Export the test again")):
        dataset = _dataset(root)
    # Its points tell its kind, since a tool that removes names may overwrite the class UID too.
    if "VisualFieldTestPointSequence" not in dataset:
        raise RefusalError(
            "The XML file lists DICOM tags, but no test points",
            "Export the test's measurements (OPV), or its report as PDF",
        )
    return read_dicom_perimetry(dataset)


def _dataset(parent: Element) -> Dataset:
    dataset = Dataset()
    for element in parent.iterfind("attr"):
        tag, vr = int(element.attrib["tag"], 16), element.get("vr", "")
        is_private = tag >> 16 & 1
        if not is_private and (value := _value(element, vr)) is not None:
            dataset.add(DataElement(tag, vr, value, validation_mode=config.IGNORE))
    return dataset


def _value(element: Element, vr: str) -> Any:
    """The element's value, or None if it is empty or binary."""
    if vr == "SQ":
        return [_dataset(item) for item in element.iterfind("item")]
    if not (text := (element.text or "").strip()):
        return None
    if vr in _FLOATS | _INTEGERS:
        return [float(part) if vr in _FLOATS else int(part) for part in text.split("\\")]
    return text if vr in _TEXTS else None
