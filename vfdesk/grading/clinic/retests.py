"""The control arm: a second test of each eye, graded like an estimate of the first."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from vfdesk.clinic.visits import years_between
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.grading.clinic.candidates import EligibleField, Pool
from vfdesk.perimetry.field import Field
from vfdesk.phrases import phrase


class Retests:
    """No test is given twice, nor one that may be a case: a picture that recurs is known to be measured."""

    def __init__(self, pool: Pool, chosen: Sequence[EligibleField], within_months: int) -> None:
        self._within_months = within_months
        self._gaps_months: dict[EligibleField, float] = {}
        self._used = {(each.patient_id, each.eye, each.field.db.tobytes()) for each in chosen}
        self._tests: dict[tuple[str, Eye | None], list[tuple[VisitTime | None, Field]]] = defaultdict(list)
        for each in pool.candidates:
            self._tests[each.patient_id, each.eye].append((each.when, each.field))
        for test in pool.cohorts[0].other_tests:
            if (field := test.content.field) and not np.isnan(field.counted_db).any():
                self._tests[test.identity.patient_id, test.eye].append((test.when, field))

    def take(self, case: EligibleField) -> Field | None:
        """The eye's nearest other test, before or after, if it is near enough."""
        offers = [
            (12 * abs(gap_years), field)
            for when, field in self._tests[case.patient_id, case.eye]
            if when and case.when and (gap_years := years_between(case.when, when)) is not None
            if (field.grid, field.scale) == (case.field.grid, case.field.scale)
            if (case.patient_id, case.eye, field.db.tobytes()) not in self._used
        ]
        gap_months, field = min(offers, key=lambda offer: offer[0], default=(0.0, None))
        if field is None or not self._within_months or gap_months > self._within_months:
            return None
        self._used.add((case.patient_id, case.eye, field.db.tobytes()))
        self._gaps_months[case] = gap_months
        return field

    def facts(self, kept: Collection[EligibleField]) -> dict[str, str]:
        """The arm's line in the method. Refuses an arm that was asked for and is empty."""
        if not self._within_months:
            return {}
        if not (gaps := [self._gaps_months[case] for case in kept if case in self._gaps_months]):
            raise RefusalError(
                phrase(
                    "No case has a retest within {} months that is not itself selected", self._within_months
                ),
                "Select only first or latest visits, allow more months, or leave the control arm out",
            )
        return {
            "Control arm": f"{len(gaps)} of {len(kept)} cases have a retest within {self._within_months} "
            f"months: {min(gaps):.1f} to {max(gaps):.1f} months away, {np.median(gaps):.1f} at the median."
        }
