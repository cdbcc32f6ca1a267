"""Turns cases into items, and orders them for each grader. The same cases and seed give the same round."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import combinations

import numpy as np

from vfdesk.exams.grading.keys import CERTIFICATION, RETEST, Case, Item
from vfdesk.exams.grading.masked import MaskedField

MAX_RETEST_MONTHS = 24
_SPACING = 5  # the items between two of one eye, where the round is large enough


class Visits(StrEnum):
    """Which of an eye's visits a round takes."""

    ALL = "all"
    FIRST = "first"
    LATEST = "latest"


@dataclass(frozen=True, slots=True)
class CaseFields:
    case: Case
    fields: tuple[MaskedField, ...]  # by source
    computed_grades: tuple[int, ...] = ()
    true_fields: tuple[MaskedField, ...] = ()  # where `fields` have been given the same look
    has_retest: bool = False  # it is then the last of each tuple, where `RETEST` finds it
    lenders: Mapping[int, str] = field(default_factory=dict)  # by source: the patient whose noise it has


def generator(seed: int, purpose: str) -> np.random.Generator:
    """A random stream for one purpose. It reveals nothing of the other streams or of the seed."""
    return np.random.default_rng(int.from_bytes(hashlib.sha256(f"{seed} {purpose}".encode()).digest()))


def make_items(
    cases: Sequence[CaseFields],
    paired: bool,
    repeat_share: float,
    seed: int,
    certification: Sequence[CaseFields] = (),
) -> list[Item]:
    """Estimates are also paired with each other, or the field that recurs would be the measured one."""
    random = generator(seed, "items")
    items = [replace(_item(case, (0,)), sources=(CERTIFICATION,)) for case in certification]
    kinds = [*range(len(cases[0].fields) - cases[0].has_retest)] + [RETEST] * any(c.has_retest for c in cases)
    for sources in combinations(kinds, 2 if paired else 1):
        having = [case for case in cases if case.has_retest or RETEST not in sources]
        # Each source is first in half of its pairs, and repeats as often as any other.
        swapped = (random.permutation(len(having)) + random.integers(2)) % 2
        shown = [
            _item(case, sources[:: -1 if swap else 1]) for case, swap in zip(having, swapped, strict=True)
        ]
        repeats = max(round(repeat_share * len(shown)), int(repeat_share > 0))
        items += shown + [replace(shown[i], is_repeat=True) for i in random.permutation(len(shown))[:repeats]]
    return [replace(items[i], number=n) for n, i in enumerate(random.permutation(len(items)), start=1)]


def _item(case: CaseFields, sources: tuple[int, ...]) -> Item:
    computed = case.computed_grades[sources[0]] if case.computed_grades else None
    shown, true = (tuple(each[s] for s in sources if each) for each in (case.fields, case.true_fields))
    return Item(0, shown, case.case, sources, False, computed, true)


def shuffled(items: Sequence[Item], seed: int, grader: str) -> list[int]:
    """One grader's order of item numbers. It keeps an eye's items apart, without regard to their kind."""
    waiting = [items[i] for i in generator(seed, f"order {grader}").permutation(len(items))]
    eyes = {item.number: (item.case.patient_id, item.case.eye) for item in items}
    spacing = min(_SPACING, len(set(eyes.values())) // 3)
    last_shown: dict[object, int] = defaultdict(lambda: -spacing - 1)
    order: list[int] = []
    while waiting:
        rested = (i for i, item in enumerate(waiting) if len(order) - last_shown[eyes[item.number]] > spacing)
        number = waiting.pop(next(rested, 0)).number
        last_shown[eyes[number]] = len(order)
        order.append(number)
    return order
