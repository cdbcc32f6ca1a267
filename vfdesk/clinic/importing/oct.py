"""OCT scans and RNFL values as candidates."""

from dataclasses import replace
from pathlib import Path

from vfdesk.clinic.importing.candidates import Candidate
from vfdesk.clinic.importing.listed_files import completed_by_row, with_content
from vfdesk.clinic.oct.stored import rnfl_fingerprint, scan_facts, scan_fingerprint, scan_in
from vfdesk.errors import RefusalError
from vfdesk.exams.reading import Reading
from vfdesk.exams.scan import Rnfl, Scan, ScanPattern, ring_rnfl
from vfdesk.formats.checksums import file_checksum
from vfdesk.formats.oct.ring_files import RingFiles
from vfdesk.formats.scan import INFRARED, Companions, read_scan, scan_companions
from vfdesk.library.records import ScanFacts


def scan_candidate(file: Path, digest: str, reading: Reading[Scan], companions: Companions) -> Candidate:
    scan, caution = reading.content, ""
    try:
        if scan.pattern is ScanPattern.RING:
            ring_rnfl(scan)
    except RefusalError as refusal:
        caution = f"It gives no RNFL values. {refusal.cause}."
    stated = with_content(reading, scan_facts(scan, companions))
    fingerprint = scan_fingerprint(scan)
    return Candidate(
        file, digest, stated, fingerprint, caution=caution, companions=companions, simulated=scan.simulated
    )


def rnfl_candidate(file: Path, digest: str, reading: Reading[Rnfl]) -> Candidate:
    candidate = Candidate(file, digest, reading, rnfl_fingerprint(reading.content))
    try:
        reading.content.check_consistent()
    except RefusalError as refusal:
        return replace(candidate, caution=str(refusal))
    return candidate


def listed_scans(row: Reading[RingFiles]) -> list[Candidate]:
    """The scans that a table's row names. If the file holds both eyes, only the row's eye is taken."""
    files = row.content
    companions = {INFRARED: files.infrared} if files.infrared else scan_companions(files.scan)
    readings = [files.read(row.eye)] if files.infrared else read_scan(files.scan, companions)
    readings = [each for each in readings if each.eye is row.eye] or readings
    digest = file_checksum(files.scan)
    return [scan_candidate(files.scan, digest, completed_by_row(each, row), companions) for each in readings]


def candidate_scan(candidate: Candidate) -> Scan:
    """Reads the candidate's scan again, for the preview."""
    facts = candidate.reading.content
    assert isinstance(facts, ScanFacts)
    return scan_in(candidate.path, candidate.companions, candidate.reading.place, facts)
