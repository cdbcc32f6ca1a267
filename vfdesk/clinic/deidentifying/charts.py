"""A chart under a code, with moved dates and no free text.

Every record is built anew from what is known to be harmless, so that whatever is added to a chart later stays
out until it is named here. The keys remain, for models to find the images by; no export writes them.
"""

import datetime as dt
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from vfdesk.clinic.chart_follow_up import analyse_stored
from vfdesk.clinic.grading.patient_grades import PatientGrade
from vfdesk.clinic.oct.entering import USUAL_DEVICES
from vfdesk.clinic.visits import known_history, years_between
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye, Identity, VisitTime
from vfdesk.exams.scan import Rnfl
from vfdesk.exams.screening import ScreeningTest
from vfdesk.formats.dicom_codes import HEMIFIELD_RESULTS, STRATEGIES
from vfdesk.formats.values import squeezed
from vfdesk.library.library import Library
from vfdesk.library.records import (
    Chart,
    Examination,
    Patient,
    PhotoFacts,
    Source,
    StoredAcuity,
    StoredField,
    StoredPhotograph,
    StoredRnfl,
    StoredScan,
    StoredScreening,
    Treatment,
)

# Before any automated perimeter, so that nobody takes a moved date for a true one.
FIRST_VISIT = dt.date(1950, 1, 1)
DATES_NOTE = f"dates are moved, as if the first visit had been on {FIRST_VISIT}"
AGES_NOTE = "over 89, so ages and the figures that need them are withheld"
_GROUPED_FROM_YEARS = 90
_WITHHELD = "withheld"
_STRATEGIES = (*STRATEGIES, "SITA-Faster")
_Aged = TypeVar("_Aged", FieldTest, History, ScreeningTest)


@dataclass(frozen=True, slots=True)
class Disguise:
    code: str
    shift: dt.timedelta
    hides_ages: bool

    def moved(self, when: VisitTime) -> VisitTime:
        return VisitTime(when.date + self.shift) if when.date else when


def disguise_of(library: Library, chart: Chart) -> Disguise:
    first = min((when.date for when in chart.visits() if when.date), default=None)
    pseudonym = library.pseudonyms.of(chart.patient.key, first)
    # Without a dated visit, only a treatment or a history can have a date, and those are left out.
    return Disguise(pseudonym.code, FIRST_VISIT - (pseudonym.first_date or FIRST_VISIT), is_over_89(chart))


def is_over_89(chart: Chart) -> bool:
    """At any time in the chart. The intervals are true, so any one age would give all the others."""
    visits = {*chart.histories, *((e.eye, e.when) for e in (*chart.examinations, *chart.treatments))}
    ages = [(when, known_history(chart, eye, when).age_years) for eye, when in visits]
    ages += [(each.when, each.test.age_years) for each in chart.fields]
    ages += [(each.when, each.test.age_years) for each in chart.screenings]
    return any(
        age_years + (years_between(then, when) or 0) >= _GROUPED_FROM_YEARS
        for then, age_years in ages
        if age_years is not None
        for _, when in visits
    )


def deidentified(library: Library, chart: Chart, disguise: Disguise) -> Chart:
    """Ages take the birth date's place, so every figure comes out as from the true chart, up to 89."""
    patient, moved = chart.patient, disguise.moved

    def filed(exam: Examination) -> tuple[int, Eye, VisitTime, Source, bool]:
        place = exam.source.place if isinstance(exam, StoredScan) else ""  # "scan 2", to find it in its file
        return exam.key, exam.eye, moved(exam.when), Source("", place, exam.source.original), exam.left_out

    def aged(record: _Aged) -> _Aged:
        return replace(record, age_years=None) if disguise.hides_ages else record

    def is_movable(when: VisitTime) -> bool:
        return when.date is None or any(visit.date for visit in chart.visits())

    tests = _tests([analysed.test for analysed in analyse_stored(library, chart, chart.fields)])
    visits = {*chart.histories, *((exam.eye, exam.when) for exam in chart.examinations)}
    identity = Identity(disguise.code, sex=patient.identity.sex)
    return Chart(
        Patient(patient.key, identity, patient.demonstration, simulated=patient.simulated),
        photographs=tuple(
            StoredPhotograph(
                *filed(photo),
                PhotoFacts(photo.facts.width_px, photo.facts.height_px),
                photo.found_box,
                photo.corrected_box,
                photo.outlines,
            )
            for photo in chart.photographs
        ),
        fields=tuple(StoredField(*filed(f), aged(test)) for f, test in zip(chart.fields, tests, strict=True)),
        histories={
            (eye, moved(when)): aged(known_history(chart, eye, when))
            for eye, when in visits
            if is_movable(when)
        },
        treatments=tuple(
            Treatment(each.key, each.eye, moved(each.when), "treatment (description withheld)")
            for each in chart.treatments
            if is_movable(each.when)
        ),
        baselines=chart.baselines,
        scans=tuple(
            StoredScan(
                *filed(scan),
                replace(
                    scan.facts,
                    device=known_device(scan.facts.device),
                    rnfl=scan.facts.rnfl and _rnfl(scan.facts.rnfl),
                ),
                scan.landmarks,
            )
            for scan in chart.scans
        ),
        stated_rnfl=tuple(StoredRnfl(*filed(each), _rnfl(each.rnfl)) for each in chart.stated_rnfl),
        screenings=tuple(StoredScreening(*filed(each), aged(each.test)) for each in chart.screenings),
        acuities=tuple(StoredAcuity(*filed(each), each.acuity) for each in chart.acuities),
    )


def deidentified_grades(grades: Sequence[PatientGrade], disguise: Disguise) -> list[PatientGrade]:
    """A round's name is free text, and may hold a date or a patient's name."""
    rounds = list(dict.fromkeys(grade.round_name for grade in grades))
    return [
        replace(
            grade,
            round_name=f"Round {rounds.index(grade.round_name) + 1}",
            when=disguise.moved(grade.when) if grade.when and disguise.shift else None,
        )
        for grade in grades
    ]


def known_device(device: str) -> str:
    """Its make, and nothing else that was typed or stored with it."""
    makes = (usual for usual in USUAL_DEVICES if squeezed(usual.split()[-1]) in squeezed(device))
    return next(makes, _WITHHELD) if device else ""


def _rnfl(rnfl: Rnfl) -> Rnfl:
    return replace(rnfl, device=known_device(rnfl.device))


def _known(text: str, choices: Iterable[str]) -> str:
    return next((choice for choice in choices if squeezed(choice) == squeezed(text)), "")


def _tests(tests: Sequence[FieldTest]) -> list[FieldTest]:
    """An unknown strategy is numbered, since a change of strategy matters to a trend."""
    names = (test.strategy for test in tests if test.strategy and not _known(test.strategy, _STRATEGIES))
    unknown = {name: f"other strategy {n}" for n, name in enumerate(dict.fromkeys(map(squeezed, names)), 1)}
    hemifields = [result.meaning for result in HEMIFIELD_RESULTS]
    return [
        FieldTest(
            test.grid,
            test.scale,
            test.field,
            test.age_years,
            strategy=unknown.get(squeezed(test.strategy)) or _known(test.strategy, _STRATEGIES),
            duration_s=test.duration_s,
            reliability=test.reliability,
            normal_db=test.normal_db,
            device_figures=test.device_figures
            and replace(test.device_figures, hemifield=_known(test.device_figures.hemifield, hemifields)),
        )
        for test in tests
    ]
