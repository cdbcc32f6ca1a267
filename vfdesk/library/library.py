"""Opening a library, and reading a patient's whole chart from it."""

import datetime as dt
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Self

from vfdesk.library.answers import Answers
from vfdesk.library.audit import AuditTrail
from vfdesk.library.database import Database
from vfdesk.library.documents import Documents
from vfdesk.library.estimates import Estimates
from vfdesk.library.examinations import Examinations, read_examinations
from vfdesk.library.figures import ListFigures
from vfdesk.library.follow_up import (
    FollowUp,
    read_baselines,
    read_histories,
    read_seen_alerts,
    read_treatments,
)
from vfdesk.library.grading.desk import GradingDesk
from vfdesk.library.grading.packages import Packages
from vfdesk.library.grading.rounds import Rounds
from vfdesk.library.grading.signed_reports import SignedRoundReports
from vfdesk.library.kinds.table import by_chart_attribute
from vfdesk.library.location import Location, Server, locate
from vfdesk.library.lost_library import Opening
from vfdesk.library.originals import FolderOriginals, Originals
from vfdesk.library.patients import Patients, read_patient
from vfdesk.library.pseudonyms import Pseudonyms
from vfdesk.library.records import (
    Chart,
    Filed,
    StoredField,
    time_order,
)
from vfdesk.library.server_originals import ServerOriginals, workstation_folder
from vfdesk.library.signed_reports import SignedReports
from vfdesk.library.users import Users


class Library:
    """An open library.

    `location` is a folder, a database file or a URL. A new library is started at a location that never had
    one.
    """

    def __init__(
        self,
        location: str | Location | None = None,
        password: str | None = None,
        user_name: str = "",
        opening: Opening = Opening.USUAL,
    ) -> None:
        self.location = where = locate(location)
        self.database = Database(where, password, user_name, opening)
        self.user = self.database.user
        self.users = Users(self.database)
        self.originals: Originals
        if isinstance(where, Server):
            self.folder = workstation_folder(where)  # for this workstation's own files, such as caches
            self.originals = ServerOriginals(self.database, self.folder)
        else:
            self.folder = where.parent
            self.originals = FolderOriginals(self.folder / "originals")
        self.patients = Patients(self.database)
        self.examinations = Examinations(self.database)
        self.estimates = Estimates(self.database)
        self.answers = Answers(self.database)
        self.figures = ListFigures(self.database)
        self.follow_up = FollowUp(self.database)
        self.documents = Documents(self.database)
        self.grading = GradingDesk(self.database)
        self.rounds = Rounds(self.database)
        self.grading_packages = Packages(self.database)
        self.round_reports = SignedRoundReports(self.database)
        self.signed_reports = SignedReports(self.database)
        self.pseudonyms = Pseudonyms(self.database)
        self.audit = AuditTrail(self.database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    @property
    def file(self) -> Path:
        """The database file of an SQLite library. `location` and `folder` work for any library."""
        assert isinstance(self.location, Path)
        return self.location

    def as_one_change(self) -> AbstractContextManager[object]:
        """What this thread does inside is saved whole or not at all, and nobody else writes meanwhile."""
        return self.database.writing()

    def chart(self, patient_key: int) -> Chart:
        with self.database.reading() as connection:
            exams = sorted(read_examinations(connection, patient_key), key=_oldest_first)
            present = {exam.key for exam in exams}
            baselines = read_baselines(connection, patient_key)
            return Chart(
                patient=read_patient(connection, patient_key),
                histories=read_histories(connection, patient_key),
                treatments=tuple(read_treatments(connection, patient_key)),
                baselines={series: key for series, key in baselines.items() if key in present},
                seen_alerts=read_seen_alerts(connection, patient_key),
                **by_chart_attribute(exams),
            )


def _oldest_first(exam: Filed) -> tuple[tuple[bool, float], dt.time]:
    time_of_day = exam.test.time_of_day if isinstance(exam, StoredField) else None
    return time_order(exam.when), time_of_day or dt.time.min
