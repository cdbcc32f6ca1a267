"""One patient's final grades."""

import datetime as dt
from dataclasses import dataclass

from vfdesk.exams.grading.adjudication import verdicts
from vfdesk.exams.grading.keys import CERTIFICATION, MEASURED, RETEST, Item, Record
from vfdesk.exams.grading.masked import UNGRADABLE
from vfdesk.exams.grading.scales import A_WORSE, SAME
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.library.library import Library


@dataclass(frozen=True, slots=True)
class PatientGrade:
    round_name: str
    unmasked_at: dt.datetime
    scale: str  # its name, and whose definitions it has
    eye: Eye
    when: VisitTime | None
    subject: str  # what was graded, in words
    is_measured: bool  # False if an estimate had any part in it
    grade: str
    basis: str


def patient_grades(library: Library, patient_key: int) -> list[PatientGrade]:
    """Lists the final grades of unmasked rounds, oldest round first. Items without one are left out."""
    grades = []
    for record in library.rounds.records_with(patient_key):
        held, final = record.round, verdicts(record)
        assert held.unmasked_at is not None
        scale = f"{held.protocol.scale.name} ({held.protocol.scale.origin})"
        own = [i for i in record.items if i.case.patient_key == patient_key and not i.is_repeat]
        for item in sorted(own, key=lambda item: (item.case.number, sorted(item.sources))):
            verdict = final[item.number]
            if verdict.grade is not None and (MEASURED in item.sources or not held.protocol.is_paired):
                what = (subject_of(record, item), item.sources == (MEASURED,))
                found = (grade_in_words(record, item, verdict.grade), verdict.basis.value)
                grades.append(
                    PatientGrade(
                        held.name, held.unmasked_at, scale, item.case.eye, item.case.when, *what, *found
                    )
                )
    return grades


def source_in_words(record: Record, source: int) -> str:
    if source <= MEASURED:
        return {MEASURED: "measured field", RETEST: "retest", CERTIFICATION: "certification field"}[source]
    model = record.provenance.models[source - 1]
    return f"estimate by {model.name} {model.version}"


def subject_of(record: Record, item: Item) -> str:
    return " against ".join(source_in_words(record, source) for source in sorted(item.sources, key=abs))


def grade_in_words(record: Record, item: Item, grade: int) -> str:
    """Names the worse of a pair by its source, since A and B mean nothing outside the sitting."""
    if grade == UNGRADABLE:
        return "Ungradable"
    if not record.round.protocol.is_paired or grade == SAME:
        return record.round.protocol.scale.names[grade]
    return f"Worse: {source_in_words(record, item.sources[0 if grade == A_WORSE else 1])}"
