"""What retrieving and receiving share: the objects that are taken, their size limit, and silent logs."""

import hashlib
import logging
import shutil
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pydicom import uid
from pynetdicom import _config, evt
from pynetdicom.association import Association

from vfdesk.atomic_files import write_whole
from vfdesk.formats.dicom_photo import PHOTOGRAPH_CLASSES

# Both libraries log names and IDs: pynetdicom every query and answer, pydicom any value that it dislikes.
for _name in ("pynetdicom", "pydicom"):
    logging.getLogger(_name).setLevel(logging.CRITICAL + 1)
    logging.getLogger(_name).propagate = False
_config.LOG_HANDLER_LEVEL = "none"
_config.LOG_REQUEST_IDENTIFIERS = _config.LOG_RESPONSE_IDENTIFIERS = False

STORED, NO_ROOM = 0x0000, 0xA700
MB = 1_000_000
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
}
_KIND_NAMES = {
    uid.OphthalmicTomographyImageStorage: "oct",
    uid.OphthalmicVisualFieldStaticPerimetryMeasurementsStorage: "field",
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


def limit_size(association: Association, largest_mb: int, exceeded: Callable[[], object]) -> None:
    """Ends the connection before too large a message is read: pynetdicom would hold all of it in memory."""
    transport = association.dul.socket
    assert transport is not None
    read, message_bytes = transport.recv, 0

    def metered(nr_bytes: int) -> bytearray:
        nonlocal message_bytes
        message_bytes += nr_bytes
        if message_bytes > largest_mb * MB:
            exceeded()
            raise ConnectionAbortedError
        return read(nr_bytes)

    def restart(_event: evt.Event) -> None:
        nonlocal message_bytes
        message_bytes = 0

    transport.recv = metered  # type: ignore[method-assign]
    association.bind(evt.EVT_DIMSE_RECV, restart)


def connection_of(association: Association) -> socket.socket | None:
    return association.dul.socket.socket if association.dul.socket else None


def cut(connection: socket.socket | None) -> None:
    """Wakes whichever thread waits on it. An orderly abort would itself wait for a silent peer."""
    if connection:
        with suppress(OSError):
            socket.socket.shutdown(connection, socket.SHUT_RDWR)  # beneath TLS, which is not thread-safe
