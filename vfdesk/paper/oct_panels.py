"""The titled plots and the words for an OCT examination, the same in the window and on paper."""

import numpy as np

from vfdesk.clinic.oct.visits import OctExam, rnfl_of
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.exams.rnfl_norms import CIRRUS_SOURCE, thinness_levels
from vfdesk.exams.scan import (
    QUADRANTS,
    SPECTRALIS_SECTORS,
    Layer,
    Rnfl,
    RnflOrigin,
    Scan,
    ScanPattern,
    ring_rnfl,
)
from vfdesk.exams.wording import known
from vfdesk.library.kinds.table import exam_label
from vfdesk.library.records import StoredScan
from vfdesk.phrases import joined, phrase
from vfdesk.plots.arrangement import Column
from vfdesk.plots.facts import Facts
from vfdesk.plots.oct.bscan import BscanPlot
from vfdesk.plots.oct.infrared import InfraredPlot
from vfdesk.plots.oct.marks import Mark
from vfdesk.plots.oct.rnfl import ProfilePlot, SectorPlot
from vfdesk.plots.panel import Message, Panel, Plot

_ORIGINS = {
    RnflOrigin.SCAN: "from the layers in the scan's file",
    RnflOrigin.PRINTOUT: "typed from a printout",
    RnflOrigin.TABLE: "from a table",
}
_THICKNESSES = {
    "RNFL": (Layer.ILM, Layer.RNFL),
    "GCIPL": (Layer.RNFL, Layer.IPL),
    "Retina": (Layer.ILM, Layer.BM),
}


def infrared_plot(scan: Scan, eye: Eye | None, index: int) -> Plot:
    if scan.infrared is None:
        return Message(Panel("Infrared", eye), "The scan came without its infrared image.")
    is_placed = scan.paths_mm is not None and scan.infrared.mm_per_px is not None
    subtitle = "" if is_placed else "The scan's position is not known"
    if is_placed and scan.nominal_width:
        subtitle = "Position and scale are approximate"
    return InfraredPlot(Panel("Infrared", eye, subtitle), scan.infrared, scan, index)


def bscan_plot(
    scan: Scan, eye: Eye | None, index: int, stretch: int = 1, with_layers: bool = True
) -> BscanPlot:
    title = (
        phrase("B-scan {} of {}", index + 1, len(scan.bscans)) if len(scan.bscans) > 1 else scan.pattern.label
    )
    if not (scan.lateral_mm_per_px and scan.axial_mm_per_px):
        scale = "Scale not known" + (phrase("; stretched {} × in depth", stretch) if stretch > 1 else "")
    elif stretch > 1:
        scale = phrase("Not to scale: stretched {} × in depth", stretch)
    else:
        scale = "To scale, for an eye of average length" if scan.nominal_width else "True scale"
    return BscanPlot(Panel(title, eye, scale), scan, index, stretch, with_layers)


def scan_glimpse(scan: Scan, eye: Eye | None) -> Plot:
    """Returns the infrared image, by which the eye can be told, or else the middle B-scan."""
    return (infrared_plot if scan.infrared else bscan_plot)(scan, eye, len(scan.bscans) // 2)


def quadrant_plot(rnfl: Rnfl, eye: Eye) -> SectorPlot:
    levels = thinness_levels(rnfl)
    panel = Panel("Quadrants, µm", eye, captions=("* thinnest 5%, ** thinnest 1%",) if levels else ())
    return SectorPlot(panel, eye, QUADRANTS, rnfl.quadrants_um, rnfl.mean_um, levels)


def norms_text(rnfl: Rnfl) -> str:
    return (
        phrase("compared with {}", CIRRUS_SOURCE)
        if thinness_levels(rnfl)
        else "not compared with normal values"
    )


def profile_plots(rnfl: Rnfl, eye: Eye) -> tuple[ProfilePlot, SectorPlot] | None:
    """Plots the profile and its six sectors. Values that came without a scan have neither."""
    if rnfl.profile_um is None or rnfl.sectors_um is None:
        return None
    sectors = SectorPlot(
        Panel("Six sectors, µm", eye), eye, SPECTRALIS_SECTORS, rnfl.sectors_um, rnfl.mean_um
    )
    return ProfilePlot(Panel("RNFL thickness, µm", eye), rnfl.profile_um), sectors


def oct_facts(exam: OctExam, scan: Scan | None) -> Facts:
    rnfl = rnfl_of(exam)
    device = exam.facts.device if isinstance(exam, StoredScan) else exam.rnfl.device
    facts = [
        ("Device", device or "not recorded"),
        ("Size", _size(scan) if scan else ""),
        ("RNFL", phrase("{}; {}", _ORIGINS[rnfl.origin], norms_text(rnfl)) if rnfl else ""),
        ("Note", _problem(rnfl, scan)),
        ("State", "left out" if exam.left_out else ""),
        ("From", joined(", ", filter(None, (exam.source.name, exam.source.place)))),
    ]
    panel = Panel(phrase("{}, {}", exam_label(exam), exam.when), exam.eye)
    return Facts(panel, dict(known(facts)), name_width=48, strong=("Note", "State"))


def oct_summary(exam: OctExam) -> Plot:
    """Plots the quadrants and facts of an examination, without loading its images."""
    rnfl, facts = rnfl_of(exam), oct_facts(exam, None)
    return Column([(quadrant_plot(rnfl, exam.eye), None), (facts, 140)]) if rnfl else facts


def mark_text(scan: Scan, index: int, mark: Mark) -> str:
    """Says what the layers measure at a marked A-scan."""
    ascan = mark.ascan(scan.bscans.shape[2])
    parts = [phrase("{:.0f}° from temporal", mark.along * 360)] if scan.pattern is ScanPattern.RING else []
    for name, (upper, lower) in _THICKNESSES.items():
        thickness_um = scan.thickness_um(upper, lower)
        if thickness_um is not None and np.isfinite(thickness_um[index, ascan]):
            parts.append(f"{name} {thickness_um[index, ascan]:.0f} µm")
    return joined(" · ", parts)


def _size(scan: Scan) -> str:
    ascans = scan.bscans.shape[2]
    if scan.lateral_mm_per_px is None:
        return f"{ascans} A-scans"
    length_mm, about = ascans * scan.lateral_mm_per_px, "about " if scan.nominal_width else ""
    if scan.pattern is ScanPattern.RING:
        return phrase("{}{:.1f} mm in diameter, {} A-scans", about, length_mm / np.pi, ascans)
    return phrase("{}{:.1f} mm long, {} A-scans", about, length_mm, ascans)


def _problem(rnfl: Rnfl | None, scan: Scan | None) -> str:
    try:
        if rnfl:
            rnfl.check_consistent()
        elif scan and scan.pattern is ScanPattern.RING:
            ring_rnfl(scan)
    except RefusalError as refusal:
        return f"{refusal.cause}."
    return ""
