"""What a clinician chooses and writes for a patient's report. Free of Qt."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from vfdesk.errors import RefusalError
from vfdesk.exams.grading.scales import VORONOI
from vfdesk.exams.identity import Eye
from vfdesk.library.records import Json
from vfdesk.paper.sizes import Paper
from vfdesk.phrases import phrase

OVERVIEW = "Overview"  # the section that is the first page
SCALE = VORONOI  # the scale of the signer's own grades
MAX_COMMENT_CHARACTERS = 20_000


@dataclass(frozen=True, slots=True)
class ReportChoices:
    sections: tuple[str, ...] | None = None  # None is all of them
    paper: Paper = Paper.A4
    letterhead: bool = True
    grades: Mapping[Eye, str] = field(default_factory=dict)
    comment: str = ""

    def __post_init__(self) -> None:
        if len(self.comment) > MAX_COMMENT_CHARACTERS:
            raise RefusalError(
                phrase("The comment is over {:,} characters long", MAX_COMMENT_CHARACTERS), "Shorten it"
            )
        for grade in self.grades.values():
            if grade not in SCALE.names:
                raise RefusalError(
                    phrase("There is no grade named {}", grade), phrase("Choose {}", ", ".join(SCALE.names))
                )

    def includes(self, section: str) -> bool:
        return self.sections is None or section in self.sections

    def to_json(self) -> Json:
        return {
            "sections": self.sections,
            "paper": self.paper.value,
            "letterhead": self.letterhead,
            "grades": {eye.value: grade for eye, grade in self.grades.items()},
            "comment": self.comment,
        }

    @classmethod
    def from_json(cls, stored: Json) -> Self:
        sections = None if stored["sections"] is None else tuple(stored["sections"])
        grades = {Eye(eye): grade for eye, grade in stored["grades"].items()}
        return cls(sections, Paper(stored["paper"]), stored["letterhead"], grades, stored["comment"])


def printable_text(text: str) -> str:
    """Removes the control characters of pasted text, which nothing prints and PostgreSQL cannot store."""
    lines = (
        "".join(" " if unicodedata.category(each) == "Cc" else each for each in line).rstrip()
        for line in text.splitlines()
    )
    return "\n".join(lines).strip()
