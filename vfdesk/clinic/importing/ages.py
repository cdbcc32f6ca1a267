"""Notices ages that cannot be one person's, which reveal two people under one ID without a birth date."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye, Identity, VisitTime
from vfdesk.exams.screening import ScreeningTest
from vfdesk.library.library import Library
from vfdesk.library.records import Patient
from vfdesk.library.stated_ages import stated_ages

_SLACK_YEARS = 2  # each of two ages may be rounded either way
_SLACK_FROM_BIRTH_YEARS = 5  # a table may give the age at the first visit, or on the day of its export
_SLACK_BETWEEN_EYES_YEARS = 25  # each eye counts its years from its own first visit


class _Age(NamedTuple):
    years: float
    eye: Eye
    when: VisitTime


class KnownAges:
    """The ages stated in the library, and in the records that are about to be imported."""

    def __init__(self, library: Library, patients: Iterable[Patient]) -> None:
        ids = {patient.key: patient.identity.patient_id for patient in patients}
        self._ages: dict[str, dict[_Age, None]] = defaultdict(dict)
        for key, eye, when, age_years in stated_ages(library.database, ids):
            self._ages[ids[key]][_Age(age_years, eye, when)] = None

    def add(self, patient_id: str, content: object, eye: Eye | None, when: VisitTime | None) -> None:
        if age := _age_in(content, eye, when):
            self._ages[patient_id][age] = None

    def conflict(self, identity: Identity, content: object, eye: Eye | None, when: VisitTime | None) -> str:
        """Says how the record's age conflicts with the known ones; empty if it does not.

        `identity` is what would be known of the patient once this record is filed.
        """
        age, born = _age_in(content, eye, when), identity.birth_date
        earlier = self._ages.get(identity.patient_id, {})
        if age is None or not identity.patient_id:
            if born and (dated := [each for each in earlier if each.when.date]):
                birth = _Age(0, dated[0].eye, VisitTime(born))
                if all(_gap_years(each, birth) > _SLACK_FROM_BIRTH_YEARS for each in dated):
                    return f"ID {identity.patient_id} was {_said(dated[0])}, but is said to be born {born}."
            return ""
        known = [each for each in earlier if (each.when.date is None) == (age.when.date is None)]
        if any(_agree(age, each) for each in known):
            return ""
        if known:
            was = _said(known[0])
        elif born and age.when.date:
            if _gap_years(age, _Age(0, age.eye, VisitTime(born))) <= _SLACK_FROM_BIRTH_YEARS:
                return ""
            was = f"born {born}"
        else:
            return ""
        return f"ID {identity.patient_id} was {was}, but this file says {_said(age)}: a different age."


def _age_in(content: object, eye: Eye | None, when: VisitTime | None) -> _Age | None:
    years = content.age_years if isinstance(content, FieldTest | ScreeningTest | History) else None
    return _Age(years, eye, when) if years is not None and eye and when else None


def _agree(one: _Age, other: _Age) -> bool:
    """Equal ages always agree, because many tables repeat the age of the first visit in every row."""
    is_one_axis = one.when.date is not None or one.eye is other.eye
    slack_years = _SLACK_YEARS if is_one_axis else _SLACK_BETWEEN_EYES_YEARS
    return one.years == other.years or _gap_years(one, other) <= slack_years


def _gap_years(one: _Age, other: _Age) -> float:
    return abs((one.years - other.years) - (one.when.axis_years - other.when.axis_years))


def _said(age: _Age) -> str:
    return f"{int(age.years)} years old {'on' if age.when.date else 'in'} {age.when}"
