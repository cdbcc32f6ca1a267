"""Merging two charts of one person, after a look at where they disagree; and undoing it."""

from collections.abc import Iterator
from dataclasses import dataclass

from vfdesk.clinic.importing.review import check_visit
from vfdesk.clinic.visits import recorded_age
from vfdesk.errors import RefusalError
from vfdesk.exams.history import CHART_LABELS
from vfdesk.exams.identity import Eye, Identity
from vfdesk.exams.identity_match import differences, merged
from vfdesk.library.conflicts import ConflictError
from vfdesk.library.kinds.kind import ages_agree
from vfdesk.library.library import Library
from vfdesk.library.merging import merge_charts, undo_merge
from vfdesk.library.records import Chart, Patient
from vfdesk.library.roles import Role
from vfdesk.safekeeping.clinic.checking import CheckOutcome, counted


@dataclass(frozen=True, slots=True)
class MergePlan:
    old: Patient  # the chart that goes
    kept: Patient
    conflicts: tuple[str, ...]  # signs that they are two people, or that their visits do not fit together
    consequences: tuple[str, ...]


def plan_merge(library: Library, old_id: str, kept_id: str) -> MergePlan:
    """Works out what a merge would do and where the charts disagree, and changes nothing."""
    library.database.require(Role.ADMINISTRATOR)
    old, kept = (library.chart(library.patients.with_id(each).key) for each in (old_id, kept_id))
    if old.patient.key == kept.patient.key:
        raise RefusalError("That is one and the same chart", "Give the ID of the person's other chart")
    if old.patient.demonstration or kept.patient.demonstration:
        raise RefusalError("A demonstration patient is nobody's chart", "Choose two real patients")
    if old.patient.simulated != kept.patient.simulated:
        raise RefusalError("One of these patients is simulated, and the other is real", "Check the IDs")
    identity = merged(kept.patient.identity, old.patient.identity)
    for exam in (*old.filed, *kept.filed):
        check_visit(None, identity, exam.when)
    return MergePlan(
        old.patient, kept.patient, tuple(_conflicts(old, kept)), tuple(_consequences(library, old, kept))
    )


def merge(library: Library, plan: MergePlan) -> CheckOutcome:
    """Refuses if the charts are no longer as the plan showed them."""
    old_id, kept_id = plan.old.identity.patient_id, plan.kept.identity.patient_id
    with library.as_one_change():
        if plan_merge(library, old_id, kept_id) != plan:
            raise ConflictError("Someone has just changed one of these charts", "Look at both again")
        merge_charts(library.database, plan.old.key, plan.kept.key)
    return CheckOutcome(f"Merged chart {old_id} into {kept_id}.", notes=plan.consequences)


def unmerge(library: Library, former_id: str) -> CheckOutcome:
    library.database.require(Role.ADMINISTRATOR)
    parted = undo_merge(library.database, former_id)
    kept_id = parted.kept.identity.patient_id
    return CheckOutcome(
        f"{former_id} is a chart of its own again, apart from {kept_id}.",
        [
            f"Filed since the merge, and still under {kept_id}: {each}. If it is {former_id}'s, move it."
            for each in parted.filed_since
        ],
        [f"Histories, treatments and reports that were added since the merge stay under {kept_id}."],
    )


def _conflicts(old: Chart, kept: Chart) -> Iterator[str]:
    both = old.patient.identity, kept.patient.identity
    for item in differences(*both):
        first, second = (f"{_stated(each, item)} in {each.patient_id}" for each in both)
        yield f"The {item} differs: {first}, {second}."
    if not all(each.birth_date for each in both):
        for exam in (*old.examinations, *kept.examinations):
            ages = [recorded_age(chart, exam.eye, exam.when) for chart in (old, kept)]
            if exam.when.date and None not in ages and not ages_agree(*ages):
                first, second = (
                    f"{age:g} in {each.patient_id}" for age, each in zip(ages, both, strict=True)
                )
                yield f"The age on {exam.when} differs: {first}, {second}."
                break
    for eye in Eye:
        if all(any(when.date is None for when in chart.visits(eye)) for chart in (old, kept)):
            yield (
                f"Both charts count {eye.value}'s visits in years, without dates. "
                "Unless they count from the same day, the merged series will be wrong."
            )


def _stated(identity: Identity, item: str) -> object:
    sex = identity.sex and identity.sex.name.lower()
    stated = {"name": identity.name, "birth date": identity.birth_date, "sex": sex}
    return (stated | {"issuer": identity.issued_by})[item]


def _consequences(library: Library, old: Chart, kept: Chart) -> Iterator[str]:
    old_id, kept_id = old.patient.identity.patient_id, kept.patient.identity.patient_id
    yield (
        f"All of {old_id}'s records, with {counted(len(old.filed), 'examination')}, go to {kept_id}, "
        f"whose name, birth date and sex stand. Later files of {old_id} go there too."
    )
    own, held = (
        {(each.fingerprint, each.eye, each.when) for each in library.examinations.filings(chart.patient.key)}
        for chart in (old, kept)
    )
    if own & held:
        yield f"Both hold {counted(len(own & held), 'examination')}: the second copy goes to Removed items."
    for (eye, when), history in old.histories.items():
        standing = kept.histories[eye, when].chart_items() if (eye, when) in kept.histories else {}
        for item, answer in history.chart_items().items():
            if standing.get(item, answer) != answer:
                yield f"{CHART_LABELS[item]}, {eye.value}, {when}: {standing[item]} stands, and not {answer}."
    for series in sorted(
        old.baselines.keys() | kept.baselines.keys(), key=lambda s: (s.eye.value, s.grid.name)
    ):
        whose = kept_id if series in kept.baselines else old_id
        yield f"The {series.grid.name} series of {series.eye.value} starts at {whose}'s baseline."
    if library.signed_reports.of(old.patient.key):
        yield f"{old_id}'s signed reports are listed after {kept_id}'s. They print their old ID and number."
