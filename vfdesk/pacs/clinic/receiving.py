"""Listening for listed senders. An object is confirmed only once it is whole on this computer's disk."""

import socket
import sys
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from socketserver import BaseServer
from typing import Any

from pynetdicom import AE, evt
from pynetdicom.association import Association
from pynetdicom.transport import ThreadedAssociationServer

from vfdesk.errors import RefusalError
from vfdesk.pacs.clinic.finding import ECHO
from vfdesk.pacs.clinic.places import own_folder
from vfdesk.pacs.clinic.received_objects import STORED, SYNTAXES, UNCOMPRESSED, keep_object
from vfdesk.pacs.clinic.settings import Settings
from vfdesk.pacs.clinic.sockets import connection_of, cut, limit_size
from vfdesk.pacs.clinic.tls import listening_context
from vfdesk.phrases import phrase

_MOST_AT_ONCE = 4
_UNKNOWN_CALLER, _UNKNOWN_CALLED = 3, 7  # PS3.8 table 9-21


@dataclass(frozen=True, slots=True)
class Diversion:
    """Studies that the user is retrieving by C-MOVE: they go to the review, and are not filed unseen."""

    study_uids: Collection[str]
    keep: Callable[[evt.Event], int]
    heard: Callable[[], None]
    too_large: Callable[[], None]


class Receiver:
    running: "Receiver | None" = None  # a process has one port, which a retrieval shares

    def __init__(self, settings: Settings) -> None:
        if not settings.receive:
            raise RefusalError("Receiving is off", "Turn it on in the PACS settings, and list the senders")
        self.settings = settings
        self.diversion: Diversion | None = None
        self.trouble = ""  # the latest, for whoever sets a sender up
        self.tls = listening_context(settings) if settings.receive_tls else None
        self.handshakes: set[socket.socket] = set()
        entity = AE(settings.ae_title)
        entity.maximum_associations = _MOST_AT_ONCE
        entity.acse_timeout = entity.network_timeout = settings.wait_s
        for kind, syntaxes in (SYNTAXES | {ECHO: UNCOMPRESSED}).items():
            entity.add_supported_context(kind, list(syntaxes))
        try:
            self._server = entity.make_server(
                (settings.listen_address, settings.listen_port),
                evt_handlers=[
                    (evt.EVT_CONN_OPEN, self._opened),
                    (evt.EVT_REQUESTED, self._admit),
                    (evt.EVT_DATA_RECV, self._heard),
                    (evt.EVT_C_STORE, self._store),
                ],
                server_class=_Server,
                receiver=self,
            )
        except OSError as error:
            raise RefusalError(
                phrase(
                    "vfdesk cannot listen on {} port {} ({})",
                    settings.listen_address,
                    settings.listen_port,
                    error.strerror,
                ),
                "Close the other program or vfdesk that listens there, or choose another port or address",
            ) from error
        threading.Thread(target=self._server.serve_forever, args=(0.1,), daemon=True).start()
        Receiver.running = self

    @property
    def is_busy(self) -> bool:
        return any(each.is_established for each in self._server.active_associations)

    def close(self) -> None:
        Receiver.running = None
        BaseServer.shutdown(self._server)  # pynetdicom's own is only for servers that it started itself
        for connection in (*self.handshakes, *map(connection_of, self._server.active_associations)):
            cut(connection)
        self._server.server_close()

    def _opened(self, event: evt.Event) -> None:
        limit_size(event.assoc, self.settings.largest_mb, lambda: self._too_large(event.assoc))

    def _too_large(self, association: Association) -> None:
        self.trouble = (
            f"An object from {association.requestor.address} was refused: it is over "
            f"{self.settings.largest_mb} MB. Export it in smaller parts."
        )
        if self.diversion and self._is_pacs(association):
            self.diversion.too_large()

    def _admit(self, event: evt.Event) -> None:
        association = event.assoc
        request, address = association.requestor.primitive, association.requestor.address
        assert request is not None
        caller = request.calling_ae_title
        if not any((each.ae_title, each.address) == (caller, address) for each in self.settings.senders):
            self.trouble = f"{caller}@{address} was turned away. List it as a sender if it is yours."
            association.acse.send_reject(1, 1, _UNKNOWN_CALLER)
        elif request.called_ae_title != self.settings.ae_title:
            self.trouble = f"{caller}@{address} was turned away. Have it call {self.settings.ae_title}."
            association.acse.send_reject(1, 1, _UNKNOWN_CALLED)
        else:
            return
        association.kill()  # waits until the rejection has gone out

    def _is_pacs(self, association: Association) -> bool:
        return association.requestor.ae_title == self.settings.pacs_ae_title

    def _heard(self, _event: evt.Event) -> None:
        if diversion := self.diversion:
            diversion.heard()

    def _store(self, event: evt.Event) -> int:
        diversion = self.diversion
        if diversion and event.dataset.get("StudyInstanceUID") in diversion.study_uids:
            return diversion.keep(event)
        # In hexadecimal, since an AE title may hold anything that a folder's name must not.
        folder = own_folder("received") / event.assoc.requestor.ae_title.encode().hex()
        folder.mkdir(mode=0o700, exist_ok=True)
        status = keep_object(event, folder)
        if status != STORED:
            self.trouble = "An object was refused: this computer's disk is nearly full. Free some space."
        return status


class _Server(ThreadedAssociationServer):
    daemon_threads = True

    def __init__(self, *arguments: Any, receiver: Receiver, **options: Any) -> None:
        self._receiver = receiver
        super().__init__(*arguments, **options)

    def server_bind(self) -> None:
        """On Windows, the option by which pynetdicom reuses an address lets two programs share a port."""
        if sys.platform == "win32":
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
            self.socket.bind(self.server_address)
            self.server_address = self.socket.getsockname()
        else:
            super().server_bind()

    def verify_request(self, request: Any, client_address: Any) -> bool:
        """Not a byte is read from an address that is not listed."""
        listed = any(each.address == client_address[0] for each in self._receiver.settings.senders)
        if not listed:
            self._receiver.trouble = (
                f"{client_address[0]} was turned away. List it as a sender if it is yours."
            )
        return listed

    def finish_request(self, request: Any, client_address: Any) -> None:
        """Does the TLS handshake on the connection's own thread.

        pynetdicom's would let one silent peer stop all the others.
        """
        receiver = self._receiver
        request.settimeout(receiver.settings.wait_s)
        if receiver.tls:
            request = receiver.tls.wrap_socket(request, server_side=True, do_handshake_on_connect=False)
            receiver.handshakes.add(request)
            try:
                request.do_handshake()
            except OSError:
                receiver.trouble = (
                    f"{client_address[0]} was turned away. It needs TLS and a trusted certificate."
                )
                request.close()
                return
            finally:
                receiver.handshakes.discard(request)
        super().finish_request(request, client_address)


@contextmanager
def diverted(settings: Settings, diversion: Diversion) -> Iterator[None]:
    """Diverts arrivals from the running receiver, or starts one that lasts as long as the retrieval."""
    shared = Receiver.running
    receiver = shared or Receiver(settings)
    receiver.diversion, receiver.trouble = diversion, ""
    try:
        yield
    finally:
        receiver.diversion = None
        if not shared:
            receiver.close()
