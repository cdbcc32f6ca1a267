"""The cohort that a model is trained or scored on: a table's, or the library's own."""

from dataclasses import replace
from pathlib import Path

from vfdesk.clinic.library_cohort import unreliable_in
from vfdesk.clinic.pairing import Pairing
from vfdesk.errors import RefusalError
from vfdesk.library.library import Library
from vfdesk.modelling.training.cohort import Cohort
from vfdesk.modelling.training.families import family_of
from vfdesk.modelling.training.progress import Report, silently
from vfdesk.subjects.acuity.clinic.cohort import acuity_cohort
from vfdesk.subjects.forecast.clinic.cohort import forecast_cohort
from vfdesk.subjects.macula.clinic.cohort import macular_cohort
from vfdesk.subjects.macula.training.cohort import read_macular_cohort
from vfdesk.subjects.oct.clinic.cohort import policy_cohort, ring_cohort, rnfl_cohort
from vfdesk.subjects.photo.clinic.cohort import photo_cohort
from vfdesk.subjects.screening.clinic.cohort import screening_cohort

_FROM_LIBRARY = {"field": photo_cohort, "history": photo_cohort, "future": photo_cohort}
_FROM_LIBRARY |= {"rnfl": rnfl_cohort, "policy": policy_cohort, "ring-policy": ring_cohort}
_FROM_LIBRARY |= {"acuity": acuity_cohort, "forecast": forecast_cohort}
_FROM_LIBRARY |= {"screening": screening_cohort, "screening-progression": screening_cohort}


def table_cohort(
    table: Path, pairing: Pairing, fields: Path | None = None, report: Report = silently
) -> Cohort:
    if pairing.kind == "gcipl":  # the one cohort whose scans are measured as it is read
        return read_macular_cohort(table, report)
    return family_of(pairing.kind).read_cohort(table, fields)


def library_cohort(library: Library, pairing: Pairing, report: Report = silently) -> Cohort:
    if pairing.kind == "gcipl":
        return macular_cohort(library, report)
    if pairing.kind not in _FROM_LIBRARY:
        raise RefusalError(
            "The library holds nothing to train or score this task on", "Choose a cohort table"
        )
    cohort = _FROM_LIBRARY[pairing.kind](library, pairing)
    return (
        cohort
        if pairing.kind == "acuity"
        else replace(cohort, unreliable_tests=unreliable_in(library, pairing))
    )
