"""The agreement of graders in a table, with one of them as the reference."""

from dataclasses import dataclass
from functools import partial

from vfdesk.errors import RefusalError
from vfdesk.formats.grade_table import GradeTable, name_key
from vfdesk.grading.clinic.statistics import Agreement, GroupAgreement, Sample, group_agreement
from vfdesk.phrases import phrase

MAX_RESAMPLED_PATIENTS = 10_000


@dataclass(frozen=True, slots=True)
class TableAgreement:
    reference: str
    graders: dict[str, Agreement]  # each other grader, on the items that both graded
    unmatched: dict[str, int]  # how many items only that grader, or only the reference, has graded
    group: GroupAgreement


def table_agreement(table: GradeTable, reference: str) -> TableAgreement:
    named = next((name for name in table.grades if name_key(name) == name_key(reference)), None)
    if named is None:
        graders = ", ".join(list(table.grades)[:12]) or "it has none"
        raise RefusalError(
            phrase("The table has no grades by {}", reference),
            phrase("Name one of its graders ({})", graders),
        )
    if len(table.grades) < 2:
        raise RefusalError(phrase("All the grades are by {}", named), "Add those of another grader")
    standard, graders_agreement = table.grades[named], {}
    for grader, own in table.grades.items():
        if grader != named:
            items = [item for item in standard if item in own]
            first, second = [standard[item] for item in items], [own[item] for item in items]
            sample = _sample(table, items)
            graders_agreement[grader] = sample.agreement(first, second, len(table.names), table.levels)
    group = group_agreement(table.grades, len(table.names), partial(_sample, table))
    unmatched = {grader: len(own.keys() ^ standard.keys()) for grader, own in table.grades.items()}
    return TableAgreement(named, graders_agreement, unmatched, group)


def _sample(table: GradeTable, items: list[str]) -> Sample:
    patients = [table.patients.get(item, "") for item in items]
    return Sample(patients if all(patients) and len(set(patients)) <= MAX_RESAMPLED_PATIENTS else None)
