"""Reads the macular scans that a file holds."""

from pathlib import Path

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.exams.reading import Reading
from vfdesk.formats.scan import read_scan
from vfdesk.formats.values import shows_other_eye
from vfdesk.subjects.macula.results.measurement import Macula, macula_of


def read_maculae(path: Path, eye: Eye | None) -> list[Reading[Macula]]:
    """Skips scans of another kind or of the other eye, and refuses the file if none is left."""
    found, refusals = [], []
    for reading in read_scan(path):
        try:
            if eye and reading.eye is eye.other:
                raise shows_other_eye(eye)
            if (side := reading.eye or eye) is None:
                raise RefusalError("The file does not say which eye it shows", "Give the eye")
            macula = macula_of(reading.content, side)
            found.append(Reading(macula, reading.identity, side, reading.when, reading.place))
        except RefusalError as refusal:
            refusals.append((len(reading.content.bscans) > 1, refusal))
    if not found:
        raise max(refusals, key=lambda pair: pair[0])[1]  # a volume's reason says most
    return found
