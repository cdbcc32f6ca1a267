"""The library's own OCT and fields as a cohort. Simulated and real patients are never mixed."""

from collections.abc import Iterator, Sequence
from dataclasses import fields as attributes
from typing import Any

from vfdesk.clinic.library_cohort import (
    fields_of_one_kind,
    filed_as,
    measured_tests,
    nearest_field,
    real_charts,
    simulated_charts,
)
from vfdesk.clinic.oct.stored import scan_files
from vfdesk.clinic.pairing import Pairing
from vfdesk.clinic.visits import known_history
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.formats.checksums import file_checksum
from vfdesk.formats.oct.ring_files import RingFiles
from vfdesk.formats.scan import INFRARED
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, StoredField
from vfdesk.modelling.training.cohort import Cohort, Example
from vfdesk.modelling.training.progress import Report, silently
from vfdesk.subjects.oct.clinic.charts import dated_rnfl, ring_scans, rnfl_by
from vfdesk.subjects.oct.training.cohort import PolicyExample, RingExample, RnflExample
from vfdesk.subjects.photo.clinic.cohort import photo_cohort


def rnfl_cohort(library: Library, pairing: Pairing, _report: Report = silently) -> Cohort:
    """Pairs each field with the nearest RNFL values that were known by then."""
    usable = fields_of_one_kind(
        [chart for chart in real_charts(library, pairing.limits) if chart.rnfl], pairing
    )
    examples = [
        RnflExample(**_common(chart, field, "the field"), dated=dated_rnfl(rnfl, field.when))
        for chart, fields in usable.items()
        for field in fields
        if (rnfl := rnfl_by(chart, field.eye, field.when))
    ]
    _require(examples, "No field in the library has RNFL values of its eye from that visit or an earlier one")
    return Cohort(examples, (), measured_tests(usable))


def policy_cohort(library: Library, pairing: Pairing, _report: Report = silently) -> Cohort:
    photographs = photo_cohort(library, pairing)
    charts = {
        chart.patient.identity.patient_id.casefold(): chart for chart in real_charts(library, pairing.limits)
    }
    examples = [
        PolicyExample(
            **{a.name: getattr(each, a.name) for a in attributes(each)}, dated=dated_rnfl(rnfl, each.when)
        )
        for each in photographs.examples
        if each.when and (rnfl := rnfl_by(charts[each.patient], each.eye, each.when))
    ]
    _require(examples, "No photograph with a field in the library has RNFL values of its eye by that visit")
    return Cohort(examples, (), photographs.other_tests)


def ring_cohort(library: Library, pairing: Pairing, _report: Report = silently) -> Cohort:
    """Simulated patients serve only in a library without real scans, and make a simulated cohort."""
    charts = [chart for chart in real_charts(library, pairing.limits) if chart.scans] or simulated_charts(
        library
    )
    usable = fields_of_one_kind(charts, pairing)
    examples = [each for chart, fields in usable.items() for each in _ring_examples(library, chart, fields)]
    _require(examples, "No ring scan in the library has a field of its eye within three months")
    return Cohort(examples, (), measured_tests(usable))


def _ring_examples(library: Library, chart: Chart, fields: list[StoredField]) -> Iterator[RingExample]:
    for scan in (scan for eye in Eye for scan in ring_scans(chart, eye) if not scan.left_out):
        if field := nearest_field(scan, fields):
            path, companions = scan_files(library, scan)
            files = RingFiles(path, companions.get(INFRARED), companions=companions, place=scan.source.place)
            checksums = (file_checksum(path) + scan.source.place,)  # one file can hold several scans
            yield RingExample(**_common(chart, field, "the scan for"), files=files, file_checksums=checksums)


def _common(chart: Chart, field: StoredField, what: str) -> dict[str, Any]:
    return filed_as(chart, field, what) | {
        "eye": field.eye,
        "history": known_history(chart, field.eye, field.when),
        "field": field.test.field,
        "when": field.when,
        "simulated": chart.patient.simulated,
    }


def _require(examples: Sequence[Example], cause: str) -> None:
    if not examples:
        raise RefusalError(cause, "Import both, or choose a cohort table")
