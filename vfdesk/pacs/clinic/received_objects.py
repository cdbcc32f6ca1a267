"""What retrieving and receiving share: the objects that are taken, and silent logs."""

import hashlib
import logging
import shutil
from pathlib import Path

from pydicom import uid
from pynetdicom import _config, evt

from vfdesk.atomic_files import write_whole
from vfdesk.formats.dicom_photo import PHOTOGRAPH_CLASSES
from vfdesk.pacs.clinic.sockets import MB

# Both libraries log names and IDs: pynetdicom every query and answer, pydicom any value that it dislikes.
for _name in ("pynetdicom", "pydicom"):
    logging.getLogger(_name).setLevel(logging.CRITICAL + 1)
    logging.getLogger(_name).propagate = False
# Despite its underscore, `_config` is pynetdicom's documented module of settings.
_config.LOG_HANDLER_LEVEL = "none"
_config.LOG_REQUEST_IDENTIFIERS = _config.LOG_RESPONSE_IDENTIFIERS = False

STORED, NO_ROOM = 0x0000, 0xA700
_SPARE_MB = 500  # left free, so that arrivals cannot fill the disk that the library may share

UNCOMPRESSED: list[str] = [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian]
# Lossy ones last: a peer that takes the first that suits it must not spoil a picture for the journey.
_PICTURE_SYNTAXES = [
    *UNCOMPRESSED,
    uid.JPEGLosslessSV1,
    uid.JPEGLossless,
    uid.JPEGLSLossless,
    uid.JPEG2000Lossless,
    uid.RLELossless,
    uid.JPEGBaseline8Bit,
    uid.JPEGExtended12Bit,
    uid.JPEGLSNearLossless,
    uid.JPEG2000,
]
SYNTAXES: dict[uid.UID, list[str]] = {
    **dict.fromkeys(sorted(PHOTOGRAPH_CLASSES), _PICTURE_SYNTAXES),
    uid.OphthalmicTomographyImageStorage: _PICTURE_SYNTAXES,
    uid.OphthalmicVisualFieldStaticPerimetryMeasurementsStorage: UNCOMPRESSED,
    uid.EncapsulatedPDFStorage: UNCOMPRESSED,
}
_KIND_NAMES = {
    uid.OphthalmicTomographyImageStorage: "oct",
    uid.OphthalmicVisualFieldStaticPerimetryMeasurementsStorage: "field",
    uid.EncapsulatedPDFStorage: "printout",
}


def keep_object(event: evt.Event, folder: Path) -> int:
    """Writes a C-STORE's object unchanged, and gives its status. Nothing of the peer's goes into the name."""
    content = event.encoded_dataset()
    kind = _KIND_NAMES.get(event.context.abstract_syntax, "image")
    try:
        if shutil.disk_usage(folder).free < len(content) + _SPARE_MB * MB:
            return NO_ROOM
        write_whole(folder / f"{kind}-{hashlib.sha256(content).hexdigest()[:16]}.dcm", [content])
    except OSError:
        return NO_ROOM
    return STORED
