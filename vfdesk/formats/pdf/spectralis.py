"""Proposes the figures in the pie charts of a Spectralis's single-exam reports."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.exams.printout import PrintedLayer, Proposal, Thicknesses
from vfdesk.exams.reading import Reading
from vfdesk.formats.oct.common import SPECTRALIS
from vfdesk.formats.pdf.heading import printed_identity, printed_visits
from vfdesk.formats.pdf.words import PdfPage, Word

_QUADRANTS = {"T": "temporal", "S": "superior", "N": "nasal", "I": "inferior"}
_RNFL_SECTORS = ("T", "TS", "NS", "N", "NI", "TI")
_GCIPL_SECTORS = {
    "S": "superior",
    "TS": "superotemporal",
    "TI": "inferotemporal",
    "I": "inferior",
    "NI": "inferonasal",
    "NS": "superonasal",
}
_PIE_LINES = 8  # a pie's radius, at most, in lines of its text
_MOST_LABELS = 200
_LEAST_MEAN_UM = 20  # under any eye's, and over most differences between two
_FROM_SECTORS = "The page has no quadrants, so superior and inferior are each the mean of two sectors."
_TYPE_THEM = "Type any values beside the page"


@dataclass(frozen=True, slots=True)
class _Pie:
    x: float
    layout: Eye  # temporal is on the left for a right eye
    values_um: dict[str, float]  # by label


def is_spectralis(page: PdfPage) -> bool:
    return bool(page.find("Spectralis|Heidelberg ?Engineering") and page.find("Report"))


def named_eyes(page: PdfPage) -> list[Eye]:
    return [eye for eye in Eye if page.named(eye.value)]


def propose_spectralis(page: PdfPage, number: int) -> list[Proposal]:
    # The rim's width, and the ganglion cell layer alone, are printed in pies with the very same labels.
    title = page.find("Single Exam Report")
    layer = next((each for each in PrintedLayer if title and each.value in title.text), None)
    if layer is None or page.find("Rim Width"):
        raise RefusalError("It is no single-exam report of the RNFL or the GCIPL", _TYPE_THEM)
    figures, proposals = list(_labelled_figures(page)), []
    sectors = _RNFL_SECTORS if layer is PrintedLayer.RNFL else tuple(_GCIPL_SECTORS)
    for eye in named_eyes(page):
        if (pie := _only_pie(page, eye, figures, "G", sectors)) is None:
            continue
        um, notes = pie.values_um, tuple[str, ...]()
        if layer is PrintedLayer.GCIPL:
            parts = {name: um[label] for label, name in _GCIPL_SECTORS.items()}
        else:
            quadrants = _only_pie(page, eye, figures, "S", ("T", "N", "I"))
            halves = {"S": (um["TS"] + um["NS"]) / 2, "I": (um["TI"] + um["NI"]) / 2}
            stated = quadrants.values_um if quadrants else um | halves
            parts = {name: stated[label] for label, name in _QUADRANTS.items()}
            notes = () if quadrants else (_FROM_SECTORS,)
        values = Thicknesses(layer, SPECTRALIS, {"mean": um["G"]} | parts)
        when = next(iter(printed_visits(page)), None)
        proposals.append(Proposal(number, Reading(values, printed_identity(page), eye, when), notes))
    if not proposals:
        raise RefusalError("Its figures are not text, or do not lie as on a Spectralis's page", _TYPE_THEM)
    return proposals


def _labelled_figures(page: PdfPage) -> Iterator[tuple[Word, float]]:
    """Each sector's label with the number right under it. The normal value below that is in brackets."""
    numbers = [word for word in page.words if re.fullmatch(r"-?[0-9]{1,3}", word.text)]
    for label in [w for w in page.words if w.text in ("G", *_RNFL_SECTORS, *_QUADRANTS)][:_MOST_LABELS]:
        for word in numbers:
            if (
                abs(word.x - label.x) < label.height
                and 0.5 * label.height < word.y - label.y < 1.7 * label.height
            ):
                yield label, float(word.text)
                break


def _only_pie(
    page: PdfPage, eye: Eye, figures: list[tuple[Word, float]], anchor: str, others: tuple[str, ...]
) -> _Pie | None:
    """The eye's one pie of this kind. Between the eyes' halves of a page lie pies of their differences."""
    pies = [_pie(each, figures, others) for each in figures if each[0].text == anchor]
    own = [
        pie
        for pie in pies
        if pie and pie.layout is eye and sum(pie.values_um.values()) > _LEAST_MEAN_UM * len(pie.values_um)
        if len(named_eyes(page)) == 1 or (page.width / 2 - pie.x) * eye.x_sign > 0.05 * page.width
    ]
    return own[0] if len(own) == 1 else None


def _pie(
    anchor: tuple[Word, float], figures: list[tuple[Word, float]], labels: tuple[str, ...]
) -> _Pie | None:
    at = anchor[0]
    found = {at.text: anchor}
    for label in labels:
        alike = [each for each in figures if each[0].text == label]
        nearest = min(alike, key=lambda each: each[0].distance(at.x, at.y), default=None)
        if nearest is None or nearest[0].distance(at.x, at.y) > 2 * _PIE_LINES * at.height:
            return None
        found[label] = nearest
    xs = {side: [word.x for label, (word, _) in found.items() if label[0] == side] for side in "TN"}
    temporal_x, nasal_x = (sum(xs[side]) / len(xs[side]) for side in "TN")
    if abs((temporal_x + nasal_x) / 2 - at.x) > at.height:  # some of them are another pie's
        return None
    layout = Eye.RIGHT if temporal_x < nasal_x else Eye.LEFT
    return _Pie(at.x, layout, {label: um for label, (_, um) in found.items()})
