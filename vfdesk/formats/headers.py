"""Column names: their usual spellings, and finding the row that holds them."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache

from vfdesk.formats.sheets import Cells

MAX_TITLE_ROWS = 50
_LONGEST_NAME = 200

# Units that may follow a name. Any other, such as "age (months)", leaves the column unrecognised.
_UNIT = re.compile(r"(?<=.)_(db|mmhg|mm_hg|um|µm|μm|years|yrs|y|s|od_os|r_l|m_f|f_m|yes_no|y_n|yyyy_mm_dd)$")
_POINT = re.compile(r"^(p|td|pd|normal)_?0*(?=\d+$)")
_PATIENT = "patient_id patientid pat_id pid mrn subject subject_id patient_number"
_SYNONYMS = {
    "id": f"{_PATIENT} patient case case_id",
    "patient": _PATIENT,
    "eye": "laterality side",
    "date": "test_date exam_date visit_date date_of_test examination_date",
    "time": "test_time exam_time",
    "sex": "gender",
    "birth_date": "dob date_of_birth birthdate",
    "family_name": "last_name lastname surname",
    "given_name": "first_name firstname forename",
    "name": "patient_name",
    "pattern": "grid test_pattern",
    "image": "photo photograph image_path file filename file_name path",
    "iop": "intraocular_pressure",
    "cct": "pachymetry central_corneal_thickness",
    "false_pos": "fp fpr false_positive false_positives",
    "false_neg": "fn fnr false_negative false_negatives",
    "fixation_loss": "fl fixation_losses",
    "ght": "hemifield",
}
_MEANINGS = {
    word: [name for name, synonyms in _SYNONYMS.items() if word in synonyms.split()]
    for words in _SYNONYMS.values()
    for word in words.split()
}


def column_names(header: Cells, expect: Collection[str]) -> list[str]:
    """A synonym is renamed only if the table lacks the proper name, and the caller does not expect it."""
    names = [_normalised(cell) for cell in header]
    taken = set(names)
    for i, name in enumerate(names):
        meanings = [meaning for meaning in _MEANINGS.get(name, ()) if meaning not in taken]
        if meanings and name not in expect:
            names[i] = next((meaning for meaning in meanings if meaning in expect), meanings[0])
    return names


@lru_cache(maxsize=4096)
def _normalised(cell: str) -> str:
    name = re.sub(r"[\W_]+", "_", cell[:_LONGEST_NAME].lower()).strip("_")
    if name in ("visit_years", "rnfl_years"):  # names in their own right, not names with a unit
        return name
    return _POINT.sub(r"\1", _UNIT.sub("", name))


def find_header(rows: Sequence[Cells], expect: Collection[str]) -> tuple[int, int]:
    """How many expected names the likeliest header has, and its index. A title may hold one by chance."""
    counts = [len(set(column_names(cells, expect)).intersection(expect)) for cells in rows[:MAX_TITLE_ROWS]]
    best = max(counts, default=0)
    return best, counts.index(best) if counts else 0
