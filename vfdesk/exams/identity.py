"""The eye, the person and the time that an examination belongs to."""

import datetime as dt
from dataclasses import dataclass
from enum import Enum

DAYS_PER_YEAR = 365.25


class Eye(Enum):
    RIGHT = "OD"
    LEFT = "OS"

    @property
    def other(self) -> "Eye":
        return Eye.LEFT if self is Eye.RIGHT else Eye.RIGHT

    @property
    def x_sign(self) -> int:
        """Turns a right-eye-form x into x as the patient sees it, and back."""
        return 1 if self is Eye.RIGHT else -1

    @property
    def label(self) -> str:
        return f"{self.value} ({self.name.lower()} eye)"


class Eyes(Enum):
    """Stands for the eye of a printout that is not of one eye."""

    BOTH = "OU"
    UNSTATED = "–"


Side = Eye | Eyes


def side_named(value: str) -> Side:
    return Eye(value) if value in ("OD", "OS") else Eyes(value)


def one_eye(side: Side | None) -> Eye | None:
    return side if isinstance(side, Eye) else None


class Sex(Enum):
    FEMALE = "F"
    MALE = "M"


@dataclass(frozen=True, slots=True)
class Issuer:
    """Who gave a patient their ID: a local name, a universal ID, or both (DICOM PS3.3, table 10-18)."""

    name: str = ""
    universal_id: str = ""
    id_type: str = ""  # of the universal ID, such as ISO for an object identifier

    @property
    def id_suffix(self) -> str:
        """What sets a chart's ID apart, where another issuer's patient has the ID itself."""
        return f"@{self.name or self.universal_id}"

    def __str__(self) -> str:
        return " ".join(filter(None, (self.name, self.universal_id)))


@dataclass(frozen=True, slots=True)
class Identity:
    """What is known of a person. Empty text and None mean not stated."""

    patient_id: str = ""
    family_name: str = ""
    given_name: str = ""
    birth_date: dt.date | None = None
    sex: Sex | None = None
    issuers: tuple[Issuer, ...] = ()  # a file has at most one; a chart has each whose ID this is known to be

    @property
    def issued_id(self) -> str:
        """The ID as other systems know it."""
        return self.patient_id.removesuffix(self.issuers[0].id_suffix) if self.issuers else self.patient_id

    @property
    def issued_by(self) -> str:
        return " and ".join(map(str, self.issuers))

    @property
    def name(self) -> str:
        return ", ".join(part for part in (self.family_name, self.given_name) if part)


@dataclass(frozen=True, slots=True)
class VisitTime:
    """A calendar date or, in research tables that have none, years since the eye's first visit."""

    date: dt.date | None = None
    years: float | None = None

    def __post_init__(self) -> None:
        if (self.date is None) == (self.years is None):
            raise ValueError("a visit has either a date or years")

    @property
    def axis_years(self) -> float:
        """A position in time. Subtract only two dates, or two times that are both in years."""
        if self.date is not None:
            return self.date.toordinal() / DAYS_PER_YEAR
        assert self.years is not None
        return self.years

    def __str__(self) -> str:
        return self.date.isoformat() if self.date else f"year {self.years:.2f}"
