"""Marks a PNG as simulated, so that it is recognised whatever table lists it."""

from pathlib import Path

from PIL import Image, PngImagePlugin

from vfdesk.exams.scan import Pixels

_KEY, _MARK = "Source", "SIMULATED by vfdesk: not a patient"


def write_simulated_picture(path: Path, pixels: Pixels) -> None:
    text = PngImagePlugin.PngInfo()
    text.add_text(_KEY, _MARK)
    Image.fromarray(pixels).save(path, pnginfo=text, compress_level=1)  # speckle hardly compresses


def is_simulated_picture(path: Path) -> bool:
    try:
        with Image.open(path, formats=["PNG"]) as image:
            return image.info.get(_KEY) == _MARK
    except (OSError, ValueError, Image.DecompressionBombError):
        return False
