"""The clinic's figures by device and stage, the recalibrations on offer, and what a first training needs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from vfdesk.clinic.cohorts import library_cohort
from vfdesk.clinic.model_text.figure import TextTable
from vfdesk.clinic.pairing import Pairing
from vfdesk.clinic.serving import serving_in
from vfdesk.errors import RefusalError
from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.estimates.clinic.track_record.pairs import Outcome, Pair, column, library_pairs, outcomes_of
from vfdesk.estimates.clinic.track_record.recalibration import MIN_PATIENTS, RecalibrationOffer, offers
from vfdesk.exams.estimate_conversion import Recalibration
from vfdesk.exams.wording import number
from vfdesk.library.library import Library
from vfdesk.modelling.model_kind import FirstTraining, model_kinds
from vfdesk.progress import Progress, unwatched

_STAGES_DB = {
    "Early (MD over −6 dB)": (-6, np.inf),
    "Moderate": (-12, -6),
    "Advanced (under −12 dB)": (-np.inf, -12),
}
_HEADINGS = ("Pairs", "MD error", "MD bias", "MD in interval", "Point error", "Points in interval")


@dataclass(frozen=True, slots=True)
class Figures:
    group: str
    pairs: int
    md_error_db: float
    md_bias_db: float
    md_coverage: float
    point_error_db: float
    point_coverage: float

    @classmethod
    def of(cls, group: str, outcomes: Sequence[Outcome]) -> "Figures":
        errors_db = column(outcomes, "md_error_db")
        others = (column(outcomes, name) for name in ("md_covered", "point_error_db", "points_covered"))
        means = (round(float(each.mean()), 3) for each in (np.abs(errors_db), errors_db, *others))
        return cls(group, len(outcomes), *means)

    @property
    def cells(self) -> tuple[str, ...]:
        return (
            self.group,
            str(self.pairs),
            f"{self.md_error_db:.1f} dB",
            f"{number(self.md_bias_db, 1, sign='+')} dB",
            f"{self.md_coverage:.0%}",
            f"{self.point_error_db:.1f} dB",
            f"{self.point_coverage:.0%}",
        )


@dataclass(frozen=True, slots=True)
class Readiness:
    task: str
    records: int
    patients: int
    patients_needed: int
    usable_records: str  # what counts as a record


@dataclass(frozen=True, slots=True)
class TrackRecord:
    patients: int
    training_patients_left_out: int
    figures: list[Figures]  # of the models alone, without any recalibration
    median_md_error_db: float | None  # of giving every eye the clinic's median MD
    offers: list[RecalibrationOffer]
    adopted: tuple[Recalibration, ...]
    readiness: list[Readiness]

    def sections(self) -> Iterator[tuple[str, TextTable | None]]:
        """Gives each paragraph, with the table that stands under it."""
        left_out = self.training_patients_left_out
        known = f" Left out because a model learned from them: {left_out}." * bool(left_out)
        if self.figures:
            text = (
                f"Estimates beside tests within three months. Patients: {self.patients}.{known} "
                "A positive bias means that the estimate looks better than the test. An interval should "
                "hold 90%. Giving every eye this clinic's median MD would be off by "
                f"{self.median_md_error_db:.1f} dB."
            )
            yield text, _table(self.figures)
        else:
            yield f"No test has a photograph or RNFL values of its eye within three months.{known}", None
        for each in self.adopted:
            yield f"Estimates from {each.name} are recalibrated: {each.summary}.", None
        for offer in self.offers:
            fitted, judged = offer.recalibration, offer.objection or "It does better, and can be adopted"
            text = f"A recalibration of {fitted.name} ({fitted.summary}), judged on patients it did not see."
            yield f"{text} {judged}.", _table(before_and_after(offer))
        if not self.offers:
            yield (
                f"A recalibration needs {MIN_PATIENTS} patients with one source and one kind of field.",
                None,
            )
        rows: list[tuple[str, ...]] = [
            (each.task, each.usable_records, str(each.records), str(each.patients), str(each.patients_needed))
            for each in self.readiness
        ]
        yield (
            "These models serve real patients only once they are trained here. A first training needs the "
            "patients below, and an accurate model usually needs hundreds.",
            TextTable(("Model", "Usable records", "Records", "Patients", "Patients needed"), rows),
        )


def before_and_after(offer: RecalibrationOffer) -> list[Figures]:
    return [Figures.of("The model alone", offer.before), Figures.of("Recalibrated", offer.after)]


def _table(figures: Sequence[Figures]) -> TextTable:
    return TextTable(("", *_HEADINGS), [each.cells for each in figures])


def track_record(estimator: LibraryEstimator, progress: Progress = unwatched) -> TrackRecord:
    library, (pairs, left_out) = estimator.library, library_pairs(estimator, progress)
    outcomes = outcomes_of(pairs)
    measured_db = column(outcomes, "measured_md_db")
    return TrackRecord(
        len({pair.patient for pair in pairs}),
        left_out,
        _grouped(pairs, outcomes),
        round(float(np.abs(measured_db - np.median(measured_db)).mean()), 3) if pairs else None,
        offers(pairs),
        serving_in(library).recalibrations,
        [
            _readiness(library, kind.name, kind.first_training)
            for kind in model_kinds()
            if kind.first_training
        ],
    )


def _grouped(pairs: Sequence[Pair], outcomes: Sequence[Outcome]) -> list[Figures]:
    groups = {"All": list(outcomes)}
    for pair, outcome in zip(pairs, outcomes, strict=True):
        groups.setdefault(f"From {pair.source}: {pair.device}", []).append(outcome)
    for stage, (low_db, high_db) in _STAGES_DB.items():
        groups[stage] = [each for each in outcomes if low_db <= each.measured_md_db < high_db]
    return [Figures.of(name, own) for name, own in groups.items() if own]


def _readiness(library: Library, kind: str, needs: FirstTraining) -> Readiness:
    try:
        examples = [each for each in library_cohort(library, Pairing(kind)).examples if not each.simulated]
    except RefusalError:
        examples = []
    examples = [each for each in examples if each.is_learned_from]
    return Readiness(
        kind, len(examples), len({each.patient for each in examples}), needs.patients, needs.records
    )
