"""Clinical history in a table: one column for each key of `history.CHART_LABELS`."""

from vfdesk.errors import RefusalError
from vfdesk.exams.history import CHART_LABELS, FINDINGS, Diagnosis, History
from vfdesk.exams.identity import Eye
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.formats.table import Row, Table
from vfdesk.formats.values import parse_choice, spellings, squeezed
from vfdesk.formats.visit_columns import read_identity, read_visit_time

_BOTH_EYES = ("ou", "both", "botheyes", "be", "bilateral")
_UNTYPED = spellings({None: "glaucoma, glaucoma NOS, unspecified glaucoma, glaucoma unspecified"})
_DIAGNOSES: dict[str, Diagnosis | None] = _UNTYPED | spellings(
    {
        Diagnosis.NORMAL: "normal, healthy, control, no glaucoma",
        Diagnosis.OPEN_ANGLE: "OAG, POAG, COAG, JOAG, NTG, open angle, open-angle glaucoma, "
        "primary open-angle glaucoma, chronic open-angle glaucoma, normal-tension glaucoma",
        Diagnosis.ANGLE_CLOSURE: "ACG, PACG, CACG, angle closure, angle-closure glaucoma, "
        "primary angle-closure glaucoma, chronic angle-closure glaucoma, closed-angle glaucoma",
        Diagnosis.OTHER: "other, other glaucoma, secondary, secondary glaucoma, NVG, neovascular glaucoma, "
        "OHT, ocular hypertension, suspect, glaucoma suspect, PXG, PXFG, PEXG, XFG, "
        "pseudoexfoliation glaucoma, "
        "pseudoexfoliative glaucoma, exfoliation glaucoma, exfoliative glaucoma, pigmentary glaucoma, PDG, "
        "uveitic glaucoma, traumatic glaucoma, steroid-induced glaucoma, congenital glaucoma, PAC, PACS",
    }
)


def read_history_rows(table: Table) -> list[Reading[History] | Rejected]:
    """Rows without a history are passed over. Beside a test, which keeps them, age and sex alone are none."""
    wanted = CHART_LABELS.keys() - ({"age", "sex"} if "p1" in table.positions else set())
    if wanted.isdisjoint(table.columns):
        return []
    found: list[Reading[History] | Rejected] = []
    for each in table.each(lambda row: _read_visits(row, wanted)):
        found += [each] if isinstance(each, Rejected) else each
    return found


def has_untyped_glaucoma(table: Table) -> bool:
    """It stays unknown, since `other` would tell a model that it is not open-angle glaucoma."""
    return "diagnosis" in table.positions and any(
        squeezed(each) in _UNTYPED for each in set(table.cells("diagnosis"))
    )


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


def _read_visits(row: Row, wanted: set[str]) -> list[Reading[History]]:
    history = read_history(row)
    if wanted.isdisjoint(history.chart_items()):
        return []
    is_both = squeezed(row.text("eye") or "") in _BOTH_EYES
    eyes: list[Eye | None] = [*Eye] if is_both else [row.eye("eye")]
    return [Reading(history, read_identity(row), eye, read_visit_time(row), row.place) for eye in eyes]


def _parse_diagnosis(text: str) -> Diagnosis | None:
    return parse_choice(text, _DIAGNOSES, "a known diagnosis", "Write OAG, ACG, normal or other")
