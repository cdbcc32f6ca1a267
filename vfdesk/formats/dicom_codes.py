"""The terms of DICOM static perimetry (PS3.16, CID 4250 to 4257), for its reader and its writer."""

from typing import NamedTuple

from vfdesk.formats.perimeters import BORDERLINE, OUTSIDE_LIMITS, WITHIN_LIMITS
from vfdesk.perimetry.grids import Scale


class Code(NamedTuple):
    value: str
    scheme: str
    meaning: str


WHITE = Code("371251000", "SCT", "White")
DIAGNOSTIC = Code("261004008", "SCT", "Diagnostic")
UNKNOWN = Code("261665006", "SCT", "Unknown")
VISUAL_FIELD_INDEX = Code("111852", "DCM", "Visual Field Index")
HEMIFIELD_TEST = Code("111855", "DCM", "Glaucoma Hemifield Test Analysis")

# Files from before 2019 use the SNOMED-RT form of a code.
WHITE_VALUES = {WHITE.value, "G-A12B"}
WITHIN_LIMITS_SRT_VALUE = "M-00101"
SCREENING_VALUES = {
    "360156006",
    "R-42453",
    "111822",
    "111823",
    "111824",
    "111828",
    "111829",
    "111833",
    "111834",
}
BLUE_ON_YELLOW_VALUE = "111816"

PATTERNS = {
    name: Code(value, "DCM", f"Visual Field {name} Test Pattern")
    for name, value in {"24-2": "111800", "10-2": "111801", "30-2": "111802", "G": "111810"}.items()
} | {"24-2C": Code("OPVTP128", "99CZM", "Visual Field 24-2C Test Pattern")}
STRATEGIES = {
    name: Code(value, "DCM", f"Visual Field {name} Test Strategy")
    for name, value in {
        "SITA-Standard": "111815",
        "SITA-Fast": "111817",
        "Full Threshold": "111818",
        "FastPac": "111819",
        "TOP": "111825",
        "Dynamic": "111826",
        "Normal": "111827",
        "GATE": "111831",
    }.items()
} | {"SITA-Faster": Code("OPVTS101", "99CZM", "Visual Field SITA-Faster Test Strategy")}
HEMIFIELD_RESULTS = (
    Code("125112009", "SCT", WITHIN_LIMITS),
    Code("111847", "DCM", OUTSIDE_LIMITS),
    Code("111848", "DCM", BORDERLINE),
    Code("111849", "DCM", "Abnormally high sensitivity"),
    Code("111850", "DCM", "General reduction in sensitivity"),
    Code("111851", "DCM", "Borderline and general reduction in sensitivity"),
)

BRIGHTEST_CD_M2 = {Scale.HUMPHREY: 3183.0, Scale.OCTOPUS: 1273.0}  # 10,000 and 4,000 asb
# Size III is a disc 0.43° across. Each Goldmann size has four times the area of the last.
STIMULUS_AREA_DEG2 = {"III": 0.146, "V": 2.336}
