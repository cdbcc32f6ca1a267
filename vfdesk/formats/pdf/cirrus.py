"""Proposes the RNFL and GCIPL figures of a Cirrus's reports, as far as they are text."""

import cmath
import math
import re
from collections.abc import Iterator, Sequence

from vfdesk.errors import RefusalError
from vfdesk.exams.gcipl import GCIPL_SECTORS
from vfdesk.exams.identity import Eye
from vfdesk.exams.printout import PrintedLayer, Proposal, Thicknesses
from vfdesk.exams.reading import Reading
from vfdesk.formats.pdf.heading import printed_identity, printed_visits
from vfdesk.formats.pdf.words import PdfPage, Word

_DEVICE = "Zeiss Cirrus"
_TITLES = {PrintedLayer.RNFL: r"RNFL.*Analysis: ?Optic Disc", PrintedLayer.GCIPL: r"Ganglion Cell.*Analysis"}
_ROWS = {
    PrintedLayer.RNFL: {"mean": "^Average RNFL Thickness"},
    PrintedLayer.GCIPL: {"mean": r"^Average GCL ?\+ ?IPL", "minimum": r"^Minimum GCL ?\+ ?IPL"},
}
_QUADRANTS = ("superior", "temporal", "inferior", "nasal")
_AS_PICTURES = "A Cirrus usually prints its figures as pictures, and these are not text. Type them."
_REACH_PT = 130  # from a caption to its ring's numbers
_MOST_NEAR = 60


def is_cirrus(page: PdfPage) -> bool:
    return bool(page.find("(Optic Disc|Macular) Cube") and page.find("Zeiss|Cirrus"))


def propose_cirrus(page: PdfPage, number: int) -> list[Proposal]:
    layer = next((layer for layer, title in _TITLES.items() if page.find(title)), None)
    if layer is None or page.find("Guided Progression"):
        raise RefusalError(
            "It is no single RNFL or ganglion cell analysis", "Type any values beside the page"
        )
    visits, proposals = printed_visits(page), []
    for place, eye in enumerate(eyes := scanned_eyes(page)):
        values_um = dict(_table_values(page, layer, eye)) | _ring_values(page, layer, eye)
        when = visits[place] if len(visits) == len(eyes) else None
        reading = Reading(Thicknesses(layer, _DEVICE, values_um), printed_identity(page), eye, when)
        proposals.append(Proposal(number, reading, () if values_um else (_AS_PICTURES,)))
    return proposals


def scanned_eyes(page: PdfPage) -> list[Eye]:
    """The eyes that head the columns of dates. The title names both, whichever was scanned."""
    if (label := page.find("^Exam Date:")) is None:
        return []
    dates = [w for w in page.words if w.is_level_with(label) and w.left > label.left and w.text[0].isdigit()]
    return [eye for eye in Eye if any(_column_eye(page, date, 3) is eye for date in dates[:_MOST_NEAR])]


def _column_eye(page: PdfPage, word: Word, lines: int) -> Eye | None:
    """The eye whose name stands nearest above the word."""
    heads = [
        (head.distance(word.x, word.y), eye)
        for eye in Eye
        for head in page.named(eye.value)
        if 0 < word.y - head.y < 1.6 * lines * word.height and abs(head.x - word.x) < 3 * word.height
    ]
    return min(heads, key=lambda head: head[0])[1] if heads else None


def _table_values(page: PdfPage, layer: PrintedLayer, eye: Eye) -> Iterator[tuple[str, float]]:
    for name, row in _ROWS[layer].items():
        label = page.find(row)
        for word in _numbers(page) if label else ():
            if (
                label
                and word.is_level_with(label)
                and word.x > label.left
                and _column_eye(page, word, 4) is eye
            ):
                yield name, float(word.text.rstrip("µμum"))
                break


def _ring_values(page: PdfPage, layer: PrintedLayer, eye: Eye) -> dict[str, float]:
    """The quadrants' caption lies between the two eyes' rings. Each ring of sectors has its own, above it."""
    is_rnfl = layer is PrintedLayer.RNFL
    if (caption := page.find("Quadrants" if is_rnfl else f"{eye.value} Sectors")) is None:
        return {}
    near = [word for word in _numbers(page) if word.distance(caption.x, caption.y) < _REACH_PT]
    names = _QUADRANTS if is_rnfl else GCIPL_SECTORS
    for ring in sorted(_rings(near[:_MOST_NEAR], len(names), eye), key=lambda ring: ring[len(ring) // 2].y):
        top, bottom = ring[0], ring[len(ring) // 2]
        is_beside = top.y < caption.y < bottom.y and (caption.x - top.x) * eye.x_sign > 0
        is_under = caption.y < top.y and abs(caption.x - top.x) < (bottom.y - top.y) / 2
        if is_beside if is_rnfl else is_under:
            return {name: float(word.text.rstrip("µμum")) for name, word in zip(names, ring, strict=True)}
    return {}


def _rings(numbers: Sequence[Word], count: int, eye: Eye) -> Iterator[list[Word]]:
    """Numbers evenly round a circle, from the top through temporal, which is a right eye's left side."""
    for top in numbers:
        for bottom in numbers:
            if (radius := (bottom.y - top.y) / 2) > 1.5 * top.height and abs(top.x - bottom.x) < top.height:
                centre = complex(top.x, top.y + radius)
                turns = (cmath.rect(radius, -eye.x_sign * math.tau * i / count) for i in range(count))
                spots = [centre - 1j * turn for turn in turns]
                ring = [min(numbers, key=lambda word: word.distance(at.real, at.imag)) for at in spots]
                if all(
                    w.distance(at.real, at.imag) < 0.4 * radius for w, at in zip(ring, spots, strict=True)
                ):
                    yield ring


def _numbers(page: PdfPage) -> list[Word]:
    return [word for word in page.words if re.fullmatch(r"[0-9]{1,3}([µμu]m)?", word.text)]
