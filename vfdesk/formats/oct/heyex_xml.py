"""Heidelberg's XML export: one file of geometry and layers, with a picture beside it for each image."""

import datetime as dt
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye, Identity, Sex, VisitTime
from vfdesk.exams.reading import Reading
from vfdesk.exams.scan import Infrared, Layer, Pixels, Scan, ScanPattern
from vfdesk.formats.oct.common import (
    EXPORT_AGAIN,
    SPECTRALIS,
    Companions,
    PendingScan,
    boundary_px,
    bscan_paths_mm,
    check_shape,
    depth_spacing_mm,
    pattern_of,
    spacing_mm,
    spacing_pair_mm,
)
from vfdesk.formats.oct.pictures import read_grey
from vfdesk.formats.values import composed, quoted
from vfdesk.formats.xml_tree import check_not_nested, number_in, text_in
from vfdesk.perimetry.grids import Floats
from vfdesk.phrases import phrase

_EYES = {"R": Eye.RIGHT, "L": Eye.LEFT}
_SEXES = {sex.value: sex for sex in Sex}
_LAYERS = {layer.value: layer for layer in Layer} | {"NFL": Layer.RNFL}
_GEOMETRY = "OphthalmicAcquisitionContext"


def is_heyex(root: Element) -> bool:
    return root.tag == "HEDX"


def heyex_companions(path: Path, root: Element) -> Companions:
    """The export's pictures.

    Names are looked up in the folder's listing and never joined to a path, so none can lead out of it.
    """
    folder = path.parent.resolve()
    beside = {file.name.casefold(): file for file in folder.iterdir()}
    named = {
        name: beside[name.casefold()] for name in map(_name, root.iter("Image")) if name.casefold() in beside
    }
    return {name: file for name, file in named.items() if file.resolve().parent == folder}


def heyex_scans(root: Element, companions: Companions) -> Iterator[PendingScan]:
    check_not_nested(root, "Patient")
    for patient in root.iter("Patient"):
        for study in patient.findall("Study"):
            for series in study.findall("Series"):
                images = _images(series, "OCT")
                are_apart = _own_text(series, "Type") in ("Section", "Circle")
                for group in ([image] for image in images) if are_apart else filter(None, [images]):
                    yield partial(_reading, patient, study, series, group, companions)


def _reading(
    patient: Element, study: Element, series: Element, images: list[Element], companions: Companions
) -> Reading[Scan]:
    identity = Identity(
        _own_text(patient, "PatientID"),
        _own_text(patient, "LastName"),
        _own_text(patient, "FirstNames"),
        _date(patient.find("Birthdate")),
        _SEXES.get(_own_text(patient, "Sex")),
    )
    sides = {_own_text(part, "Laterality") for part in (series, *images)} - {""}
    eye = _EYES.get(sides.pop()) if len(sides) == 1 else None
    date = _date(study.find("StudyDate"))
    return Reading(_scan(series, images, companions), identity, eye, VisitTime(date) if date else None)


def _scan(series: Element, images: list[Element], companions: Companions) -> Scan:
    first = images[0]
    ascans, depth_px = (int(side_px or 0) for side_px in _size(first))
    check_shape(len(images), depth_px, ascans)
    if any(_size(image) != _size(first) for image in images):
        raise RefusalError("The scan's B-scans differ in size", "Export it as .vol")
    bscans = np.stack([_pixels(image, companions) for image in images])
    pattern = pattern_of(len(images), _own_text(series, "Type") == "Circle" or _is_ring(first))
    ends_mm = np.array([_ends_mm(image) for image in images], dtype=float)
    are_rings = (pattern is ScanPattern.RING or _is_ring(image) for image in images)
    paths_mm = bscan_paths_mm(ends_mm, are_rings, ascans)
    lateral_mm, axial_mm = spacing_mm(_scales_mm(first)[0]), depth_spacing_mm(_scales_mm(first)[1])
    layers_px = _layers_px(images, depth_px, ascans)
    infrared = _infrared(series, first, companions)
    return Scan(pattern, bscans, infrared, lateral_mm, axial_mm, paths_mm, layers_px, SPECTRALIS)


def _infrared(series: Element, bscan: Element, companions: Companions) -> Infrared | None:
    """The series' infrared image. Where each B-scan has its own, it comes just before that B-scan."""
    localisers, places = _images(series, "LOCALIZER"), {part: place for place, part in enumerate(series)}
    earlier = [image for image in localisers if places[image] < places[bscan]]
    for image in earlier[-1:] or localisers:
        return Infrared(_pixels(image, companions), spacing_pair_mm(*_scales_mm(image)))
    return None


def _pixels(image: Element, companions: Companions) -> Pixels:
    if (name := _name(image)) not in companions:
        raise RefusalError(
            phrase("The export's image {} is not in the XML file's folder", quoted(name)),
            "Copy the whole export",
        )
    pixels = read_grey(companions[name])
    if pixels.shape[::-1] != _size(image):
        raise RefusalError(
            phrase("The image {} is not of the size that the XML states", quoted(name)), EXPORT_AGAIN
        )
    return pixels


def _layers_px(images: list[Element], depth_px: int, ascans: int) -> dict[Layer, Floats]:
    layers_px: dict[Layer, Floats] = {}
    for index, image in enumerate(images):
        for line in image.iter("SegLine"):
            layer = _LAYERS.get(_own_text(line, "Name"))
            if layer and _own_text(line, "Enabled") != "false":
                if layer not in layers_px:
                    layers_px[layer] = np.full((len(images), ascans), np.nan)
                layers_px[layer][index] = boundary_px(_depths_px(line, ascans), depth_px)
    return layers_px


def _depths_px(line: Element, ascans: int) -> Floats:
    try:
        return np.array(_own_text(line, "Array").replace(",", ".").split(), dtype=float).reshape(ascans)
    except ValueError:
        name = _own_text(line, "Name")
        raise RefusalError(
            phrase("The layer {} lacks a number for each A-scan", name), EXPORT_AGAIN
        ) from None


def _images(series: Element, kind: str) -> list[Element]:
    return [image for image in series.findall("Image") if text_in(image, "ImageType/Type") == kind]


def _name(image: Element) -> str:
    """An image's file name. The rest of its address belongs to the computer that exported it."""
    return re.split(r"[\\/]", text_in(image, "ExamURL"))[-1]


def _size(image: Element) -> tuple[float | None, ...]:
    return tuple(number_in(image, f"{_GEOMETRY}/{side}") for side in ("Width", "Height"))


def _scales_mm(image: Element) -> tuple[float | None, float | None]:
    return number_in(image, f"{_GEOMETRY}/ScaleX"), number_in(image, f"{_GEOMETRY}/ScaleY")


def _is_ring(image: Element) -> bool:
    return image.find(f"{_GEOMETRY}/Center") is not None


def _ends_mm(image: Element) -> list[list[float | None]]:
    ends = ("Start", "Center" if _is_ring(image) else "End")
    return [[number_in(image, f"{_GEOMETRY}/{end}/Coord/{axis}") for axis in "XY"] for end in ends]


def _own_text(parent: Element, tag: str) -> str:
    """The text of a direct child. Names such as Type and Laterality come again further down."""
    return composed(" ".join((parent.findtext(tag) or "").split()))


def _date(parent: Element | None) -> dt.date | None:
    if parent is None:
        return None
    try:
        return dt.date(*(int(text_in(parent, part)) for part in ("Year", "Month", "Day")))
    except (ValueError, OverflowError):
        return None
