"""Fetching studies into a private folder, from which the ordinary import takes them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from pydicom import Dataset
from pynetdicom import build_context, build_role, evt
from pynetdicom.association import Association

from vfdesk.errors import RefusalError
from vfdesk.formats.dicom import text_of
from vfdesk.pacs.clinic.finding import EYE_MODALITIES, FIND, GET, MOVE, PENDING, Study, answers, query_at
from vfdesk.pacs.clinic.link import Link, offers
from vfdesk.pacs.clinic.places import temporary_folder
from vfdesk.pacs.clinic.received_objects import NO_ROOM, STORED, SYNTAXES, UNCOMPRESSED, keep_object
from vfdesk.pacs.clinic.receiving import Diversion, diverted
from vfdesk.pacs.clinic.settings import Settings
from vfdesk.pacs.clinic.sockets import MB
from vfdesk.phrases import phrase
from vfdesk.progress import Progress, unwatched

MOST_RETRIEVED_MB = 5000
_UNKNOWN_DESTINATION = 0xA801


class Retrieved:
    """A temporary folder of retrieved files, which is deleted when this is closed or collected."""

    def __init__(self) -> None:
        self._temporary = temporary_folder()
        self.folder = Path(self._temporary.name)
        self.withheld = 0  # objects that the PACS has and did not send
        self.failure: RefusalError | None = None  # the last that it gave a status for

    @property
    def caution(self) -> str:
        return (
            f"The PACS did not send {self.withheld} of the objects. They may be a device's raw "
            "data, which vfdesk does not read; if an examination is missing, export it from the device."
            + (f" {self.failure}" if self.failure else "")
            if self.withheld
            else ""
        )

    def close(self) -> None:
        self._temporary.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def retrieve(settings: Settings, studies: Sequence[Study], progress: Progress = unwatched) -> Retrieved:
    """Fetches the studies' photographs, OCT, fields and PDFs as the PACS stores them, and no other series."""
    link = Link(settings, progress)
    with ExitStack() as on_failure:
        retrieved = on_failure.enter_context(Retrieved())
        _Retrieval(settings, link, retrieved).run([study.uid for study in studies])
        if not any(retrieved.folder.iterdir()):
            raise retrieved.failure or RefusalError(
                "The PACS sent no photograph, OCT scan, field or PDF of these studies",
                phrase(
                    "They may hold only raw data; if not, ask its administrator whether {} may retrieve{}",
                    settings.ae_title,
                    " and can be called back" if settings.move else "",
                ),
            )
        on_failure.pop_all()
    return retrieved


class _Retrieval:
    def __init__(self, settings: Settings, link: Link, retrieved: Retrieved) -> None:
        self._settings, self._link, self._retrieved = settings, link, retrieved
        self._bytes = self._count = 0

    def run(self, study_uids: list[str]) -> None:
        link, move = self._link, self._settings.move
        contexts = [build_context(each, UNCOMPRESSED) for each in (FIND, MOVE if move else GET)]
        if move:
            with diverted(self._settings, Diversion(study_uids, self._keep, link.heard, link.too_large)):
                link.talk(contexts, lambda association: self._fetch(association, study_uids))
        else:
            # A context for each compression, since a peer accepts only one in each.
            contexts += [
                build_context(kind, each) for kind, syntaxes in SYNTAXES.items() for each in syntaxes
            ]
            roles = [build_role(kind, scp_role=True) for kind in SYNTAXES]
            link.talk(contexts, lambda association: self._fetch(association, study_uids), roles)

    def _fetch(self, association: Association, study_uids: list[str]) -> None:
        service, name = (MOVE, "C-MOVE") if self._settings.move else (GET, "C-GET")
        if not (offers(association, service) and offers(association, FIND)):
            raise RefusalError(
                phrase("The PACS does not offer retrieval by {}", name),
                "Choose the other way in the PACS settings",
            )
        association.bind(evt.EVT_C_STORE, self._keep)
        wanted = [series for study_uid in study_uids for series in self._series(association, study_uid)]
        for done, series in enumerate(wanted):
            self._link.steps = (done, len(wanted))
            self._fetch_series(association, series)

    def _series(self, association: Association, study_uid: str) -> Iterator[Dataset]:
        query = query_at("SERIES", StudyInstanceUID=study_uid, SeriesInstanceUID="", Modality="")
        for _, answer in answers(self._link, association, query):
            series_uid = text_of(answer, "SeriesInstanceUID")
            if series_uid and text_of(answer, "Modality") in ("", *EYE_MODALITIES):
                yield query_at("SERIES", StudyInstanceUID=study_uid, SeriesInstanceUID=series_uid)

    def _fetch_series(self, association: Association, series: Dataset) -> None:
        settings, before, stated = self._settings, self._count, 0
        if settings.move:
            replies = association.send_c_move(series, settings.ae_title, MOVE)
        else:
            replies = association.send_c_get(series, GET)
        for status, _ in replies:
            code = self._link.code(status)
            counts = ("Remaining", "Completed", "Failed", "Warning")
            stated = max(stated, sum(status.get(f"NumberOf{each}Suboperations") or 0 for each in counts))
            if code == _UNKNOWN_DESTINATION:
                raise RefusalError(
                    phrase("The PACS does not know where to call {} back", settings.ae_title),
                    phrase(
                        "Have it listed there, with this computer's address and port {}", settings.listen_port
                    ),
                )
            if code >> 12 in (0xA, 0xC) and self._count == before:
                self._retrieved.failure = self._link.failure("send a series", code)
            if code not in PENDING:
                self._retrieved.withheld += max(stated - (self._count - before), 1 if code else 0)

    def _keep(self, event: evt.Event) -> int:
        self._bytes += len(event.encoded_dataset(include_meta=False))
        if self._bytes > MOST_RETRIEVED_MB * MB:
            cause = f"These studies hold more than {MOST_RETRIEVED_MB:,} MB"
            self._link.fail(RefusalError(cause, "Retrieve fewer at a time"))
            return NO_ROOM
        status = keep_object(event, self._retrieved.folder)
        if status != STORED:
            self._link.fail(
                RefusalError("This computer's disk has no room for the studies", "Free some space")
            )
        self._count += 1
        return status
