"""The sockets beneath DICOM associations: limiting the size of a message, and cutting a connection."""

import socket
import ssl
from collections.abc import Callable
from contextlib import suppress

from pynetdicom import evt
from pynetdicom.association import Association

MB = 1_000_000


class MeteredSocket(socket.socket):
    """A socket that reports how many bytes each `recv` gave."""

    report: Callable[[int], None] | None = None

    def recv(self, size: int = 1024, flags: int = 0) -> bytes:
        data = super().recv(size, flags)
        if self.report:
            self.report(len(data))
        return data


class MeteredTlsSocket(MeteredSocket, ssl.SSLSocket):
    """The `sslsocket_class` of every TLS context, since a TLS socket cannot be exchanged once it is open."""


def limit_size(association: Association, largest_mb: int, exceeded: Callable[[], object]) -> None:
    """Ends the connection as soon as a message passes the limit: pynetdicom would hold all of it in memory.

    Its events come too late for this. They fire once a whole packet is read, and one packet may have 4 GB.
    """
    message_bytes = 0

    def count(received_bytes: int) -> None:
        nonlocal message_bytes
        message_bytes += received_bytes
        if message_bytes > largest_mb * MB:
            exceeded()
            raise ConnectionAbortedError

    def restart(_event: evt.Event) -> None:
        nonlocal message_bytes
        message_bytes = 0

    _metered_socket(association).report = count
    association.bind(evt.EVT_DIMSE_RECV, restart)


def _metered_socket(association: Association) -> MeteredSocket:
    transport = association.dul.socket
    assert transport and transport.socket
    if not isinstance(plain := transport.socket, MeteredSocket):
        assert not isinstance(plain, ssl.SSLSocket)
        timeout_s = plain.gettimeout()
        transport.socket = plain = MeteredSocket(fileno=plain.detach())
        plain.settimeout(timeout_s)
    return plain


def connection_of(association: Association) -> socket.socket | None:
    return association.dul.socket.socket if association.dul.socket else None


def cut(connection: socket.socket | None) -> None:
    """Wakes any thread that waits on the connection. An orderly abort would itself wait for a silent peer."""
    if connection:
        with suppress(OSError):
            socket.socket.shutdown(connection, socket.SHUT_RDWR)  # beneath TLS, which is not thread-safe
