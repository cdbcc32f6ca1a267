"""Examples whose input is an eye's earlier fields: one for each follow-up."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from vfdesk.exams.field_test import ReliabilityLimits
from vfdesk.exams.history import MEASUREMENTS, History
from vfdesk.exams.identity import Eye, Identity
from vfdesk.modelling.training.cohort import Cohort, Example, check_split
from vfdesk.subjects.forecast.inference.series_table import RefusedSeries, read_field_series
from vfdesk.subjects.forecast.results import PastTest, age_at_last


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class FollowUpExample(Example):
    earlier: Sequence[PastTest] = field(repr=False)
    checksum: str  # of the earlier tests and this one, whatever the patient is called

    def input_key(self, kind: str) -> str:
        return self.checksum

    def from_first(self, count: int) -> tuple[Sequence[PastTest], float]:
        """That many of the earlier tests, and the years from the last of them to this one."""
        skipped_years = self.earlier[-1].when.axis_years - self.earlier[count - 1].when.axis_years
        return self.earlier[:count], self.years_ahead + skipped_years

    def from_all(self) -> tuple[Sequence[PastTest], float]:
        return self.earlier, self.years_ahead

    def from_afar(self) -> tuple[Sequence[PastTest], float]:
        """Most follow-ups come within two years. Leaving the later half out tests longer horizons."""
        return self.from_first((len(self.earlier) + 1) // 2)


def read_follow_ups(path: Path, limits: ReliabilityLimits = ReliabilityLimits.STANDARD) -> Cohort:
    examples, rejected, unreliable = [], [], 0
    for series in read_field_series(path, limits):
        if isinstance(series, RefusedSeries):
            rejected.append(series.rejected)
            continue
        unreliable += len(series.unreliable)
        places = [(row.place, row.text("fold")) for row in series.rows]
        simulated = any(row.yes_no("simulated") for row in series.rows)
        found = follow_ups(series.identity, series.eye, series.tests, places)
        examples += [replace(example, simulated=simulated) for example in found]
    check_split(examples)
    return Cohort(examples, rejected, unreliable_tests=unreliable, limits=limits)


def follow_ups(
    identity: Identity, eye: Eye, tests: Sequence[PastTest], places: Sequence[tuple[str, str | None]]
) -> list[FollowUpExample]:
    """`places` names each test for a refusal, and gives its fold."""
    examples, digest = [], hashlib.sha256()
    for count, (test, (place, fold)) in enumerate(zip(tests, places, strict=True)):
        years = test.when.axis_years - tests[0].when.axis_years
        digest.update(np.append(test.counted_db, years).round(2).tobytes())
        if not count:
            continue
        age_years = age_at_last(tests[:count])
        examples.append(
            FollowUpExample(
                case_id=identity.patient_id,
                place=place,
                patient=identity.patient_id.casefold(),
                eye=eye,
                history=History(age_years and min(age_years, MEASUREMENTS["age"].highest), sex=identity.sex),
                field=test.field,
                years_ahead=test.when.axis_years - tests[count - 1].when.axis_years,
                when=test.when,
                fold=fold,
                earlier=tests[:count],
                checksum=digest.hexdigest(),
            )
        )
    return examples
