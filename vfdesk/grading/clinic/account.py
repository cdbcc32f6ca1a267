"""How a round was run, and each case's grades, in words."""

from collections import Counter
from dataclasses import dataclass

from vfdesk.clinic.patient_grades import grade_in_words, subject_of
from vfdesk.exams.grading.keys import Item, Record
from vfdesk.exams.grading.masked import CEILINGS_DB, Answer, Phase, Seat
from vfdesk.grading.clinic.results import Results
from vfdesk.grading.clinic.tables import Cell, ResultTable


@dataclass(frozen=True, slots=True)
class Given:
    """One grader's answer to one item."""

    item: Item
    grader: str
    answer: Answer
    subject: str
    grade: str


def notice_of(record: Record) -> str:
    provenance = record.provenance
    simulated = provenance.simulated or any(m.evidence == "simulated" for m in provenance.models)
    return "SIMULATED, not clinical evidence" if simulated else ""


def seat_title(seat: Seat) -> str:
    return seat.name if seat.phase is Phase.GRADING else f"{seat.name} (adjudicating)"


def answers_given(record: Record) -> list[Given]:
    """By case."""
    items = sorted(record.items, key=lambda item: (item.case.number, sorted(item.sources), item.is_repeat))
    return [
        Given(
            item,
            seat_title(seat),
            answer,
            subject_of(record, item) + ", repeat" * item.is_repeat,
            "" if answer.grade is None else grade_in_words(record, item, answer.grade),
        )
        for item in items
        for seat, answers in record.answers.items()
        if (answer := answers.get(item.number, Answer())) != Answer()
    ]


def remarks_table(record: Record) -> ResultTable:
    rows = []
    for given in answers_given(record):
        answer, case = given.answer, given.item.case.number
        if answer.flagged or answer.comment:
            texts = (case, given.subject, given.grader, "flagged" * answer.flagged, answer.comment)
            rows.append([Cell(text, (case,)) for text in texts])
    return ResultTable("Flags and comments", ["Case", "Field", "Grader", "Flag", "Comment"], rows)


def method_table(results: Results) -> ResultTable:
    record = results.record
    held, provenance, protocol = record.round, record.provenance, record.round.protocol
    cases = {item.case for item in record.items}
    eyes, patients = {(c.patient_id, c.eye) for c in cases}, {case.patient_id for case in cases}
    bases = Counter(verdict.basis.value for verdict in results.verdicts.values())
    facts = {
        "Scale": f"{protocol.scale.name}: {protocol.scale.origin}",
        "Cases": f"{len(cases)} {protocol.decibels.value} {protocol.pattern} fields of {len(eyes)} eyes of "
        f"{len(patients)} patients, from {provenance.origin}",
        "Left out": "; ".join(f"{why}: {count}" for why, count in provenance.left_out.items()),
        "Models": "\n".join(
            f"{m.name} {m.version} ({m.evidence} evidence, checksum {m.checksum[:12]}): "
            f"out of fold for its training patients, in {m.out_of_fold_cases} cases"
            for m in provenance.models
        ),
        "Graders": "; ".join(f"{seat_title(seat)}: {seat.done} of {seat.total} items" for seat in held.seats),
        "Final grades": "; ".join(f"{basis}: {count}" for basis, count in bases.most_common()),
    }
    if held.seats:
        rule = "A majority decides, else the senior grader" if held.majority_decides else "The senior decides"
        facts["Disagreements"] = f"{rule}. A case without all its final grades is left out of the figures."
        facts["Masking"] = (
            f"Voronoi pictures {'with' if protocol.shows_values else 'without'} values, as right eyes, "
            f"in whole decibels from 0 to {CEILINGS_DB[protocol.decibels]}, in each grader's own order"
        )
    facts["Dates"] = f"Started {held.started_at:%Y-%m-%d %H:%M}, unmasked {held.unmasked_at:%Y-%m-%d %H:%M}"
    facts["Seed"] = str(provenance.seed)
    rows = [[Cell(name), Cell(text)] for name, text in facts.items() if text]
    return ResultTable("Method", ["Part", "How"], rows)
