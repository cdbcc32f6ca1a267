"""Marks a PNG as simulated, so that it is recognised whatever table lists it."""

from pathlib import Path

from PIL import Image, PngImagePlugin

from vfdesk.exams.scan import Pixels
from vfdesk.formats.oct.vol_layout import SIMULATED_MARK

PNG_MARK = _KEY, _MARK = "Source", "SIMULATED by vfdesk: not a patient"
_VOL_HEADER_BYTES = 2048


def write_simulated_picture(path: Path, pixels: Pixels) -> None:
    text = PngImagePlugin.PngInfo()
    text.add_text(_KEY, _MARK)
    Image.fromarray(pixels).save(path, pnginfo=text, compress_level=1)  # speckle hardly compresses


def is_simulated_file(path: Path) -> bool:
    """Whether it is a marked `.vol` file or picture. Only its header is read."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return SIMULATED_MARK in file.read(_VOL_HEADER_BYTES) or is_simulated_picture(path)
    except OSError:
        return False


def is_simulated_picture(path: Path) -> bool:
    try:
        with Image.open(path, formats=["PNG"]) as image:
            return image.info.get(_KEY) == _MARK
    except (OSError, ValueError, Image.DecompressionBombError):
        return False
