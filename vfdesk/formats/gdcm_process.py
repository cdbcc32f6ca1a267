"""Decodes DICOM frames in a process of its own, since GDCM can crash on a damaged JPEG stream."""

import io
import subprocess
import sys

import numpy as np
from numpy.typing import NDArray
from pydicom.pixels import pixel_array

from vfdesk.formats.pixels import damaged_image
from vfdesk.processes import module_command

_TIME_LIMIT_S = 120


def frames_by_gdcm(filename: str, only_first: bool) -> NDArray[np.integer]:
    command = module_command(__name__, filename, "first" if only_first else "all")
    child = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TIME_LIMIT_S)
    if child.returncode != 0:
        raise damaged_image()
    return np.load(io.BytesIO(child.stdout))


if __name__ == "__main__":
    _frame = io.BytesIO()
    np.save(
        _frame, pixel_array(sys.argv[1], index=0 if sys.argv[2] == "first" else None, decoding_plugin="gdcm")
    )
    sys.stdout.buffer.write(_frame.getbuffer())
