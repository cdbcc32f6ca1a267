"""The scales that fields are graded on."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

from vfdesk.errors import RefusalError
from vfdesk.phrases import phrase

MAX_GRADES = 9  # one digit key each
MAX_GRADERS = 20
MAX_NAME_LENGTH = 60
MAX_TEXT_LENGTH = 600

OUR_DEFINITIONS = "vfdesk's own definitions, not those of a publication"
CENTRE_DEFINITIONS = "this centre's definitions"


class ScaleKind(StrEnum):
    VORONOI = "voronoi"
    HPA = "hpa"
    PAIRED = "paired"
    OWN = "own"


@dataclass(frozen=True, slots=True)
class Grade:
    name: str
    definition: str = ""
    sketches: tuple[str, ...] = ()  # names in `sketches.SKETCHES`
    example_db: tuple[int, ...] = ()  # the centre's own example, masked; it replaces the sketches


@dataclass(frozen=True, slots=True)
class GradingScale:
    """A grade is stored as its index in `grades`. On an ordered scale the mildest comes first."""

    kind: ScaleKind
    name: str
    origin: str  # whose definitions these are
    question: str
    grades: tuple[Grade, ...]
    ordered: bool = True

    def __post_init__(self) -> None:
        if not 2 <= len(self.grades) <= MAX_GRADES:
            raise RefusalError(
                phrase("A scale has 2 to {} grades, not {}", MAX_GRADES, len(self.grades)), "Change it"
            )
        check_names("scale", [self.name])
        check_names("grade", self.names)
        texts = (self.origin, self.question, *(grade.definition for grade in self.grades))
        if max(map(len, texts)) > MAX_TEXT_LENGTH:
            raise RefusalError(
                phrase("A definition is over {} characters long", MAX_TEXT_LENGTH), "Shorten it"
            )

    @property
    def names(self) -> list[str]:
        return [grade.name for grade in self.grades]

    def to_json(self) -> dict[str, Any]:
        grades = [
            {"name": g.name, "definition": g.definition, "sketches": g.sketches, "example_db": g.example_db}
            for g in self.grades
        ]
        texts = {"name": self.name, "origin": self.origin, "question": self.question}
        return {"kind": self.kind.value, **texts, "grades": grades, "ordered": self.ordered}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        grades = tuple(
            Grade(g["name"], g["definition"], tuple(g["sketches"]), tuple(g["example_db"]))
            for g in stored["grades"]
        )
        texts = (stored["name"], stored["origin"], stored["question"])
        return cls(ScaleKind(stored["kind"]), *texts, grades, stored["ordered"])


def check_names(of_what: str, names: list[str]) -> None:
    if not all(0 < len(name.strip()) <= MAX_NAME_LENGTH and name.isprintable() for name in names):
        raise RefusalError(
            phrase("A {} needs a name of 1 to {} characters, on one line", of_what, MAX_NAME_LENGTH),
            "Give it one",
        )
    if len({name.strip().casefold() for name in names}) < len(names):
        raise RefusalError(phrase("Two {}s have the same name", of_what), "Give each its own")


SEVERITY_QUESTION = "How severe is the loss in this field?"

VORONOI = GradingScale(
    ScaleKind.VORONOI,
    "Five Voronoi grades",
    OUR_DEFINITIONS,
    SEVERITY_QUESTION,
    (
        Grade("Clear", "Evenly light. No two darker cells touch, except at the very edge.", ("clear",)),
        Grade(
            "Mild",
            "One darker patch, such as a nasal step, that covers under a quarter of the field; "
            "or a slight dimming of the whole.",
            ("nasal step",),
        ),
        Grade(
            "Moderate",
            "A dark arc or wedge in one hemifield, or patches in both, over a quarter to half of it.",
            ("arcuate",),
        ),
        Grade(
            "Advanced",
            "Dark areas in both hemifields, or one dark hemifield, over half to three quarters of the field.",
            ("double arcuate",),
        ),
        Grade(
            "Severe", "Dark over three quarters of the field or more. At most an island is left.", ("island",)
        ),
    ),
)

HPA = GradingScale(
    ScaleKind.HPA,
    "Hodapp-Parrish-Anderson by mean loss",
    "computed from the mean loss alone, and not by the full rule",
    SEVERITY_QUESTION,
    (
        Grade("Mild", "A mean loss of under 6 dB.", ("nasal step",)),
        Grade("Moderate", "A mean loss of 6 to under 12 dB.", ("arcuate",)),
        Grade("Severe", "A mean loss of 12 dB or more.", ("double arcuate",)),
    ),
)

PAIRED = GradingScale(
    ScaleKind.PAIRED,
    "Paired judgement",
    OUR_DEFINITIONS,
    "Would fields A and B lead to the same decision?",
    (
        Grade("Same decision", "You would manage the eye alike on either field.", ("arcuate", "arcuate")),
        Grade("A is worse", "A would lead to more treatment or a closer watch.", ("arcuate", "nasal step")),
        Grade("B is worse", "B would lead to more treatment or a closer watch.", ("nasal step", "arcuate")),
    ),
    ordered=False,
)
SAME, A_WORSE, B_WORSE = range(3)

BUILT_IN = {scale.kind: scale for scale in (VORONOI, HPA, PAIRED)}
