"""DICOM ophthalmic tomography. It carries no layers, and its localiser is a file of its own."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image
from pydicom import Dataset, uid

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.exams.reading import Reading
from vfdesk.exams.scan import Infrared, Scan, line_path_mm
from vfdesk.formats.dicom import (
    device_of,
    eye_of,
    first_item,
    identity_of,
    items_of,
    numbers_of,
    open_dicom,
    read_elements,
    refusing_damage,
    text_of,
    visit_of,
)
from vfdesk.formats.dicom_photo import all_frames, frame_count, read_dicom_photograph, refuse_if_scrambled
from vfdesk.formats.files import FileKind, kind_of, of_type
from vfdesk.formats.oct.common import (
    Companions,
    check_shape,
    depth_spacing_mm,
    pattern_of,
    spacing_mm,
    spacing_pair_mm,
)
from vfdesk.formats.oct.series import is_round
from vfdesk.perimetry.grids import Floats


def is_tomography(dataset: Dataset) -> bool:
    with refusing_damage():
        kind = dataset.SOPClassUID
        return kind == uid.OphthalmicTomographyImageStorage or text_of(dataset, "Modality") == "OPT"


def dicom_companions(path: Path, dataset: Dataset) -> Companions:
    """The scan's localiser, if it is in the same folder."""
    with refusing_damage():
        location = _group(dataset, 0, "OphthalmicFrameLocationSequence")
        wanted = text_of(
            location or _group(dataset, 0, "ReferencedImageSequence"), "ReferencedSOPInstanceUID"
        )
    found = wanted and _instances(path.parent.resolve(), path.parent.stat().st_mtime_ns).get(wanted)
    return {wanted: found} if found else {}


def read_dicom_tomography(dataset: Dataset, companions: Companions) -> Reading[Scan]:
    with refusing_damage():
        refuse_if_scrambled(dataset)
        if dataset.get("SamplesPerPixel") != 1:
            raise RefusalError(
                "The DICOM file holds no grey B-scans", "Export the scan itself, not its report"
            )
        count = frame_count(dataset)
        check_shape(count, of_type(dataset.Rows, int), of_type(dataset.Columns, int))
        measures = (_group(dataset, frame, "PixelMeasuresSequence") or dataset for frame in range(count))
        spacings = [tuple(numbers_of(each, "PixelSpacing") or (0, 0)) for each in measures]
        axial_mm, lateral_mm = depth_spacing_mm(spacings[0][0]), spacing_mm(spacings[0][1])
        paths_px = _paths_px(dataset, count)
        if len({depth for depth, _ in spacings}) > 1:
            raise RefusalError("The scan's B-scans differ in their depth spacing", "Export them apart")
        if paths_px is None and len(set(spacings)) > 1:
            lateral_mm = None  # no one figure holds for them all
        scan = Scan(
            pattern_of(count, paths_px is not None and is_round(paths_px[0])),
            all_frames(dataset).reshape(count, dataset.Rows, dataset.Columns),
            next((_localiser(path, dataset) for path in companions.values()), None),
            lateral_mm,
            axial_mm,
            device=device_of(dataset),
        )
        eye, (when, _) = eye_of(dataset), visit_of(dataset)
        if paths_px is not None:
            scan = _placed(scan, paths_px, eye)
        return Reading(scan, identity_of(dataset), eye, when)


def _group(dataset: Dataset, frame: int, keyword: str) -> Dataset:
    """A frame's functional group, its own or the shared one; empty if there is neither."""
    own = items_of(dataset, "PerFrameFunctionalGroupsSequence")[frame : frame + 1]
    for groups in (*own, *items_of(dataset, "SharedFunctionalGroupsSequence")):
        if groups.get(keyword):
            return first_item(groups, keyword)
    return Dataset()


def _paths_px(dataset: Dataset, count: int) -> Floats | None:
    """Each B-scan's path on the localiser, or None.

    The standard gives a row and then a column, either for a line's ends or for every A-scan.
    """
    paths_px = []
    for frame in range(count):
        location = _group(dataset, frame, "OphthalmicFrameLocationSequence")
        if text_of(location, "OphthalmicImageOrientation") == "TRANSVERSE":
            raise RefusalError("The DICOM file holds en-face images, not B-scans", "Export the B-scans")
        points_px = np.array(numbers_of(location, "ReferenceCoordinates"), dtype=float).reshape(-1, 2)[
            :, ::-1
        ]
        if len(points_px) not in (2, dataset.Columns) or not np.isfinite(points_px).all():
            return None
        is_line = len(points_px) == 2
        paths_px.append(line_path_mm(points_px[0], points_px[1], dataset.Columns) if is_line else points_px)
    return np.array(paths_px)


def _placed(scan: Scan, paths_px: Floats, eye: Eye | None) -> Scan:
    bscans, paths_px = scan.bscans.copy(), paths_px.copy()
    for frame, path_px in enumerate(paths_px):
        if eye and is_round(path_px):
            order = _from_temporal(path_px, eye)
            bscans[frame], paths_px[frame] = bscans[frame][:, order], path_px[order]
    scan = replace(scan, bscans=bscans)
    mm_per_px = scan.infrared.mm_per_px if scan.infrared else None
    step_px = float(np.median(np.linalg.norm(np.diff(paths_px[0], axis=0), axis=1)))
    if mm_per_px is None and scan.lateral_mm_per_px and step_px:
        mm_per_px = (scan.lateral_mm_per_px / step_px,) * 2
    if mm_per_px is None:
        return scan
    infrared = scan.infrared and replace(scan.infrared, mm_per_px=mm_per_px)
    return replace(scan, infrared=infrared, paths_mm=paths_px * mm_per_px)


def _from_temporal(ring_px: Floats, eye: Eye) -> list[int]:
    """The order of A-scans that runs temporal, superior, nasal, inferior.

    The standard lets a ring start anywhere and run either way. A right eye's temporal side is leftward.
    """
    right, down = (ring_px - ring_px.mean(axis=0)).T
    steps = np.arctan2(-down, -right * eye.x_sign) * len(ring_px) / (2 * np.pi)
    return np.argsort((steps + 0.5) % len(ring_px)).tolist()


def _localiser(path: Path, scan: Dataset) -> Infrared:
    dataset = open_dicom(path)
    if text_of(dataset, "PatientID") != text_of(scan, "PatientID"):
        raise RefusalError("The scan's localiser has another patient's ID", "Export both files again")
    grey = Image.fromarray(read_dicom_photograph(dataset, None).content.pixels).convert("L")
    down_mm, across_mm = numbers_of(dataset, "PixelSpacing") or (0, 0)
    return Infrared(np.asarray(grey), spacing_pair_mm(across_mm, down_mm))


@lru_cache(maxsize=1)
def _instances(folder: Path, _changed_ns: int) -> dict[str, Path]:
    """A folder's DICOM files by instance UID.

    It is cached, or the folder would be read once for each scan.
    """
    instances = {}
    for path in sorted(folder.iterdir()):
        try:
            if kind_of(path) is FileKind.DICOM:
                with refusing_damage():
                    tags = read_elements(path, stop_before_pixels=True)
                    instances[text_of(tags, "SOPInstanceUID")] = path
        except RefusalError:
            continue  # it is reported when it is read for its own sake
    return instances
