"""Column names: their usual spellings, and finding the row that holds them."""

import hashlib
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from vfdesk.formats.sheets import Cells

MAX_TITLE_ROWS = 50
_LONGEST_NAME = 200

# Units that may follow a name. Any other, such as "age (months)", leaves the column unrecognised.
_UNIT = re.compile(
    r"(?<=.)_(db|mmhg|mm_hg|um|µm|μm|years|yrs|y|s|od_os|r_l|m_f|f_m|yes_no|y_n"
    r"|yyyy_?mm_?dd|(dd_?mm|mm_?dd)_?(yy)?yy)$"
)
_POINT = re.compile(r"^(p|td|pd|tdp|pdp|normal)_?0*(?=\d+$)")
CASE_HEADINGS = ("id", "case", "case_id")  # these may as well number the tests or the rows
IGNORED = "ignore"
_PATIENT = re.compile(
    r"(patient(en)?|pat|pt|hospital|hosp|chart|medicalrecord|mr|mrn|nhs|chi|ur|subject|participant)"
    r"(id|no|nr|num|number|nummer|code|identifier)|pid|mrn|subject|patient"
)
_BIRTH_DATE = re.compile(
    r"(patients?|pat|pt)?(dob|born(on)?|(date|dt|day)(of)?birth|birth(date|day|dt)?|bdate|geb(urts)?(datum|dat|tag)"
    r"|geboortedatum|(date)?(de)?naissance|fecha(de)?nac(imiento)?|data(di|de)?nasci(ta|mento)"
    r"|датарождения|生年月日|出生日期)"
)
_SYNONYMS = {
    "id": "case case_id",
    "eye": "laterality side",
    "date": "test_date exam_date visit_date date_of_test examination_date",
    "time": "test_time exam_time",
    "sex": "gender",
    "family_name": "last_name lastname surname",
    "given_name": "first_name firstname forename",
    "name": "patient_name full_name pt_name",
    "pattern": "grid test_pattern",
    "image": "photo photograph image_path file filename file_name path",
    "iop": "intraocular_pressure iop_gat gat gat_iop iop_goldmann goldmann_iop iop_applanation iop_nct "
    "iop_icare",
    "iop_method": "tonometer tonometry_method",
    "target_iop": "iop_target target_pressure",
    "next_review": "next_review_date review_due next_appointment",
    "cct": "pachymetry pachy central_corneal_thickness corneal_thickness",
    "diagnosis": "dx glaucoma_type",
    "family_history": "family_hx fam_hx fhx family_history_of_glaucoma",
    "false_pos": "fp fpr false_positive false_positives",
    "false_neg": "fn fnr false_negative false_negatives",
    "fixation_loss": "fl fixation_losses",
    "ght": "hemifield",
    "stimulus_size": "stim_size goldmann_size stimulus target_size",
}
_MEANINGS = {
    word.replace("_", ""): name for name, words in _SYNONYMS.items() for word in (name, *words.split())
}


@dataclass(frozen=True, slots=True)
class ColumnMeanings:
    """What a clinic has said of its own columns, by their `normalised` headings."""

    said: Mapping[str, str] = field(default_factory=dict)  # a column's proper name, or IGNORED
    id_by_layout: Mapping[str, str] = field(default_factory=dict)  # where several could be the patient's ID
    chosen_ids: frozenset[str] = frozenset()  # likewise, in the files of this one import


NO_MEANINGS = ColumnMeanings()


def column_names(header: Cells, expect: Collection[str], meanings: ColumnMeanings = NO_MEANINGS) -> list[str]:
    """A synonym is renamed only if the table lacks the proper name, and the caller does not expect it."""
    names = [normalised(cell) for cell in header]
    said = {i: meanings.said[name] for i, name in enumerate(names) if name in meanings.said}
    names = ["" if said.get(i) == IGNORED else said.get(i, name) for i, name in enumerate(names)]
    taken = set(names)
    for i, name in enumerate(names):
        free = [meaning for meaning in _usual_meanings(name) if meaning not in taken]
        if free and name not in expect and i not in said:
            names[i] = next((meaning for meaning in free if meaning in expect), free[0])
    return names


def is_patient_heading(name: str) -> bool:
    return bool(_PATIENT.fullmatch(name.replace("_", "")))


def layout_of(header: Cells) -> str:
    """A hash of the headings, which is the same for every export of one kind."""
    return hashlib.sha256(" ".join(sorted(filter(None, map(normalised, header)))).encode()).hexdigest()[:16]


@lru_cache(maxsize=4096)
def _usual_meanings(name: str) -> tuple[str, ...]:
    if is_patient_heading(name):
        return "id", "patient"
    joined = name.replace("_", "")
    meaning = "birth_date" if _BIRTH_DATE.fullmatch(joined) else _MEANINGS.get(joined)
    return (meaning,) if meaning else ()


@lru_cache(maxsize=4096)
def normalised(cell: str) -> str:
    name = re.sub(r"[\W_]+", "_", cell[:_LONGEST_NAME].lower()).strip("_")
    if name in ("visit_years", "rnfl_years"):  # names in their own right, not names with a unit
        return name
    return _POINT.sub(r"\1", _UNIT.sub("", name))


def find_header(
    rows: Sequence[Cells], expect: Collection[str], meanings: ColumnMeanings = NO_MEANINGS
) -> tuple[int, int]:
    """How many expected names the likeliest header has, and its index. A title may hold one by chance."""
    counts = [
        len(set(column_names(cells, expect, meanings)).intersection(expect))
        for cells in rows[:MAX_TITLE_ROWS]
    ]
    best = max(counts, default=0)
    return best, counts.index(best) if counts else 0
