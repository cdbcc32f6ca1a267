"""Reads history and treatments from a table. Each key of `history.CHART_LABELS` is a column."""

from dataclasses import replace

from vfdesk.errors import RefusalError
from vfdesk.exams.history import CHART_LABELS, FINDINGS, Diagnosis, History, IopMethod
from vfdesk.exams.identity import Eye
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.exams.treatment import Therapy, TreatmentKind
from vfdesk.formats.headers import normalised
from vfdesk.formats.table import Row, Table
from vfdesk.formats.values import parse_choice, quoted, spellings, squeezed
from vfdesk.formats.visit_columns import read_identity, read_visit_time
from vfdesk.phrases import phrase

_BOTH_EYES = ("ou", "both", "botheyes", "be", "bilateral")
_UNTYPED = spellings({None: "glaucoma, glaucoma NOS, unspecified glaucoma, glaucoma unspecified"})
_DIAGNOSES: dict[str, Diagnosis | None] = _UNTYPED | spellings(
    {
        Diagnosis.NORMAL: "normal, healthy, control, no glaucoma",
        Diagnosis.OPEN_ANGLE: "OAG, POAG, COAG, JOAG, NTG, open angle, open-angle glaucoma, "
        "primary open-angle glaucoma, chronic open-angle glaucoma, normal-tension glaucoma",
        Diagnosis.ANGLE_CLOSURE: "ACG, PACG, CACG, angle closure, angle-closure glaucoma, "
        "primary angle-closure glaucoma, chronic angle-closure glaucoma, closed-angle glaucoma",
        Diagnosis.OCULAR_HYPERTENSION: "OHT, OHTN, ocular hypertension",
        Diagnosis.SUSPECT: "suspect, glaucoma suspect, POAG suspect, disc suspect",
        Diagnosis.EXFOLIATIVE: "exfoliative, PXG, PXFG, PEXG, XFG, pseudoexfoliation glaucoma, "
        "pseudoexfoliative glaucoma, exfoliation glaucoma, exfoliative glaucoma",
        Diagnosis.PIGMENTARY: "pigmentary, pigmentary glaucoma, PDG",
        Diagnosis.NEOVASCULAR: "neovascular, NVG, neovascular glaucoma",
        Diagnosis.UVEITIC: "uveitic, uveitic glaucoma",
        Diagnosis.STEROID: "steroid, steroid glaucoma, steroid-induced glaucoma",
        Diagnosis.TRAUMATIC: "traumatic, traumatic glaucoma, angle-recession glaucoma",
        Diagnosis.SECONDARY: "secondary, secondary glaucoma, other secondary glaucoma",
        Diagnosis.OTHER: "other, other glaucoma, congenital glaucoma, PAC, PACS",
    }
)
_METHODS = spellings(
    {
        IopMethod.GOLDMANN: "Goldmann, GAT, Goldmann applanation",
        IopMethod.PERKINS: "Perkins",
        IopMethod.REBOUND: "rebound, iCare",
        IopMethod.NON_CONTACT: "non-contact, NCT, air puff",
        IopMethod.TONO_PEN: "Tono-Pen",
        IopMethod.OTHER: "other, ORA, DCT, Pascal, pneumatonometer, Schiotz",
    }
)
TREATMENT_COLUMNS = {kind.value: kind for kind in TreatmentKind}


def read_history_rows(table: Table) -> list[Reading[History] | Rejected]:
    """Skips rows without a history. In a table of tests, which store them, age and sex are no history."""
    wanted = CHART_LABELS.keys() - ({"age", "sex"} if "p1" in table.positions else set())
    if wanted.isdisjoint(table.columns):
        return []
    return table.read_several(lambda row: _read_visits(row, wanted))


def read_treatment_rows(table: Table) -> list[Reading[Therapy] | Rejected]:
    """Skips rows without a treatment. A cell may name several, separated by semicolons."""
    if TREATMENT_COLUMNS.keys().isdisjoint(table.columns):
        return []
    return table.read_several(_read_treatments)


def _read_treatments(row: Row) -> list[Reading[Therapy]]:
    therapies = [
        therapy
        for column, kind in TREATMENT_COLUMNS.items()
        for therapy in row.parsed(column, _parse_therapies, kind) or ()
    ]
    return [
        Reading(therapy, read_identity(row), eye, read_visit_time(row), row.place)
        for therapy in therapies
        for eye in _eyes(row)
    ]


def _parse_therapies(text: str, kind: TreatmentKind) -> list[Therapy]:
    if squeezed(text) in ("no", "none", "nil", "n", "0", "false"):
        return []
    if squeezed(text) in ("yes", "y", "1", "true"):
        raise RefusalError(phrase("{} names no treatment", quoted(text)), "Write what it was, such as SLT")
    return [Therapy.named(kind, name) for name in text.split(";") if name.strip()]


def _eyes(row: Row) -> list[Eye | None]:
    return [*Eye] if squeezed(row.text("eye") or "") in _BOTH_EYES else [row.eye("eye")]


def has_untyped_glaucoma(table: Table) -> bool:
    """Whether a diagnosis is just "glaucoma".

    It stays unknown, since `other` would tell a model that it is not open-angle glaucoma.
    """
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
    history = read_history_and_care(row)
    if wanted.isdisjoint(history.chart_items()):
        return []
    return [Reading(history, read_identity(row), eye, read_visit_time(row), row.place) for eye in _eyes(row)]


def read_history_and_care(row: Row) -> History:
    history = read_history(row)
    method = row.parsed("iop_method", parse_choice, _METHODS, "a known tonometer", "Write Goldmann, or other")
    target_mmhg, review = row.decimal("target_iop"), row.date("next_review")
    when = read_visit_time(row) if review else None
    if history.iop_mmhg is None:
        method = None
    elif method is None:  # a heading such as "IOP (GAT)"
        words = normalised(row.table.headings("iop")[0]).split("_")
        method = next((_METHODS[word] for word in words if word in _METHODS), None)
    try:
        history = replace(history, iop_method=method, target_iop_mmhg=target_mmhg, next_review=review)
        history.check_review_follows(when)
    except RefusalError as error:
        raise row.refusal(error.cause, error.remedy) from None
    return history


def _parse_diagnosis(text: str) -> Diagnosis | None:
    return parse_choice(
        text, _DIAGNOSES, "a known diagnosis", "Write OAG, ACG, OHT, suspect, secondary, normal or other"
    )
