"""What picture files and DICOM photographs share: the size limit, bit depth and reduction."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vfdesk.errors import RefusalError
from vfdesk.phrases import phrase

MAX_MEGAPIXELS = 50
_LARGEST_PREVIEW_PX = 900
_STRIP_ROWS = 128


def too_many_pixels(size: str) -> RefusalError:
    return RefusalError(
        phrase("The image is too large: it has {} pixels, and the limit is {} million", size, MAX_MEGAPIXELS),
        "Export it at 7000 pixels a side or less",
    )


def damaged_image() -> RefusalError:
    return RefusalError("The image is truncated or damaged", "Export or copy it again")


def check_pixel_count(width_px: int, height_px: int) -> None:
    if width_px * height_px > MAX_MEGAPIXELS * 1_000_000:
        raise too_many_pixels(f"{width_px} × {height_px}")


def to_eight_bits(samples: NDArray[np.integer]) -> NDArray[np.uint8]:
    """Cameras store 10, 12 or 14 bits in 16 without saying so: the brightest sample tells the depth."""
    bits = max(8, int(samples.max()).bit_length())
    shifted = samples >> (bits + bits % 2 - 8)
    return shifted.clip(0, 255, out=shifted).astype(np.uint8)


def draft_if_preview(image: Image.Image, min_side_px: int | None) -> None:
    """A JPEG decodes quicker at a reduced size, but rounds differently: enough to move an estimate."""
    if min_side_px and min_side_px <= _LARGEST_PREVIEW_PX:
        image.draft(None, (min_side_px, min_side_px))


def reduced_rgb(image: Image.Image, min_side_px: int | None) -> NDArray[np.uint8]:
    """RGB pixels, over black where transparent, shrunk by the largest whole factor that is allowed."""
    if image.has_transparency_data:
        overlay = image if image.mode == "RGBA" else image.convert("RGBA")
        image = Image.new("RGB", image.size)
        image.paste(overlay, mask=overlay)
    elif image.mode != "RGB":
        image = image.convert("RGB")
    if min_side_px and (factor := min(image.size) // min_side_px) > 1:
        image = image.reduce(factor)
    # In strips: Pillow holds the interpreter while it hands pixels over, and the window cannot draw.
    pixels = np.empty((image.height, image.width, 3), np.uint8)
    for top in range(0, image.height, _STRIP_ROWS):
        bottom = min(top + _STRIP_ROWS, image.height)
        pixels[top:bottom] = np.asarray(image.crop((0, top, image.width, bottom)))
    pixels.flags.writeable = False
    return pixels
