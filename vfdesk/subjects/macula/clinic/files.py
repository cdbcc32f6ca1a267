"""Assesses the macular scans in a file."""

from collections.abc import Iterator
from pathlib import Path

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.exams.reading import Reading
from vfdesk.formats.perimeters import age_on
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.serving import Serving
from vfdesk.subjects.macula.inference.model import assess, usual_norms
from vfdesk.subjects.macula.inference.scan_files import read_maculae
from vfdesk.subjects.macula.results.findings import MaculaFindings
from vfdesk.subjects.macula.results.measurement import Macula, Placement, locate


def assess_file(
    path: Path,
    eye: Eye | None,
    age_years: float | None,
    placed: Placement,
    norms: Bundle | None,
    separation: float,
    serving: Serving,
) -> Iterator[tuple[Reading[Macula], MaculaFindings | RefusalError]]:
    """Yields the findings or the refusal of each scan. Without an age, the file's dates give it."""
    for reading in read_maculae(path, eye):
        macula, date = reading.content, reading.when.date if reading.when else None
        own_years = age_on(date, reading.identity.birth_date) if age_years is None else age_years
        try:
            bundle = norms or usual_norms(macula, serving)
            yield reading, assess(macula, locate(macula, placed), own_years, bundle, separation)
        except RefusalError as refusal:
            yield reading, refusal
