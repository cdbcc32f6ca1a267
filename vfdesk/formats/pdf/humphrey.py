"""Proposes the field on a Humphrey's Single Field Analysis."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import DeviceFigures, FieldTest, Reliability
from vfdesk.exams.identity import Eye
from vfdesk.exams.printout import Proposal
from vfdesk.exams.reading import Reading
from vfdesk.formats.dicom_codes import HEMIFIELD_RESULTS, STRATEGIES
from vfdesk.formats.field_details import parse_share
from vfdesk.formats.pdf.heading import printed_identity, printed_visits
from vfdesk.formats.pdf.number_maps import NumberMap, number_maps
from vfdesk.formats.pdf.words import PdfPage
from vfdesk.formats.perimeters import index_level_in, of_size, parse_strategy, pattern_in, unsupported
from vfdesk.formats.values import parse_duration_s, parse_eye, parse_time, quoted, squeezed
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import GRIDS_24_2C, Floats, Grid, Scale
from vfdesk.perimetry.norms import NORMAL_LEVEL
from vfdesk.phrases import phrase

Value = TypeVar("Value")

_PATTERN = r"(?: ?\d\d-2C?)?\b:?"  # newer software writes MD24-2
# In the order of `HEMIFIELD_RESULTS`. The last that fits counts.
_HEMIFIELD_WORDS = ("within", "outside", "borderline", "abnormally", "general", "borderline.*general")
_TYPE_IT = "Type the values beside the page"


def is_humphrey(page: PdfPage) -> bool:
    return bool(page.find("Threshold Test") and page.find("Single Field Analysis|Humphrey|Zeiss"))


def printed_eyes(page: PdfPage) -> set[Eye]:
    stated = {_parsed(parse_eye, page.value("Eye:"))} | {eye for eye in Eye if page.named(eye.value)}
    return {eye for eye in stated if eye}


def propose_field(page: PdfPage, number: int) -> Proposal:
    """Refuses a page that has no single test which vfdesk can follow."""
    if not (page.find("Single Field Analysis") and (title := page.find("Threshold Test"))):
        raise RefusalError("It is no Single Field Analysis", _TYPE_IT)
    size, _, colour = page.value("Stimulus:").partition(",")
    if colour.strip().lower() not in ("", "white"):
        raise unsupported(f"a test with the stimulus colour {quoted(colour.strip())}")
    strategy, grid = parse_strategy(page.value("Strategy:")), of_size(pattern_in(title.text), size)
    if grid in GRIDS_24_2C:
        raise RefusalError("A 24-2C's numbers are not read", _TYPE_IT)
    thresholds, total, pattern = _maps(page, grid)
    eye = _eye(page, grid, thresholds, total)
    notes = [] if size else ["The stimulus size could not be read. Check that it is III."]
    if any(re.fullmatch(r"\(<?\d+\)", word.text) for word in page.words):
        notes.append("Retests in brackets are not read. Type the mean of the two values.")
    (md_db, md_level), (psd_db, psd_level) = _index(page, "MD"), _index(page, "PSD")
    losses, positives, negatives = map(
        page.value, ("Fixation Losses:", "False POS Errors:", "False NEG Errors:")
    )
    test = FieldTest(
        grid,
        Scale.HUMPHREY,
        Field.from_values(grid, _values_db(thresholds, grid, eye), Scale.HUMPHREY),
        time_of_day=_parsed(parse_time, page.value("Time:")),
        strategy=next((name for name in STRATEGIES if squeezed(name) == squeezed(strategy)), strategy),
        duration_s=_parsed(parse_duration_s, page.value("Test Duration:")),
        perimeter="Humphrey",
        reliability=Reliability(_share(positives), _share(negatives), _share(losses)),
        device_figures=DeviceFigures(
            md_db,
            psd_db,
            _index(page, "VFI")[0],
            _hemifield(page),
            _deviations_db(total, grid, eye),
            _deviations_db(pattern, grid, eye),
            md_level,
            psd_level,
        ),
    )
    when = next(iter(printed_visits(page)), None)
    return Proposal(
        number, Reading(test, printed_identity(page), eye, when), tuple(notes), (losses, positives, negatives)
    )


def _maps(page: PdfPage, grid: Grid) -> tuple[NumberMap, NumberMap | None, NumberMap | None]:
    """The thresholds stand alone at the top. Below, each map of deviations goes by its caption."""
    maps = number_maps(page, grid)
    first, others = next(iter(maps), None), maps[1:]
    if (
        first is None
        or any(text.startswith("-") for text in first.texts.values())
        or any(each.y - first.y < 4 * first.step for each in others)
    ):
        raise RefusalError("Its thresholds are not text, or do not lie as on a Humphrey's page", _TYPE_IT)
    if len(first.texts) > len(grid) + 2:
        raise RefusalError(phrase("It has more thresholds than a {}", grid.name), _TYPE_IT)
    captions = {name: run for name in ("Total", "Pattern") if (run := page.find(f"^{name}( Deviation)?$"))}
    named = {}
    for each in others:
        gaps = {name: abs(run.x - each.x) for name, run in captions.items()}
        if gaps and min(gaps.values()) < 6 * each.step:
            named[min(gaps, key=gaps.__getitem__)] = each
    return first, named.get("Total"), named.get("Pattern")


def _eye(page: PdfPage, grid: Grid, thresholds: NumberMap, total: NumberMap | None) -> Eye:
    """The printed eye, which the nasal points and the blind spot's gap must bear out."""
    if len(eyes := printed_eyes(page)) != 1:
        raise RefusalError("It does not say clearly which eye it is of", _TYPE_IT)

    def found(eye: Eye) -> int:
        deviations_db = _deviations_db(total, grid, eye)
        return int(
            np.isfinite(
                [*_values_db(thresholds, grid, eye), *(() if deviations_db is None else deviations_db)]
            ).sum()
        )

    if found((eye := eyes.pop()).other) > found(eye):
        raise RefusalError(phrase("It says {}, but its points lie as for the other eye", eye.value), _TYPE_IT)
    return eye


def _values_db(numbers: NumberMap, grid: Grid, eye: Eye) -> Floats:
    texts = (numbers.texts.get((x * eye.x_sign, y), "nan") for x, y in grid.xy_deg.tolist())
    return np.array([-1.0 if text == "<0" else float(text) for text in texts])


def _deviations_db(numbers: NumberMap | None, grid: Grid, eye: Eye) -> Floats | None:
    return np.where(grid.blind_spot, np.nan, _values_db(numbers, grid, eye)) if numbers else None


def _index(page: PdfPage, name: str) -> tuple[float | None, float | None]:
    """An index and its level. One that is printed without a P is normal."""
    text = " ".join(page.texts_after(name + _PATTERN + r"(?=\s*$|\s*[-+0-9])"))
    if match := re.match(r"([-+]?\d{1,3}(?:[.,]\d+)?) ?(dB|%)", text):
        return float(match[1].replace(",", ".")), index_level_in(text) or NORMAL_LEVEL
    return None, None


def _hemifield(page: PdfPage) -> str:
    """The result stands beside its label or under it, and may take two lines."""
    if (label := page.find(r"^GHT\b")) is None:
        return ""
    near = (
        run for run in page.runs if run.right > label.left and -0.5 < (run.y - label.y) / label.height < 3.5
    )
    text = " ".join(run.text for run in near).lower()
    results = zip(HEMIFIELD_RESULTS, _HEMIFIELD_WORDS, strict=True)
    return ["", *(result.meaning for result, words in results if re.search(words, text))][-1]


def _share(text: str) -> float | None:
    return _parsed(lambda each: parse_share(each, 100), text)


def _parsed(parse: Callable[[str], Value], text: str) -> Value | None:
    with suppress(RefusalError):
        return parse(text)
    return None
