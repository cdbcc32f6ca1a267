"""The results of an unmasked round: how the models and the graders agree."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from vfdesk.exams.grading.adjudication import FinalGrade, counted_seats, judged_items, verdicts
from vfdesk.exams.grading.keys import MEASURED, RETEST, Item, Record
from vfdesk.exams.grading.masked import UNGRADABLE, Answer, Guess, Phase
from vfdesk.exams.grading.scales import A_WORSE, SAME
from vfdesk.grading.clinic.masking_check import MaskingCheck, check_masking
from vfdesk.grading.clinic.statistics import (
    Agreement,
    GroupAgreement,
    Sample,
    Statistic,
    accuracy_by_row,
    group_agreement,
)

Grades = Mapping[int, int]  # by item number
Cases = tuple[int, ...]  # their numbers
PAIRED_OUTCOMES = ("Same decision", "Estimate milder", "Estimate worse")


@dataclass(frozen=True, slots=True)
class ModelResult:
    name: str
    # Rows are the measured grade, columns the estimate's. A paired round has one row, of PAIRED_OUTCOMES.
    matrix: Sequence[Sequence[Cases]]
    agreement: Agreement | None  # None in a paired round
    accuracy: Statistic  # the same grade, or the same decision
    understates: Statistic
    overstates: Statistic
    baseline: Statistic  # the accuracy of always giving the commonest measured grade
    gain: Statistic | None  # in accuracy, over the first model


@dataclass(frozen=True, slots=True)
class GraderAgreement:
    """How two sets of grades agree, and the cases on which they differ."""

    agreement: Agreement
    differing: Cases


@dataclass(frozen=True, slots=True)
class GuessScore:
    """How well a grader told measured fields from estimated ones."""

    count: int
    right: Statistic  # the mean over the two kinds, so that chance is 0.5 however many models there are
    right_cases: Cases


@dataclass(frozen=True, slots=True)
class Results:
    record: Record
    verdicts: Mapping[int, FinalGrade]
    models: Mapping[str, Sequence[ModelResult]]  # by the final grades under "", and by each grader's own
    # Likewise, the retest and then the models, on the cases that have one. Empty without a control arm.
    control: Mapping[str, Sequence[ModelResult]]
    between: Mapping[tuple[str, str], GraderAgreement]  # of the graders who count
    within: Mapping[str, GraderAgreement]
    guessing: Mapping[str, GuessScore]
    masking: Sequence[MaskingCheck]  # for each model
    group: GroupAgreement

    def graders(self, grader: str = "") -> list[str]:
        """Whose grades score the models."""
        return [grader] if grader else [seat.name for seat in counted_seats(self.record)]


def round_results(record: Record) -> Results:
    final = verdicts(record)
    answers = {seat.name: given for seat, given in record.answers.items() if seat.phase is Phase.GRADING}
    own = {
        name: {n: a.grade for n, a in given.items() if a.grade is not None and a.grade != UNGRADABLE}
        for name, given in answers.items()
    }
    by_whom = {"": {n: verdict.grade for n, verdict in final.items() if verdict.grade is not None}} | own
    items = [item for item in record.items if not item.is_repeat]
    judged = {item.number: item for item in judged_items(record)}
    counted = {s.name: {n: own[s.name][n] for n in judged if n in own[s.name]} for s in counted_seats(record)}
    models = dict(enumerate(model_names(record), start=1))
    arm = {RETEST: "Retest"} | models if any(RETEST in item.sources for item in record.controls) else {}
    alike = [(item, item) for item in judged.values()]
    return Results(
        record,
        final,
        {name: _models(record, grades, models) for name, grades in by_whom.items()},
        {name: _models(record, grades, arm) if arm else [] for name, grades in by_whom.items()},
        {(a, b): _concord(record, alike, own[a], own[b]) for a, b in combinations(counted, 2)},
        {name: _concord(record, _repeats(record), grades, grades) for name, grades in own.items()},
        {name: _guessing(items, given) for name, given in answers.items()},
        check_masking(record),
        group_agreement(
            {name: grades for name, grades in counted.items() if grades},
            len(record.round.protocol.scale.grades),
            lambda numbers: _sample([judged[number] for number in numbers]),
        ),
    )


def _sample(items: Sequence[Item]) -> Sample:
    return Sample([item.case.patient_id for item in items])


def _cases(items: Sequence[Item], chosen: Sequence[bool]) -> Cases:
    return tuple(sorted({item.case.number for item, keep in zip(items, chosen, strict=True) if keep}))


def _agreement(record: Record, sample: Sample, first: Sequence[int], second: Sequence[int]) -> Agreement:
    scale = record.round.protocol.scale
    size = len(scale.grades)
    return sample.agreement(first, second, size, range(size) if scale.ordered else None)


def _repeats(record: Record) -> list[tuple[Item, Item]]:
    firsts = {(item.case.number, item.sources): item for item in judged_items(record)}
    return [(firsts[item.case.number, item.sources], item) for item in record.shown if item.is_repeat]


def _concord(
    record: Record, pairs: Sequence[tuple[Item, Item]], one: Grades, other: Grades
) -> GraderAgreement:
    pairs = [(a, b) for a, b in pairs if a.number in one and b.number in other]
    first, second = [one[a.number] for a, _ in pairs], [other[b.number] for _, b in pairs]
    items = [item for item, _ in pairs]
    differing = _cases(items, np.not_equal(first, second).tolist())
    return GraderAgreement(_agreement(record, _sample(items), first, second), differing)


def _guessing(items: Sequence[Item], answers: Mapping[int, Answer]) -> GuessScore:
    guessed = [item for item in items if answers.get(item.number, Answer()).guess]
    guessed = [item for item in guessed if len(item.sources) == 1 or MEASURED in item.sources]
    truths = [int(item.sources[0] != MEASURED) for item in guessed]
    guesses = [int(answers[item.number].guess is Guess.ESTIMATED) for item in guessed]
    sample = _sample(guessed)
    # A mean of two shares is as precise as one share of this many items: all of them, if the kinds are even.
    count = 4 * truths.count(0) * truths.count(1) / max(len(truths), 1)
    right = sample.share_of(accuracy_by_row(sample.confusion(truths, guesses, 2)).mean(axis=-1), count)
    return GuessScore(len(guessed), right, _cases(guessed, np.equal(truths, guesses).tolist()))


def _models(record: Record, grades: Grades, names: Mapping[int, str]) -> list[ModelResult]:
    """Scores each of the named sources on the same cases: those in which all these fields have a grade."""
    scale, paired = record.round.protocol.scale, record.round.protocol.is_paired
    size = len(scale.grades)
    graded = {
        (item.case.number, max(item.sources, key=abs)): item
        for item in judged_items(record)
        if item.number in grades and (MEASURED in item.sources or not paired)
    }
    sources = [*names] if paired else [MEASURED, *names]
    cases = sorted({case for case, _ in graded if all((case, source) in graded for source in sources)})
    sample, results = _sample([graded[case, 1] for case in cases]), list[ModelResult]()
    measured = [0 if paired else grades[graded[case, MEASURED].number] for case in cases]
    commonest = max(Counter(measured).items(), key=lambda entry: entry[1], default=(0, 0))[0]
    first_right = None
    for source, name in names.items():
        own = [graded[case, source] for case in cases]
        found = [_outcome(item, grades[item.number]) if paired else grades[item.number] for item in own]
        right = np.equal(measured, found) * 1.0
        milder = np.equal(found, 1) if paired else np.less(found, measured)
        worse = np.equal(found, 2) if paired else np.greater(found, measured)
        cells = np.array(measured) * size + np.array(found)
        matrix = [
            [_cases(own, (cells == row * size + column).tolist()) for column in range(size)]
            for row in range(1 if paired else size)
        ]
        understates, overstates = (
            sample.share(f) if paired or scale.ordered else Statistic() for f in (milder, worse)
        )
        results.append(
            ModelResult(
                name,
                matrix,
                None if paired else _agreement(record, sample, measured, found),
                sample.share(right),
                understates,
                overstates,
                Statistic() if paired else sample.share(np.equal(measured, commonest)),
                None if first_right is None else sample.figure(sample.means(right - first_right)),
            )
        )
        first_right = right if first_right is None else first_right
    return results


def _outcome(pair: Item, grade: int) -> int:
    """The index in `PAIRED_OUTCOMES` that this grade of a pair stands for."""
    return 0 if grade == SAME else 1 if pair.sources[0 if grade == A_WORSE else 1] == MEASURED else 2


def model_names(record: Record) -> list[str]:
    """Two models of one name are told apart by their place in the round."""
    names = [f"{model.name} {model.version}" for model in record.provenance.models]
    return [name if names.count(name) == 1 else f"{name} ({n})" for n, name in enumerate(names, start=1)]
