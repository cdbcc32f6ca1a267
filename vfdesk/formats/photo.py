"""Photographs: JPEG, PNG, TIFF and BMP here, DICOM through `dicom_photo`."""

import datetime as dt
import sys
import warnings
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps, TiffImagePlugin

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Identity
from vfdesk.exams.photograph import Photograph
from vfdesk.exams.reading import Reading
from vfdesk.formats.files import SCAN_KINDS, BoundedFile, FileKind, check_size, kind_of, refusing_failure
from vfdesk.formats.pixels import (
    check_pixel_count,
    damaged_image,
    draft_if_preview,
    reduced_rgb,
    to_eight_bits,
    too_many_pixels,
)

MAX_PICTURE_MB = 500

_FORMATS = ("JPEG", "PNG", "BMP", "TIFF")
_PNG_DEPTH_OFFSET = 24  # in the header chunk, which comes first
_OTHER_BYTE_ORDER = {";16B": ";16L", ";16L": ";16B", ";16N": ";16B" if sys.byteorder == "little" else ";16L"}

# Large blocks, because after each one the decoder waits its turn behind the other threads.
ImageFile.MAXBLOCK = 2**22
# Our own pixel limit is lower than the one that Pillow warns of.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def read_photograph(path: Path, *, min_side_px: int | None = None) -> Reading[Photograph]:
    """Reads a photograph. With `min_side_px` it may be reduced, but its shorter side stays that long."""
    kind = kind_of(path)
    if kind is FileKind.DICOM:
        from vfdesk.formats.dicom import open_dicom
        from vfdesk.formats.dicom_photo import read_dicom_photograph

        return read_dicom_photograph(open_dicom(path), min_side_px)
    if kind in SCAN_KINDS:
        raise RefusalError("The file is an OCT scan, not a photograph", "Give a colour fundus photograph")
    if kind is FileKind.PDF:
        raise RefusalError("The file is a PDF, not a photograph", "Export the photograph as an image")
    if kind is not FileKind.PICTURE:
        raise RefusalError(
            "The file is not an image in a known format", "Give a JPEG, PNG, TIFF, BMP or DICOM photograph"
        )
    check_size(path, MAX_PICTURE_MB)
    with refusing_failure(damaged_image()):
        try:
            photograph = _decode(path, min_side_px)
        except Image.DecompressionBombError:
            raise too_many_pixels("well over 100 million") from None
    return Reading(photograph, Identity(), eye=None, when=None)


def _decode(path: Path, min_side_px: int | None) -> Photograph:
    with BoundedFile(str(path)) as file, Image.open(file, formats=_FORMATS) as image:
        width_px, height_px = image.size
        check_pixel_count(width_px, height_px)
        if image.mode == "F":
            raise RefusalError("The image has floating-point pixels", "Export it with 8 or 16 bits a channel")
        draft_if_preview(image, min_side_px)
        stored_size, is_deep_colour = image.size, _is_deep_colour(image, path)
        if is_deep_colour and _is_planar(image) and image.info.get("compression") == "raw":
            raise _deep_planes()  # Pillow would take each byte for a sample
        exif = image.getexif()
        camera, camera_date = _camera(exif), _camera_date(exif)
        ImageOps.exif_transpose(image, in_place=True)
        if image.size != stored_size:
            width_px, height_px = height_px, width_px
        pixels = reduced_rgb(_at_eight_bits(image, path, is_deep_colour), min_side_px)
    return Photograph(pixels, width_px, height_px, camera, camera_date)


def _at_eight_bits(image: Image.Image, path: Path, is_deep_colour: bool) -> Image.Image:
    if image.mode.startswith("I"):
        return Image.fromarray(to_eight_bits(np.asarray(image)))
    # Pillow keeps the high byte of 16-bit colour, which is all that matters unless the top bits are unused.
    if not is_deep_colour or (high_bytes := np.asarray(image)[..., :3]).max() >= 64:
        return image
    if _is_planar(image):  # Pillow gives no low bytes of these
        raise _deep_planes()
    samples = high_bytes.astype(np.uint16)
    samples <<= 8
    samples |= np.asarray(_low_bytes(path))[..., :3]
    return Image.fromarray(to_eight_bits(samples))


def _is_deep_colour(image: Image.Image, path: Path) -> bool:
    if image.mode not in ("RGB", "RGBA"):
        return False
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        return 16 in image.tag_v2.get(ExifTags.Base.BitsPerSample, ())
    if image.format != "PNG":
        return False
    with path.open("rb") as file:
        return file.read(_PNG_DEPTH_OFFSET + 1)[-1] == 16


def _is_planar(image: Image.Image) -> bool:
    is_tiff = isinstance(image, TiffImagePlugin.TiffImageFile)
    return is_tiff and image.getexif().get(ExifTags.Base.PlanarConfiguration) == 2


def _deep_planes() -> RefusalError:
    return RefusalError(
        "The TIFF file keeps its 16-bit colours in separate planes, which cannot be read",
        "Save it with interleaved colours, or as PNG",
    )


def _low_bytes(path: Path) -> Image.Image:
    """The low byte of each 16-bit colour sample, which decoding in the wrong byte order yields.

    Pillow has no mode for such samples, so this changes the tile descriptors that it documents for plugins.
    """
    with Image.open(path, formats=_FORMATS) as image:
        for i, tile in enumerate(image.tile):
            raw_mode, *rest = tile.args if isinstance(tile.args, tuple) else (str(tile.args),)
            swapped = raw_mode[:-4] + _OTHER_BYTE_ORDER[raw_mode[-4:]]
            image.tile[i] = tile._replace(args=(swapped, *rest) if rest else swapped)
        ImageOps.exif_transpose(image, in_place=True)
        return image


def _camera(exif: Image.Exif) -> str:
    make, model = (str(exif.get(tag, "")).strip("\0 ") for tag in (ExifTags.Base.Make, ExifTags.Base.Model))
    return model if model.lower().startswith(make.lower()) else f"{make} {model}".strip()


def _camera_date(exif: Image.Exif) -> dt.date | None:
    stamp = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal, "")
    try:
        return dt.date.fromisoformat(str(stamp)[:10].replace(":", "-"))
    except ValueError:
        return None
