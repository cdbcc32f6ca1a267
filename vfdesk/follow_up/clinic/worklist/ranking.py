"""Every patient's standing, and the order that follows."""

from collections.abc import Mapping, Sequence
from functools import partial

from pydantic import TypeAdapter

from vfdesk.clinic.progress import Progress, unwatched
from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.follow_up.clinic.worklist.figure_cache import Remembered
from vfdesk.follow_up.clinic.worklist.standings import Order, Standing, Standings, most_urgent_first
from vfdesk.library.library import Library
from vfdesk.library.records import Patient

_STORED = TypeAdapter(dict[str, Standing])


def all_standings(
    library: Library, estimating: LibraryEstimator, order: Order, progress: Progress = unwatched
) -> dict[int, Standing]:
    """By the patient's key."""
    work_out = partial(Standings(library, estimating).of, order=order)
    remembered = Remembered(order, _STORED, work_out, partial(Standing, None, ""))
    return remembered.of(library, [patient.key for patient in library.patients.search()], progress)


def ranked(patients: Sequence[Patient], standings: Mapping[int, Standing]) -> list[Patient]:
    """Those without a figure come last, in the order given."""
    unknown = Standing(None, "", "")
    return sorted(patients, key=lambda patient: most_urgent_first(standings.get(patient.key, unknown)))
