"""Finds the measured fields that a round could hold: those for which each of its models has inputs."""

import datetime as dt
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vfdesk.clinic.cohorts import library_cohort, table_cohort
from vfdesk.clinic.pairing import SAME_VISIT_YEARS, Pairing
from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import ReliabilityLimits
from vfdesk.exams.grading.design import Visits
from vfdesk.exams.identity import DAYS_PER_YEAR, Eye, VisitTime
from vfdesk.exams.reading import Rejected
from vfdesk.formats.table import read_table
from vfdesk.library.library import Library
from vfdesk.library.records import time_order
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.card import CalibratedCard, Card
from vfdesk.modelling.training.cohort import Cohort, Example
from vfdesk.perimetry.field import Field
from vfdesk.phrases import phrase

MAX_MODELS = 4


@dataclass(frozen=True, slots=True, eq=False)
class EligibleField:
    patient_id: str
    patient_key: int | None
    eye: Eye
    when: VisitTime | None
    field: Field
    examples: tuple[Example, ...]  # one for each model


@dataclass(frozen=True, slots=True)
class Pool:
    """The fields that a round can choose from, with the models and cohorts that they were found for."""

    bundles: Sequence[Bundle]
    table: Path | None
    cohorts: Sequence[Cohort]  # one for each model
    candidates: Sequence[EligibleField]  # an eye's are in order of time
    rejected: Sequence[Rejected]

    @property
    def unreliable(self) -> dict[str, int]:
        """How many tests the cohort lacks, under the limits that they exceed."""
        count = max(cohort.unreliable_tests for cohort in self.cohorts)
        return {self.cohorts[0].limits.in_words: count} if count else {}


def can_be_graded(card: Card) -> bool:
    return isinstance(card, CalibratedCard)


def gather_pool(
    library: Library,
    bundles: Sequence[Bundle],
    table: Path | None,
    limits: ReliabilityLimits = ReliabilityLimits.STANDARD,
) -> Pool:
    _check_models(bundles)
    pairings = [Pairing.for_model(bundle.card, limits) for bundle in bundles]
    read = {
        p: table_cohort(table, p) if table else library_cohort(library, p) for p in dict.fromkeys(pairings)
    }
    rejected = [row for cohort in read.values() for row in cohort.rejected]
    by_model = [_by_field(read[pairing], bundles, table, rejected) for pairing in pairings]
    patients, candidates = _patients(library, table), []
    for key, first in by_model[0].items():
        if len(patients[first.patient]) > 1:
            error = RefusalError("Two patients' IDs differ only in case", "Give one of them another ID")
            rejected.append(first.rejected(error))
        elif all(key in examples for examples in by_model):
            [whose] = patients[first.patient]
            examples = tuple(examples[key] for examples in by_model)
            when = _tested_when(first) if table else first.when
            candidates.append(EligibleField(*whose, first.eye, when, first.complete_field(), examples))
    if not candidates:
        cause = rejected[0].message.rstrip(".") if rejected else "No field has the inputs of every model"
        raise RefusalError(
            phrase("There is nothing to grade. {}", cause), "Choose other models or another cohort"
        )
    candidates.sort(key=lambda c: (c.patient_id, c.eye.value, time_order(c.when) if c.when else (False, 0.0)))
    return Pool(bundles, table, [read[p] for p in pairings], candidates, list(dict.fromkeys(rejected)))


def _tested_when(row: Example) -> VisitTime | None:
    """When the field was tested. A table's row has the date of its inputs, which may be earlier."""
    if row.when is None or not row.years_ahead:
        return row.when
    if row.when.date:
        return VisitTime(row.when.date + dt.timedelta(round(min(row.years_ahead, 100) * DAYS_PER_YEAR)))
    return VisitTime(years=round(row.when.axis_years + row.years_ahead, 3))


def _patients(library: Library, table: Path | None) -> dict[str, list[tuple[str, int | None]]]:
    """Maps each lower-case ID, as a cohort spells it, to the patient's own spelling and key."""
    if table:
        stated = (row.text("patient") or "" for row in read_table(table, expect=("patient", "eye")))
        return {patient_id.casefold(): [(patient_id, None)] for patient_id in stated}
    patients: dict[str, list[tuple[str, int | None]]] = defaultdict(list)
    for patient in library.patients.search():
        patients[patient.identity.patient_id.casefold()].append((patient.identity.patient_id, patient.key))
    return patients


def _check_models(bundles: Sequence[Bundle]) -> None:
    if not 1 <= len(bundles) <= MAX_MODELS:
        raise RefusalError(phrase("A round compares 1 to {} models", MAX_MODELS), "Choose that many")
    if len({bundle.stamp.checksum for bundle in bundles}) < len(bundles):
        raise RefusalError("The same model is chosen twice", "Choose each once")
    for card in (bundle.card for bundle in bundles):
        if not can_be_graded(card):
            raise RefusalError(
                phrase("{} estimates no field from an image or OCT", card.name), "Choose a model that does"
            )
    if len(kinds := sorted(set(map(_kind_estimated, bundles)))) > 1:
        raise RefusalError(
            phrase(
                "The models mix {}, which would show graders which fields are estimates", " and ".join(kinds)
            ),
            "Use a round for each",
        )


def _kind_estimated(bundle: Bundle) -> str:
    target = bundle.card_as(CalibratedCard).target
    return f"{target.scale.value} {target.pattern}"


def _by_field(
    cohort: Cohort, bundles: Sequence[Bundle], table: Path | None, rejected: list[Rejected]
) -> dict[object, Example]:
    """One example for each field.

    A field with two photographs takes the first, since a picture that recurs would be recognised as measured.
    """
    bundle, looks_ahead = bundles[0], any(Pairing.for_model(each.card).looks_ahead for each in bundles)
    examples: dict[object, Example] = {}
    for example in cohort.examples:
        try:
            field = example.complete_field()
        except RefusalError as error:  # a gap would give a measurement away
            rejected.append(example.rejected(error))
            continue
        if (kind := f"{field.scale.value} {field.grid.name}") != _kind_estimated(bundle):
            raise RefusalError(
                phrase(
                    "The field in {} is {} and the estimates are {}, "
                    "which would show graders which fields are estimates",
                    example.place,
                    kind,
                    _kind_estimated(bundle),
                ),
                "Keep to one grid and decibel scale, with a model of that kind",
            )
        if example.years_ahead > SAME_VISIT_YEARS and not looks_ahead:
            cause = f"The field is {example.years_ahead:.1f} years after its inputs, and no model looks ahead"
            rejected.append(example.rejected(RefusalError(cause, "Add one that does, such as future")))
            continue
        # A table repeats a field under each photograph's date. Only a flat field, as in blindness, recurs.
        when = None if table and np.nanstd(field.db) else example.when
        examples.setdefault((example.patient, example.eye, when, field.db.tobytes()), example)
    return examples


def select(
    candidates: Sequence[EligibleField],
    visits: Visits,
    patient_ids: Collection[str] = (),
    eye: Eye | None = None,
) -> list[EligibleField]:
    wanted = {patient_id.casefold() for patient_id in patient_ids}
    if unknown := wanted - {candidate.patient_id.casefold() for candidate in candidates}:
        raise RefusalError(
            phrase("Patient {} has no field with the models' inputs", min(unknown)), "Check the ID"
        )
    by_eye = defaultdict(list)
    for candidate in candidates:
        if eye in (None, candidate.eye) and (not wanted or candidate.patient_id.casefold() in wanted):
            by_eye[candidate.patient_id, candidate.eye].append(candidate)
    part = {Visits.FIRST: slice(1), Visits.LATEST: slice(-1, None), Visits.ALL: slice(None)}[visits]
    return [candidate for series in by_eye.values() for candidate in series[part]]
