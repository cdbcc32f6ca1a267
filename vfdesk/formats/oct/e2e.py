"""Heidelberg's E2E archive, through eyepy.

eyepy's volumes refuse rings and lose the depth spacing, so the scans are put together here from its slices.
"""

import datetime as dt
import struct
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from eyepy.io.he.e2e_format import TypesEnum, type10004_format
from eyepy.io.he.e2e_reader import MEDIUM_EYE_LENGTH_UM_PER_DEG, HeE2eReader

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye, Identity, Sex
from vfdesk.exams.reading import Reading
from vfdesk.exams.scan import Infrared, Layer, Scan
from vfdesk.formats.files import BoundedFile, refusing_failure
from vfdesk.formats.oct import vol_layout
from vfdesk.formats.oct.common import (
    EXPORT_AGAIN,
    SPECTRALIS,
    PendingScan,
    boundary_px,
    bscan_paths_mm,
    check_shape,
    depth_spacing_mm,
    displayed,
    pattern_of,
    spacing_mm,
)
from vfdesk.formats.oct.series import JoinedSeries
from vfdesk.perimetry.grids import Floats
from vfdesk.phrases import phrase

# eyepy's series and slices, and its record of a B-scan's geometry.
Series = Any
Slice = Any
Geometry = Any

_SEXES = {sex.value: sex for sex in Sex}
_EYES = {ord("R"): Eye.RIGHT, ord("L"): Eye.LEFT}
_FIRST_INDEX, _CONTAINER_BYTES, _MOST_ENTRIES = 88, 60, 1 << 16
_INDEX, _ENTRY = struct.Struct("<12s24xI12x"), struct.Struct("<3I32x")
_STUDY_TYPE, _STUDY = 58, struct.Struct("<6xd77x")
_INFRARED_TYPE = 0x02010201
_USUAL_SPAN_DEG = 30
_MM_PER_DEG = MEDIUM_EYE_LENGTH_UM_PER_DEG / 1000


class _Reader(HeE2eReader):  # type: ignore[misc]
    def inspect(self, **_: object) -> str:
        """On opening, eyepy would parse records for a description, trusting the lengths that they state."""
        return ""


def e2e_scans(path: Path) -> Iterator[PendingScan]:
    """Yields the file's scans. Each must be read before the next is asked for."""
    with refusing_failure(_damaged()), BoundedFile(str(path)) as file:
        _check_indexes(path)
        reader = _Reader(path)
        reader.file_object = file  # as entering it would
        unplaced = []
        for series in reader.series:
            slices = [each for each in series.slices.values() if TypesEnum.bscanmeta in each.folders]
            slices.sort(key=lambda each: (_geometry(each).aktImage, each.id))
            geometries = [_geometry(each) for each in slices]
            if not slices:
                count = sum(_holds_bscan(each) for each in series.slices.values())
                unplaced += [partial(_refuse_unplaced, series.id, count)] * bool(count)
            elif geometries[0].scan_pattern not in (vol_layout.LINE, vol_layout.RING):
                yield partial(_reading, series, slices)
            elif (
                geometries[0].n_bscans > 1 < len(slices)
                and len({(g.size_x, g.size_y) for g in geometries}) == 1
            ):
                yield JoinedSeries(partial(_reading, series, slices), len(slices))
            else:
                yield from (partial(_reading, series, [each]) for each in slices)
        yield from unplaced  # last, so that the others keep their numbers


def _records(holder: Any, kind: TypesEnum) -> Iterator[Any]:
    """The records that the index lists as of this kind. eyepy parses each by the kind in its own header."""
    for folder in holder.folders.get(kind, []):
        if folder.header.type != kind:
            raise _damaged()
        yield folder.data


def _holds_bscan(part: Slice) -> bool:
    return any(image.type != _INFRARED_TYPE for image in _records(part, TypesEnum.image))


def _refuse_unplaced(series_id: int, count: int) -> Reading[Scan]:
    raise RefusalError(
        phrase("Series {} is left out: the file does not say where its {} B-scans lie", series_id, count),
        "Export that series as .vol or XML",
    )


def _check_indexes(path: Path) -> None:
    """Checks the chain of indexes, which eyepy would follow anywhere without noticing a truncated file."""
    file_bytes, seen = path.stat().st_size, set()
    with path.open("rb") as file:
        file.seek(_FIRST_INDEX)
        while (heading := file.read(_INDEX.size)).startswith(b"MDbDir"):
            count = _INDEX.unpack(heading)[1]
            if file.tell() in seen or not 0 < count <= _MOST_ENTRIES:
                raise _damaged()
            seen.add(file.tell())
            for _ in range(count):
                place, start, size_bytes = _ENTRY.unpack(file.read(_ENTRY.size))
                end = start + _CONTAINER_BYTES + size_bytes
                if start > place and end > file_bytes:  # other entries are unused
                    raise _damaged()
            file.seek(end)
    if not seen:
        raise _damaged()


def _reading(series: Series, slices: list[Slice]) -> Reading[Scan]:
    with refusing_failure(_damaged()):
        identity = Identity()
        if stated := next(_records(series.patient, TypesEnum.patient), None):
            # The birth date is left out: the published readers disagree on how it is stored.
            names = (stated.patient_id.strip(), stated.surname.strip(), stated.firstname.strip())
            identity = Identity(*names, sex=_SEXES.get(stated.sex))
        sides = {_EYES.get(each.laterality.value) for each in _records(series, TypesEnum.laterality)}
        scanned = dt.date.fromisoformat(_geometry(slices[0]).acquisitionTime[:10])
        when = vol_layout.visit_of((scanned - vol_layout.DAY_ZERO).days, _visit_days(series))
        return Reading(_scan(series, slices), identity, sides.pop() if len(sides) == 1 else None, when)


def _visit_days(series: Series) -> float:
    """The study's date, which eyepy does not read. LibE2E takes it from a record of just this size."""
    for folder in series.study.folders.get(_STUDY_TYPE, []):
        if folder.size == _STUDY.size:
            return float(_STUDY.unpack(folder.get_bytes())[0])
    return 0


def _scan(series: Series, slices: list[Slice]) -> Scan:
    geometries = [_geometry(each) for each in slices]
    first = geometries[0]
    is_whole_series = len(slices) > 1 or first.scan_pattern not in (vol_layout.LINE, vol_layout.RING)
    if is_whole_series and first.n_bscans > len(slices):
        raise _damaged()
    check_shape(len(slices), first.size_y, first.size_x)
    pattern = pattern_of(len(slices), first.scan_pattern == vol_layout.RING)
    bscans = np.stack([displayed(each.get_bscan()) for each in slices])
    if bscans.shape[1:] != (first.size_y, first.size_x):
        raise _damaged()
    image = _infrared_image([slices[0], series] if len(slices) == 1 else [series])
    span_deg = _span_deg(image.width if image else 0, first)
    paths_mm = _paths_mm(geometries, span_deg)
    lateral_mm = None if paths_mm is None else float(np.linalg.norm(paths_mm[0, 1] - paths_mm[0, 0]))
    return Scan(
        pattern,
        bscans,
        _infrared(image, span_deg, paths_mm) if image else None,
        spacing_mm(lateral_mm),
        depth_spacing_mm(first.scale_y),
        paths_mm,
        _layers_px(slices, first),
        SPECTRALIS,
        nominal_width=True,
    )


def _paths_mm(geometries: list[Geometry], span_deg: float) -> Floats | None:
    """The file gives degrees from the middle of the infrared image. Each B-scan states its own shape."""
    are_rings = [each.scan_pattern == vol_layout.RING for each in geometries]
    ends_deg = np.array(
        [
            [(g.start_x, g.start_y), (g.center_x, g.center_y) if is_ring else (g.end_x, g.end_y)]
            for g, is_ring in zip(geometries, are_rings, strict=True)
        ]
    )
    return bscan_paths_mm((ends_deg + span_deg / 2) * _MM_PER_DEG, are_rings, geometries[0].size_x)


def _infrared_image(holders: list[Any]) -> Any:
    images = (image for holder in holders for image in _records(holder, TypesEnum.image))
    return next((image for image in images if image.type == _INFRARED_TYPE and image.data.size), None)


def _span_deg(width_px: int, bscan: Geometry) -> float:
    """The infrared image's width in degrees, which the file does not state.

    The device has 128 pixels to 5°, or twice that at high resolution.
    """
    length_deg = np.hypot(bscan.end_x - bscan.start_x, bscan.end_y - bscan.start_y)
    is_dense_line = bscan.scan_pattern != vol_layout.RING and bscan.size_x > 45 * length_deg
    span_deg = width_px / 128 * 5 / (2 if width_px > 768 or (width_px == 768 and is_dense_line) else 1)
    return span_deg if span_deg in (15, 20, 25) else _USUAL_SPAN_DEG


def _infrared(image: Any, span_deg: float, paths_mm: Floats | None) -> Infrared:
    span_mm = span_deg * _MM_PER_DEG
    is_wide_field = paths_mm is not None and np.abs(paths_mm / span_mm - 0.5).max() > 0.51
    return Infrared(image.data, None if is_wide_field else (span_mm / image.width,) * 2)


def _layers_px(slices: list[Slice], geometry: Geometry) -> dict[Layer, Floats]:
    stated: list[dict[int, Floats]] = [
        each.get_layers() if TypesEnum.layer_annotation in each.folders else {} for each in slices
    ]
    missing = np.full(geometry.size_x, np.nan)
    layers_px = {
        layer: boundary_px(np.array([rows.get(row, missing) for rows in stated]), geometry.size_y)
        for layer, row in vol_layout.LAYER_ROWS.items()
    }
    return {layer: depths_px for layer, depths_px in layers_px.items() if np.isfinite(depths_px).any()}


def _geometry(bscan: Slice) -> Geometry:
    return type10004_format.parse(bscan.folders[TypesEnum.bscanmeta][0].get_bytes())


def _damaged() -> RefusalError:
    return RefusalError(
        "The Heidelberg E2E file is truncated, damaged or of an unknown version",
        phrase("{}, if possible as .vol or XML", EXPORT_AGAIN),
    )
