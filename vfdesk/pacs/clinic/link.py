"""One conversation with the PACS. It can be stopped at any moment, and silence ends it."""

import socket
import ssl
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from typing import TypeVar

from pydicom import Dataset
from pynetdicom import AE, evt
from pynetdicom.association import Association
from pynetdicom.pdu import A_ASSOCIATE_RJ
from pynetdicom.pdu_primitives import A_ASSOCIATE, SCP_SCU_RoleSelectionNegotiation
from pynetdicom.presentation import PresentationContext

from vfdesk.errors import RefusalError
from vfdesk.pacs.clinic.settings import Settings
from vfdesk.pacs.clinic.sockets import connection_of, cut, limit_size
from vfdesk.pacs.clinic.tls import calling_context
from vfdesk.phrases import phrase
from vfdesk.progress import Progress

# DICOM PS3.4, C.4. Any status from C000 to CFFF means the same.
_STATUSES = {
    0xA700: ("it is out of resources", "Try again later"),
    0xA701: ("it ran out of resources while counting the matches", "Try again later, or with fewer studies"),
    0xA702: (
        "it could not deliver the objects",
        "Ask its administrator whether they are online, and can be sent here",
    ),
    0xA900: ("it does not accept this kind of request", "Give its administrator that status"),
    0xC000: ("it failed while it worked on the request", "Ask its administrator to look in its log"),
}

Result = TypeVar("Result")

_GLANCE_S = 0.1
_ASK = "ask the PACS administrator"
_UNKNOWN_CALLER, _UNKNOWN_CALLED, _FOR_NOW = (1, 3), (1, 7), 2  # PS3.8 table 9-21


class Link:
    def __init__(self, settings: Settings, progress: Progress) -> None:
        if not settings.host:
            raise RefusalError(
                "No PACS is set up on this workstation", "Use PACS, Settings, or `vfdesk pacs setup`"
            )
        self.steps = (0, 0)
        self._settings, self._progress = settings, progress
        self._tls = calling_context(settings) if settings.tls else None
        self._association: Association | None = None
        self._connected = self._ended = False
        self._fault: RefusalError | None = None
        self._rejection: A_ASSOCIATE | None = None
        self._heard_at = time.monotonic()

    def talk(
        self,
        contexts: Sequence[PresentationContext],
        say: Callable[[Association], Result],
        roles: Sequence[SCP_SCU_RoleSelectionNegotiation] = (),
    ) -> Result:
        """Runs `say` on a new association.

        pynetdicom's calls block, so they get a thread, while this one watches for silence and for the user's
        cancelling.
        """
        outcome: Future[Result] = Future()

        def converse() -> None:
            try:
                association = self._open(contexts, roles)
                outcome.set_result(say(association))
                association.release()
            except Exception as error:
                if not outcome.done():
                    outcome.set_exception(error)

        speaker = threading.Thread(target=converse, daemon=True)
        speaker.start()
        try:
            while not wait([outcome], _GLANCE_S).done:
                self._progress(*self.steps)
                if time.monotonic() - self._heard_at > self._settings.wait_s:
                    raise self._fault or self._silence()
            if self._fault:
                raise self._fault
            result = outcome.result()
            speaker.join(2)  # for the release
            return result
        finally:
            self._end()
            speaker.join(1)  # it may be writing a file

    def heard(self, _event: evt.Event | None = None) -> None:
        self._heard_at = time.monotonic()

    def fail(self, refusal: RefusalError) -> None:
        self._fault = self._fault or refusal
        self._end()

    def code(self, status: Dataset) -> int:
        """The status code of an answer. pynetdicom gives an empty status where no answer came."""
        if "Status" not in status:
            raise RefusalError(
                "The PACS broke off the connection",
                phrase(
                    "Try again; if it goes on, {} whether {} is allowed to do this",
                    _ASK,
                    self._settings.ae_title,
                ),
            )
        return int(status.Status)

    def failure(self, what: str, code: int) -> RefusalError:
        """The refusal for a status code. The peer's own comment is left out: it may quote a patient."""
        if known := _STATUSES.get(code) or _STATUSES.get(code & 0xF000):
            return RefusalError(
                phrase("The PACS could not {}: {} (DICOM status {:04X})", what, known[0], code), known[1]
            )
        return RefusalError(
            phrase("The PACS would not {} (DICOM status {:04X})", what, code),
            phrase(
                "Give its administrator that status, and ask whether {} is allowed to",
                self._settings.ae_title,
            ),
        )

    def too_large(self) -> None:
        self.fail(
            RefusalError(
                phrase(
                    "The PACS sent an object of more than {} MB, which is the limit",
                    self._settings.largest_mb,
                ),
                "Retrieve the other studies without this one",
            )
        )

    def _end(self) -> None:
        self._ended = True
        if self._association:
            cut(connection_of(self._association))

    def _open(
        self, contexts: Sequence[PresentationContext], roles: Sequence[SCP_SCU_RoleSelectionNegotiation]
    ) -> Association:
        settings = self._settings
        entity = AE(settings.ae_title)
        entity.connection_timeout = entity.acse_timeout = settings.wait_s + 1  # `talk` gives up first
        entity.dimse_timeout = entity.network_timeout = None  # they would cut a long, steady transfer short
        try:
            association = entity.associate(
                settings.host,
                settings.port,
                list(contexts),
                settings.pacs_ae_title,
                ext_neg=list(roles),
                tls_args=(self._tls, settings.host) if self._tls else None,
                evt_handlers=[
                    (evt.EVT_REQUESTED, self._requested),
                    (evt.EVT_CONN_OPEN, self._opened),
                    (evt.EVT_PDU_RECV, self._received),
                    (evt.EVT_DATA_RECV, self.heard),
                    (evt.EVT_DATA_SENT, self.heard),
                ],
            )
        except (socket.gaierror, UnicodeError):
            raise RefusalError(
                phrase("The name {} is not known on this network", settings.host),
                "Check its spelling, and this computer's network",
            ) from None
        if not association.is_established:
            raise self._turned_down(association) if self._connected else self._unreachable()
        return association

    def _requested(self, event: evt.Event) -> None:
        self._association = event.assoc
        if self._ended:
            self._end()

    def _opened(self, event: evt.Event) -> None:
        self._connected = True
        limit_size(event.assoc, self._settings.largest_mb, self.too_large)
        self._requested(event)

    def _received(self, event: evt.Event) -> None:
        """pynetdicom overlooks a rejection if the PACS has hung up before it looks."""
        if isinstance(event.pdu, A_ASSOCIATE_RJ):
            self._rejection = event.pdu.to_primitive()

    def _silence(self) -> RefusalError:
        return RefusalError(
            phrase(
                "The PACS ({}) did not answer for {:g} seconds", self._settings.pacs, self._settings.wait_s
            ),
            "Check the host, the port and the network, or allow a longer wait in the PACS settings",
        )

    def _unreachable(self) -> RefusalError:
        """pynetdicom only logs why it could not connect, so a second try finds the reason."""
        settings = self._settings
        try:
            if not self._ended:
                with socket.create_connection((settings.host, settings.port), settings.wait_s) as plain:
                    if self._tls:
                        self._tls.wrap_socket(plain, server_hostname=settings.host).close()
        except ssl.SSLCertVerificationError as error:
            return RefusalError(
                phrase("The PACS's certificate is not accepted ({})", error.verify_message.rstrip(".")),
                "Trust its authority's certificate, and give the host as the certificate spells it",
            )
        except (ssl.SSLError, ConnectionResetError):
            return RefusalError(
                "No TLS connection could be made with the PACS",
                "Check that this port uses TLS, and that the PACS trusts this workstation's certificate",
            )
        except OSError as error:
            return RefusalError(
                phrase("The PACS ({}) cannot be reached ({})", settings.pacs, error.strerror or "no answer"),
                "Check the host and the port, and that the PACS is running",
            )
        return RefusalError("The connection to the PACS failed", "Try again")

    def _turned_down(self, association: Association) -> RefusalError:
        settings, answer = self._settings, self._rejection or association.acceptor.primitive
        if answer is None:
            check = "trusts this workstation's certificate" if self._tls else "expects TLS on this port"
            return RefusalError(
                "The PACS closed the connection without an answer",
                phrase("Check that this is its DICOM port, and {} whether it {}", _ASK, check),
            )
        if self._rejection is None:
            return RefusalError(
                "The PACS does not offer this service", phrase("To have it turned on, {}", _ASK)
            )
        if answer.result == _FOR_NOW:
            return RefusalError("The PACS is busy", "Try again in a moment")
        if (answer.result_source, answer.diagnostic) == _UNKNOWN_CALLED:
            return RefusalError(
                phrase("The PACS does not go by the AE title {}", settings.pacs_ae_title),
                phrase("For the right one, {}", _ASK),
            )
        known = (answer.result_source, answer.diagnostic) != _UNKNOWN_CALLER
        return RefusalError(
            phrase(
                "The PACS {} this workstation, {}",
                "rejected" if known else "does not know",
                settings.ae_title,
            ),
            phrase(
                "Check both AE titles, and {} to list {} with this computer's address",
                _ASK,
                settings.ae_title,
            ),
        )


def offers(association: Association, sop_class: str) -> bool:
    return any(context.abstract_syntax == sop_class for context in association.accepted_contexts)
