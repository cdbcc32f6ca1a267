"""The cohort that a model is trained or scored on: a table's, or the library's own."""

from pathlib import Path
from pkgutil import resolve_name

from vfdesk.clinic.library_cohort import counting_unreliable
from vfdesk.clinic.pairing import Pairing
from vfdesk.errors import RefusalError
from vfdesk.library.library import Library
from vfdesk.modelling.model_kind import kind_named
from vfdesk.modelling.training.cohort import Cohort
from vfdesk.modelling.training.family import family_of
from vfdesk.modelling.training.progress import Report, silently


def table_cohort(
    table: Path, pairing: Pairing, fields: Path | None = None, report: Report = silently
) -> Cohort:
    return _checked(family_of(pairing.kind).read_cohort(table, fields, report, pairing.limits), pairing)


def library_cohort(library: Library, pairing: Pairing, report: Report = silently) -> Cohort:
    kind = kind_named(pairing.kind)
    if not kind.library_cohort:
        raise RefusalError(
            "The library holds nothing to train or score this task on", "Choose a cohort table"
        )
    cohort: Cohort = resolve_name(kind.library_cohort)(library, pairing, report)
    return _checked(
        counting_unreliable(cohort, library, pairing) if kind.estimates_field else cohort, pairing
    )


def _checked(cohort: Cohort, pairing: Pairing) -> Cohort:
    if cohort.limits is not pairing.limits:
        raise RefusalError("This task has no choice of reliability limits", "Keep to the standard ones")
    return cohort
