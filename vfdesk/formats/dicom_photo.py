"""Photographs in DICOM files."""

import io
import struct

import numpy as np
from numpy.typing import NDArray
from PIL import Image, JpegImagePlugin
from pydicom import Dataset, uid
from pydicom.encaps import generate_frames, get_frame
from pydicom.pixels import apply_color_lut, get_decoder, pixel_array

from vfdesk.errors import RefusalError
from vfdesk.exams.photograph import Photograph
from vfdesk.exams.reading import Reading
from vfdesk.formats.dicom import device_of, eye_of, identity_of, refusing_damage, text_of, visit_of
from vfdesk.formats.files import PRINT_IT, of_type
from vfdesk.formats.gdcm_process import frames_by_gdcm
from vfdesk.formats.pixels import (
    check_pixel_count,
    damaged_image,
    draft_if_preview,
    reduced_rgb,
    to_eight_bits,
)
from vfdesk.phrases import phrase

PHOTOGRAPH_CLASSES = {
    uid.OphthalmicPhotography8BitImageStorage,
    uid.OphthalmicPhotography16BitImageStorage,
    uid.WideFieldOphthalmicPhotographyStereographicProjectionImageStorage,
    uid.WideFieldOphthalmicPhotography3DCoordinatesImageStorage,
    uid.VLPhotographicImageStorage,
    uid.SecondaryCaptureImageStorage,
    uid.MultiFrameTrueColorSecondaryCaptureImageStorage,
    uid.MultiFrameGrayscaleByteSecondaryCaptureImageStorage,
    uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage,
}
# Named, so that pydicom does not try GDCM first, in this process.
_PLUGINS = {
    uid.JPEGBaseline8Bit: "pillow",
    uid.RLELossless: "pydicom",
    **dict.fromkeys(uid.JPEG2000TransferSyntaxes, "pylibjpeg"),
}
_JPEG_SYNTAXES = (*uid.JPEGTransferSyntaxes, *uid.JPEGLSTransferSyntaxes)
_PICTURE_SYNTAXES = (*_JPEG_SYNTAXES, *uid.JPEG2000TransferSyntaxes)
_PICTURE_STARTS = (b"\xff\xd8", b"\xff\x4f\xff\x51", b"\0\0\0\x0cjP")
_END_OF_JPEG = b"\xff\xd9"
# The markers that start a frame's header: JPEG's (ITU-T T.81, table B.1) and JPEG-LS's.
_START_OF_FRAME = {*range(0xFFC0, 0xFFD0), 0xFFF7} - {0xFFC4, 0xFFC8, 0xFFCC}
_MOST_PADDING_BYTES = 1024
_GIVE_A_PHOTOGRAPH = "Give a colour fundus photograph"


def read_dicom_photograph(dataset: Dataset, min_side_px: int | None) -> Reading[Photograph]:
    """Reads the photograph. If the file has several frames, it is the first."""
    with refusing_damage():
        _check_kind(dataset)
        check_pixel_count(of_type(dataset.Columns, int), of_type(dataset.Rows, int))
        pixels = reduced_rgb(_first_frame(dataset, min_side_px), min_side_px)
        photograph = Photograph(pixels, dataset.Columns, dataset.Rows, device_of(dataset))
        when, _ = visit_of(dataset)
        return Reading(photograph, identity_of(dataset), eye_of(dataset), when)


def all_frames(dataset: Dataset) -> NDArray[np.uint8]:
    """All the frames, at one brightness scale. Check the size first, and call it under `refusing_damage`."""
    _check_compression(dataset)
    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax.is_compressed:
        count = frame_count(dataset)
        for number, frame in enumerate(generate_frames(dataset.PixelData, number_of_frames=count), start=1):
            _check_frame(frame, dataset)
            if number > count:
                raise damaged_image()
        if syntax in _JPEG_SYNTAXES and syntax not in _PLUGINS:
            return _displayed(frames_by_gdcm(str(dataset.filename), only_first=False), dataset)
    return _displayed(pixel_array(dataset, decoding_plugin=_PLUGINS.get(syntax, "")), dataset)


def refuse_if_scrambled(dataset: Dataset) -> None:
    """Some Cirrus exports shuffle the compressed pixels, so that they no longer start as a picture does."""
    if "CIRRUS" in device_of(dataset).upper() and dataset.file_meta.TransferSyntaxUID in _PICTURE_SYNTAXES:
        frame = get_frame(dataset.PixelData, 0, number_of_frames=frame_count(dataset))
        if not frame.startswith(_PICTURE_STARTS):
            raise RefusalError("This Zeiss Cirrus file has scrambled pixels", PRINT_IT)


def _check_kind(dataset: Dataset) -> None:
    refuse_if_scrambled(dataset)
    if dataset.SOPClassUID == uid.OphthalmicTomographyImageStorage or text_of(dataset, "Modality") == "OPT":
        raise RefusalError("The DICOM file is an OCT scan, not a photograph", _GIVE_A_PHOTOGRAPH)
    if dataset.SOPClassUID not in PHOTOGRAPH_CLASSES:
        kind = uid.UID(dataset.SOPClassUID).name.removesuffix(" Storage")
        raise RefusalError(
            phrase("The DICOM file is not a photograph: its kind is {}", kind), _GIVE_A_PHOTOGRAPH
        )
    _check_compression(dataset)


def _check_compression(dataset: Dataset) -> None:
    syntax = of_type(dataset.file_meta.TransferSyntaxUID, uid.UID)
    try:
        get_decoder(syntax)
    except NotImplementedError:
        raise RefusalError(
            phrase("The DICOM file's compression cannot be read ({})", syntax.name),
            "Export it uncompressed, or as JPEG, JPEG-LS, JPEG 2000 or RLE",
        ) from None


def _first_frame(dataset: Dataset, min_side_px: int | None) -> Image.Image:
    syntax = dataset.file_meta.TransferSyntaxUID
    is_jpeg = syntax in _JPEG_SYNTAXES
    if syntax.is_compressed:
        frame = get_frame(dataset.PixelData, 0, number_of_frames=frame_count(dataset))
        _check_frame(frame, dataset)
        if syntax == uid.JPEGBaseline8Bit and _knows_its_colours(frame, dataset):
            return _drafted_jpeg(frame, min_side_px)
        if syntax in _PICTURE_SYNTAXES:
            dataset.PlanarConfiguration = 0  # the stream has its own order, whatever the tag says
        if syntax in uid.JPEG2000TransferSyntaxes and _undoes_its_colour_transform(frame):
            dataset.PhotometricInterpretation = "RGB"
    if is_jpeg and syntax not in _PLUGINS:
        samples = frames_by_gdcm(str(dataset.filename), only_first=True)
    else:
        samples = pixel_array(dataset, index=0, decoding_plugin=_PLUGINS.get(syntax, ""))
    return Image.fromarray(_displayed(samples, dataset))


def frame_count(dataset: Dataset) -> int:
    return int(of_type(dataset.get("NumberOfFrames") or 1, int | float | str))


def _check_frame(frame: bytes, dataset: Dataset) -> None:
    """Refuses a frame whose own size is not the tags', since the limits were checked on the tags alone."""
    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax in _JPEG_SYNTAXES:
        # A decoder would make up the rest of a frame that is cut short.
        if _END_OF_JPEG not in frame.rstrip(b"\0\xff ")[-_MOST_PADDING_BYTES:]:
            raise damaged_image()
        size = _jpeg_size(frame)
    elif syntax in uid.JPEG2000TransferSyntaxes:
        with Image.open(io.BytesIO(frame), formats=["JPEG2000"]) as image:
            size = *image.size, len(image.getbands())
    else:
        return
    if size != (dataset.Columns, dataset.Rows, dataset.SamplesPerPixel):
        raise damaged_image()


def _jpeg_size(jpeg: bytes) -> tuple[int, int, int]:
    """The width, height and components in the frame's header. Pillow opens no 12-bit JPEG and no JPEG-LS."""
    if not jpeg.startswith(b"\xff\xd8"):
        raise damaged_image()
    offset = 2
    while True:
        marker, length = struct.unpack_from(">2H", jpeg, offset)
        if marker in _START_OF_FRAME:
            height_px, width_px, components = struct.unpack_from(">5x2HB", jpeg, offset)
            return width_px, height_px, components
        offset += 2 + length


def _knows_its_colours(jpeg: bytes, dataset: Dataset) -> bool:
    """Whether the JPEG itself tells RGB from YBR. Only an unmarked one without subsampling needs the tag."""
    if dataset.SamplesPerPixel != 3:
        return False
    with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as image:
        is_marked = "jfif" in image.info or "adobe" in image.info
        return (
            is_marked or JpegImagePlugin.get_sampling(image) > 0 or dataset.PhotometricInterpretation != "RGB"
        )


def _undoes_its_colour_transform(jpeg_2000: bytes) -> bool:
    """Whether the decoder gives RGB, by the ninth byte of the coding style marker (ISO 15444-1, A.6.1)."""
    start = jpeg_2000.find(b"\xff\x52", jpeg_2000.find(b"\xff\x4f\xff\x51"))
    return start >= 0 and jpeg_2000[start + 8 : start + 9] == b"\1"


def _drafted_jpeg(frame: bytes, min_side_px: int | None) -> Image.Image:
    """Opens a baseline JPEG, as most cameras write, in Pillow: pydicom cannot decode at a reduced size."""
    image = Image.open(io.BytesIO(frame), formats=["JPEG"])
    draft_if_preview(image, min_side_px)
    return image


def _displayed(samples: NDArray[np.integer], dataset: Dataset) -> NDArray[np.uint8]:
    """Samples as 8-bit pixels. pydicom has already turned YBR and planar samples into interleaved RGB."""
    if not np.issubdtype(samples.dtype, np.integer):
        raise damaged_image()
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        return to_eight_bits(apply_color_lut(samples, dataset))
    if of_type(dataset.BitsStored, int) >= 16:
        pixels = to_eight_bits(samples)
    else:
        pixels = (samples.clip(0) >> max(dataset.BitsStored - 8, 0)).astype(np.uint8)
    return 255 - pixels if dataset.PhotometricInterpretation == "MONOCHROME1" else pixels
