"""What a kind of examination must say of itself: how it is stored, shown, moved, exported and erased."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, Generic, Literal, TypeVar

import sqlalchemy as sa

from vfdesk.library.records import Content, Examination, Json

Held = TypeVar("Held", bound=Content)

_SAME_AGE_YEARS = 1.0  # ages are often stated in whole years


class ExaminationKind(ABC, Generic[Held]):
    name: str  # in the library and in `vfdesk list`
    content_type: type[Held]
    stored_type: type[Examination]
    attribute: str  # of the stored type, which holds the content
    chart_attribute: str  # of a chart, which holds the examinations
    mark: Literal["●", "■", "▲", "◆", "▬"]  # on the timeline
    legend: str  # for that mark
    # An image's pixels are in its original alone, so no erasure or export may cut that down. Equal pixels are
    # one image wherever it is filed, whereas equal values recur from visit to visit.
    is_image: bool
    feeds_estimates: bool  # and so the grading items that show one
    is_perimetry = False  # it has points in right-eye form, an `age_years` and a `fingerprint`
    table_name = ""  # of the research folder's table that takes `table_cells`

    def holds(self, content: Content) -> bool:
        return isinstance(content, self.content_type)

    @abstractmethod
    def to_json(self, content: Held) -> Json: ...

    @abstractmethod
    def from_json(self, stored: Json) -> Held: ...

    def annotations(self, row: sa.Row[Any]) -> Json:
        """The stored type's further attributes: what was drawn on an image. They hold no text."""
        return {}

    @abstractmethod
    def label(self, content: Held) -> str: ...

    @abstractmethod
    def deidentified(self, content: Held, aliases: dict[str, str]) -> Held:
        """Without free text. `aliases` keeps the names that the chart's withheld texts were given."""

    def table_cells(self, content: Held) -> Json:
        """Its values, under the columns by which an import reads them."""
        return {}

    def for_other_patient(self, content: Held, old_years: float | None, new_years: float | None) -> Held:
        """The ages are those that the two charts give for the visit."""
        return content

    def for_other_eye(self, content: Held) -> Held:
        """Refuses if it cannot be of the other eye."""
        return content

    def move_notes(self, before: Held, after: Held, changes_eye: bool) -> Iterator[str]:
        """Sentences to read before a move."""
        yield from ()


def ages_agree(one_years: float | None, other_years: float | None) -> bool:
    if one_years is None or other_years is None:
        return False
    return abs(one_years - other_years) <= _SAME_AGE_YEARS
