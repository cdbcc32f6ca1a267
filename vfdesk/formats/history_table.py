"""Clinical history in a table: one column for each key of `history.ITEM_LABELS`."""

from pathlib import Path

from vfdesk.errors import RefusalError
from vfdesk.exams.history import FINDINGS, ITEM_LABELS, Diagnosis, History
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.formats.table import Row, read_table
from vfdesk.formats.values import parse_choice, spellings
from vfdesk.formats.visit_columns import read_identity, read_visit_time

HISTORY_COLUMNS = ("id", "eye", "date", "years", *ITEM_LABELS)

_DIAGNOSES = spellings(
    {
        Diagnosis.NORMAL: "normal, healthy, control, no glaucoma",
        Diagnosis.OPEN_ANGLE: "OAG, POAG, COAG, JOAG, NTG, open angle, open-angle glaucoma, "
        "primary open-angle glaucoma, chronic open-angle glaucoma, normal-tension glaucoma",
        Diagnosis.ANGLE_CLOSURE: "ACG, PACG, CACG, angle closure, angle-closure glaucoma, "
        "primary angle-closure glaucoma, chronic angle-closure glaucoma, closed-angle glaucoma",
        Diagnosis.OTHER: "other, other glaucoma, secondary, secondary glaucoma, NVG, neovascular glaucoma, "
        "OHT, ocular hypertension, suspect, glaucoma suspect",
    }
)


def read_history_table(path: Path) -> list[Reading[History] | Rejected]:
    table = read_table(path, expect=HISTORY_COLUMNS)
    if ITEM_LABELS.keys().isdisjoint(table.columns):
        raise RefusalError(
            "The table has no column for any history item", f"Name its columns {', '.join(ITEM_LABELS)}"
        )
    return table.read_each(_read_visit)


def read_history(row: Row) -> History:
    """An empty or absent cell stays unknown."""
    age_years, iop_mmhg, cct_um = row.decimal("age"), row.decimal("iop"), row.decimal("cct")
    sex, diagnosis = row.sex("sex"), read_diagnosis(row)
    findings = {key: answer for key in FINDINGS if (answer := row.yes_no(key)) is not None}
    try:
        return History(age_years, iop_mmhg, cct_um, sex, diagnosis, findings)
    except RefusalError as error:
        raise row.refusal(error.cause, error.remedy) from None


def read_diagnosis(row: Row) -> Diagnosis | None:
    return row.parsed("diagnosis", _parse_diagnosis)


def _read_visit(row: Row) -> Reading[History]:
    history = read_history(row)
    if not history.known_items():
        raise row.refusal("it holds no history item", "Fill in at least one, or remove the row")
    return Reading(history, read_identity(row), row.eye("eye"), read_visit_time(row), row.place)


def _parse_diagnosis(text: str) -> Diagnosis:
    return parse_choice(text, _DIAGNOSES, "a known diagnosis", "Write OAG, ACG, normal or other")
