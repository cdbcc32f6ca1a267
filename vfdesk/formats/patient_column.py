"""Which of a table's columns holds the patient's ID. A wrong choice puts two people in one chart."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from vfdesk.errors import RefusalError
from vfdesk.formats.headers import (
    CASE_HEADINGS,
    IGNORED,
    ColumnMeanings,
    is_patient_heading,
    layout_of,
    normalised,
)
from vfdesk.formats.sheets import Cells
from vfdesk.formats.values import quoted
from vfdesk.phrases import phrase

_NUMBERS_SOMETHING = re.compile(r"(.*_)?(id|no|nr|num|number|nummer|identifier)")
_NOT_A_PERSON = re.compile(
    r"eye|test|visit|exam|row|line|scan|image|photo|device|serial|field|site|phone|fax"
)
_NAME = re.compile(r"[^\d,\s]+(?:(?:,\s*|\s+)[^\d,\s]+)+")


@dataclass(frozen=True, slots=True)
class IdQuestion:
    layout: str  # the answer holds for every table with these headings
    headings: tuple[str, ...]

    def refusal(self) -> RefusalError:
        cause = (
            f"It is unclear which column holds the patient's ID: {' or '.join(map(quoted, self.headings))}"
        )
        if len(self.headings) == 1:
            cause = f"The column {quoted(self.headings[0])} seems to number the rows, not the patients"
        return RefusalError(
            cause,
            phrase(
                'Say which is the ID, as with --column "{}=id", or under Columns in the import window',
                self.headings[-1],
            ),
        )


@dataclass(frozen=True, slots=True)
class PatientColumn:
    """The choice of the patient's ID column. The numbers are positions in the header."""

    possible: tuple[int, ...] = ()
    chosen: int | None = None
    name: int | None = None  # a column such as Patient, which turned out to hold names
    question: IdQuestion | None = None  # also once it is answered


def patient_column(
    header: Cells, rows: Sequence[Cells], names: Sequence[str], meanings: ColumnMeanings, *, lists_cases: bool
) -> PatientColumn:
    """Chooses the ID column.

    In a table that `lists_cases`, such as photographs, `id` names the case if another column names the
    patient.
    """
    headings = [normalised(cell) for cell in header]
    headings = [each if meanings.said.get(each, "id") in ("id", IGNORED) else "" for each in headings]

    def filled(positions: Sequence[int]) -> dict[int, list[str]]:
        columns = {i: [cells[i].strip() for cells in rows] for i in positions}
        return {i: cells for i, cells in columns.items() if any(cells)}

    weak = filled([i for i, heading in enumerate(headings) if heading in CASE_HEADINGS])
    strong = filled(
        [
            i
            for i, heading in enumerate(headings)
            if heading not in CASE_HEADINGS
            and (is_patient_heading(heading) or meanings.said.get(heading) == "id")
        ]
    )
    name = next((i for i, cells in strong.items() if headings[i] == "patient" and _are_names(cells)), None)
    if name is not None and len(weak) + len(strong) > 1:
        del strong[name]
    else:
        name = None
    counters = [i for i, cells in weak.items() if _counts_rows(cells)]
    left = strong | {i: cells for i, cells in weak.items() if not (strong and (lists_cases or i in counters))}
    doubtful = filled(
        [i for i, heading in enumerate(headings) if _may_be_id(heading) and i not in weak | strong]
    )
    possible = tuple(sorted(weak | strong | doubtful))
    if not left:
        return PatientColumn(possible)
    first = next(iter(left))
    is_clear = all(cells == left[first] for cells in left.values())
    if first in counters:
        people = [
            i for i, each in enumerate(names) if each in ("name", "family_name", "given_name", "birth_date")
        ]
        people += [] if name is None else [name]
        is_clear = is_clear and not doubtful and not _repeats_someone(filled(people))
        left |= doubtful
    question = IdQuestion(layout_of(header), tuple(header[i].strip() for i in sorted(left)))
    answered = [i for i in possible if headings[i] in meanings.chosen_ids] or [
        i for i in possible if headings[i] == meanings.id_by_layout.get(question.layout)
    ]
    if len(answered) == 1:
        return PatientColumn(possible, answered[0], name, question)
    return PatientColumn(possible, first, name) if is_clear else PatientColumn(possible, None, name, question)


def _may_be_id(heading: str) -> bool:
    return (
        bool(_NUMBERS_SOMETHING.fullmatch(heading)) and "_" in heading and not _NOT_A_PERSON.search(heading)
    )


def _are_names(cells: Sequence[str]) -> bool:
    return all(_NAME.fullmatch(cell[:200]) for cell in set(cells) if cell)


def _counts_rows(cells: Sequence[str]) -> bool:
    """Whether the cells number the rows, in any order. One or two rows count only if they start at 0 or 1."""
    if not all(re.fullmatch(r"0|[1-9][0-9]{0,6}", cell) for cell in cells):
        return False
    numbers = set(map(int, cells))
    is_unbroken = len(numbers) == len(cells) == max(numbers) - min(numbers) + 1
    return is_unbroken and (min(numbers) <= 1 or len(cells) > 2)


def _repeats_someone(columns: Mapping[int, list[str]]) -> bool:
    """Whether a person occurs twice, by name. A birth date alone is often shared, or rounded to the year."""
    people = [
        each for each in zip(*columns.values(), strict=True) if re.search(r"[^\W\d]{4}|,", "".join(each))
    ]
    return len(set(people)) < len(people)
