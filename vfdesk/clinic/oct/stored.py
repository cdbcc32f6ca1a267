"""Scans on their way into the library, and out again. Pixels stay in the original files."""

import hashlib
from dataclasses import replace
from pathlib import Path

from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.scan import Rnfl, Scan, rnfl_if_any
from vfdesk.formats.checksums import file_checksum
from vfdesk.formats.scan import INFRARED, Companions, read_image_pair, scan_at
from vfdesk.library.library import Library
from vfdesk.library.originals import original_name
from vfdesk.library.records import NewExamination, ScanFacts, Source, StoredScan


def scan_facts(scan: Scan, companions: Companions) -> ScanFacts:
    originals = {name: original_name(path, file_checksum(path)) for name, path in companions.items()}
    return ScanFacts(
        scan.pattern,
        len(scan.bscans),
        scan.device,
        scan.simulated,
        rnfl_if_any(scan),
        originals,
        scan.is_outer_ring,
    )


def scan_fingerprint(scan: Scan) -> str:
    return hashlib.sha256(scan.bscans.tobytes()).hexdigest()


def rnfl_fingerprint(rnfl: Rnfl) -> str:
    """Hashes whole micrometres, as printouts give them, so typed values match those from a table."""
    whole_um = [round(value_um) for value_um in rnfl.quadrants_um.values()]
    return hashlib.sha256(f"RNFL {whole_um}".encode()).hexdigest()


def keep_companions(library: Library, facts: ScanFacts, companions: Companions) -> None:
    for name, original in facts.companions.items():
        library.originals.keep(companions[name], Path(original).stem)


def kept_scan(
    library: Library, visit: tuple[int, Eye, VisitTime], scan: Scan, path: Path, companions: Companions
) -> NewExamination:
    """Copies a scan's files into the library. `visit` starts with the patient's key."""
    facts = scan_facts(scan, companions)
    keep_companions(library, facts, companions)
    source = Source(path.name, original=library.originals.keep(path, file_checksum(path)))
    return NewExamination(*visit, facts, scan_fingerprint(scan), source)


def scan_files(library: Library, stored: StoredScan) -> tuple[Path, Companions]:
    companions = {name: library.originals.path(kept) for name, kept in stored.facts.companions.items()}
    return library.originals.path(stored.source.needed_original()), companions


def load_scan(library: Library, stored: StoredScan) -> Scan:
    return scan_in(*scan_files(library, stored), stored.source.place, stored.facts)


def scan_in(path: Path, companions: Companions, place: str, facts: ScanFacts) -> Scan:
    if INFRARED in companions:  # pictures do not say what they are, so the facts do
        scan = read_image_pair(companions[INFRARED], path, facts.pattern).content
        return replace(scan, device=facts.device, simulated=facts.simulated)
    return scan_at(path, companions, place)
