"""The cohort that a model is trained or scored on: a table's, or the library's own."""

from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

from vfdesk.clinic.library_cohort import unreliable_in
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
    return family_of(pairing.kind).read_cohort(table, fields, report)


def library_cohort(library: Library, pairing: Pairing, report: Report = silently) -> Cohort:
    kind = kind_named(pairing.kind)
    if not kind.library_cohort:
        raise RefusalError(
            "The library holds nothing to train or score this task on", "Choose a cohort table"
        )
    cohort: Cohort = resolve_name(kind.library_cohort)(library, pairing, report)
    return (
        replace(cohort, unreliable_tests=unreliable_in(library, pairing)) if kind.estimates_field else cohort
    )
