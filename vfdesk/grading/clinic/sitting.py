"""One grader at work: which item shows, and what each key does."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from vfdesk.exams.grading.masked import Answer, Assignment, Guess, Picture

Save = Callable[[int, Answer], None]  # by position; the answer is on disk when it returns


@dataclass(frozen=True, slots=True)
class SittingState:
    number: int  # in this grader's own order
    picture: Picture | None  # None when every item has its grade
    answer: Answer
    done: int
    total: int
    flagged: int
    can_undo: bool
    opinions: tuple[Answer, ...]  # the graders' answers to this item, for an adjudicator


class Sitting:
    """The state changes only after `save` has returned.

    A grader cannot page back through the items, since that would expose the repeats.
    """

    def __init__(self, assignment: Assignment, save: Save) -> None:
        self.assignment, self._save = assignment, save
        self._answers = {n: assignment.answers.get(n, Answer()) for n in sorted(assignment.pictures)}
        self._numbers = {position: number for number, position in enumerate(self._answers, start=1)}
        self._undone_to: list[tuple[int, int | None]] = [
            (position, None) for position, answer in self._answers.items() if answer.grade is not None
        ]
        self._position: int | None = None
        self.skip()

    def showing(self) -> SittingState:
        answers, at = self._answers.values(), self._position
        number, picture, answer = (
            (self._numbers[at], self.assignment.pictures[at], self._answers[at])
            if at
            else (0, None, Answer())
        )
        done, flagged = sum(a.grade is not None for a in answers), sum(a.flagged for a in answers)
        counts, opinions = (done, len(answers), flagged), self.assignment.opinions.get(at or 0, ())
        return SittingState(number, picture, answer, *counts, bool(self._undone_to), opinions)

    def grade(self, grade: int) -> SittingState:
        if (at := self._position) is not None:
            before = self._answers[at]
            self._record(at, replace(before, grade=grade))
            self._undone_to.append((at, before.grade))
        return self.skip()

    def undo(self) -> SittingState:
        """Takes back the last grade, and shows its item again."""
        if self._undone_to:
            at, grade = self._undone_to[-1]
            self._record(at, replace(self._answers[at], grade=grade))
            self._undone_to.pop()
            self._position = at
        return self.showing()

    def guess(self, guess: Guess) -> SittingState:
        """Records a guess. The same guess again withdraws it."""
        return self._amend(lambda answer: replace(answer, guess=None if answer.guess is guess else guess))

    def flag(self) -> SittingState:
        return self._amend(lambda answer: replace(answer, flagged=not answer.flagged))

    def comment(self, text: str) -> SittingState:
        return self._amend(lambda answer: replace(answer, comment=text.strip()))

    def skip(self) -> SittingState:
        self._position = self._next(lambda answer: answer.grade is None)
        return self.showing()

    def review(self) -> SittingState:
        self._position = self._next(lambda answer: answer.flagged) or self._position
        return self.showing()

    def _next(self, wanted: Callable[[Answer], bool]) -> int | None:
        found = [position for position, answer in self._answers.items() if wanted(answer)]
        return next((n for n in found if n > (self._position or 0)), found[0] if found else None)

    def _amend(self, change: Callable[[Answer], Answer]) -> SittingState:
        if self._position is not None:
            self._record(self._position, change(self._answers[self._position]))
        return self.showing()

    def _record(self, position: int, answer: Answer) -> None:
        self.assignment.protocol.check(answer)
        self._save(position, answer)
        self._answers[position] = answer
