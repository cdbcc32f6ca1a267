"""OCT images in ordinary picture files."""

from pathlib import Path

import numpy as np
from PIL import Image

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Identity
from vfdesk.exams.reading import Reading
from vfdesk.exams.scan import Infrared, Pixels, Scan, ScanPattern
from vfdesk.formats.oct.common import MAX_SIDE_PX
from vfdesk.formats.oct.simulated_pictures import is_simulated_picture
from vfdesk.formats.photo import read_photograph
from vfdesk.phrases import phrase

INFRARED = "/infrared"  # names a pair's companion, and can be no file's name


def read_image_pair(infrared: Path, bscan: Path, pattern: ScanPattern = ScanPattern.RING) -> Reading[Scan]:
    """Pictures carry no scale, layers, eye or date. A ring must run temporal, superior, nasal, inferior."""
    localiser, section = read_grey(infrared), read_grey(bscan)
    if np.array_equal(localiser, section):
        raise RefusalError("The two images are the same", "Give one infrared image and one B-scan")
    simulated = is_simulated_picture(infrared) or is_simulated_picture(bscan)
    scan = Scan(pattern, section[np.newaxis], Infrared(localiser), simulated=simulated)
    return Reading(scan, Identity(), None, None)


def read_grey(path: Path) -> Pixels:
    """Reads a picture as grey. A refusal names the file, since it is one of several."""
    try:
        pixels = read_photograph(path).content.pixels
    except RefusalError as refusal:
        raise RefusalError(phrase("{}: {}", path.name, refusal.cause), refusal.remedy) from None
    height_px, width_px = pixels.shape[:2]
    if min(height_px, width_px) < 2 or max(height_px, width_px) > MAX_SIDE_PX:
        raise RefusalError(
            phrase("{}: no OCT image has {} × {} pixels", path.name, width_px, height_px),
            "Export it from the device again",
        )
    return np.asarray(Image.fromarray(pixels).convert("L"))
