"""What a kind of examination must say of itself: how it is stored, shown, moved, exported and erased."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, Generic, Literal, TypeVar

import sqlalchemy as sa

from vfdesk.library.records import Content, Filed, Json

Held = TypeVar("Held", bound=Content)

_SAME_AGE_YEARS = 1.0  # ages are often stated in whole years


class ExaminationKind(ABC, Generic[Held]):
    name: str  # in the library and in `vfdesk list`
    content_type: type[Held]
    stored_type: type[Filed]
    attribute: str  # the stored type's attribute that holds the content
    chart_attribute: str  # the attribute of a `Chart` that holds these examinations
    mark: Literal["●", "■", "▲", "◆", "▬", ""]  # on the timeline, if it is shown there
    legend: str  # for that mark
    # An image's pixels are in its original alone, so no erasure or export may cut that down. Equal pixels are
    # one image wherever it is filed, whereas equal values recur from visit to visit.
    is_image: bool
    feeds_estimates: bool  # and so it also affects the grading items that show an estimate
    is_perimetry = False  # it has points in right-eye form, an `age_years` and a `fingerprint`
    table_name = ""  # the research folder's table that takes `table_cells`

    def holds(self, content: Content) -> bool:
        return isinstance(content, self.content_type)

    @abstractmethod
    def to_json(self, content: Held) -> Json: ...

    @abstractmethod
    def from_json(self, stored: Json) -> Held: ...

    def annotations(self, row: sa.Row[Any]) -> Json:
        """Reads what was drawn on an image, as further attributes of the stored type. They hold no text."""
        return {}

    @abstractmethod
    def label(self, content: Held) -> str: ...

    @abstractmethod
    def deidentified(self, content: Held, aliases: dict[str, str]) -> Held:
        """Removes the free text. `aliases` keeps the names that the chart's withheld texts were given."""

    def table_cells(self, content: Held) -> Json:
        """Returns the values, under the column names by which an import reads them."""
        return {}

    def for_other_patient(self, content: Held, old_years: float | None, new_years: float | None) -> Held:
        """Adapts the content to another patient.

        The ages are those that the two charts give for the visit.
        """
        return content

    def for_other_eye(self, content: Held) -> Held:
        """Adapts the content to the other eye, or refuses if it cannot be of that eye."""
        return content

    def move_notes(self, before: Held, after: Held, changes_eye: bool) -> Iterator[str]:
        """Yields the sentences that the user should read before a move."""
        yield from ()


def ages_agree(one_years: float | None, other_years: float | None) -> bool:
    if one_years is None or other_years is None:
        return False
    return abs(one_years - other_years) <= _SAME_AGE_YEARS
