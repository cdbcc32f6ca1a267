"""Opening a library, and reading a patient's whole chart from it."""

import datetime as dt
import os
from pathlib import Path
from typing import Self

import sqlalchemy as sa
from platformdirs import user_data_path

from vfdesk.errors import RefusalError
from vfdesk.library.audit import AuditTrail
from vfdesk.library.database import Database
from vfdesk.library.documents import Documents
from vfdesk.library.estimates import Estimates
from vfdesk.library.examinations import Examinations, read_examinations
from vfdesk.library.follow_up import FollowUp, read_baselines, read_histories, read_treatments
from vfdesk.library.grading.desk import GradingDesk
from vfdesk.library.grading.packages import Packages
from vfdesk.library.grading.rounds import Rounds
from vfdesk.library.originals import Originals
from vfdesk.library.patients import Patients, read_patient
from vfdesk.library.records import (
    Chart,
    Examination,
    StoredField,
    StoredPhotograph,
    StoredRnfl,
    StoredScan,
    StoredScreening,
    time_order,
)

DATABASE_NAME = "library.sqlite"


class Library:
    """`location` is a folder, a database file in one, or a `sqlite:///` URL. It is created if need be."""

    def __init__(self, location: str | Path | None = None) -> None:
        self.file = _database_file(str(location or os.environ.get("VFDESK_LIBRARY") or ""))
        _create_for_owner(self.file)
        self._database = Database(self.file)
        self.originals = Originals(self.file.parent / "originals")
        self.patients = Patients(self._database)
        self.examinations = Examinations(self._database)
        self.estimates = Estimates(self._database)
        self.follow_up = FollowUp(self._database)
        self.documents = Documents(self._database)
        self.grading = GradingDesk(self._database)
        self.rounds = Rounds(self._database)
        self.grading_packages = Packages(self._database)
        self.audit = AuditTrail(self._database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def chart(self, patient_key: int) -> Chart:
        with self._database.reading() as connection:
            exams = sorted(read_examinations(connection, patient_key), key=_oldest_first)
            fields = tuple(exam for exam in exams if isinstance(exam, StoredField))
            present = {field.key for field in fields}
            baselines = read_baselines(connection, patient_key)
            return Chart(
                patient=read_patient(connection, patient_key),
                photographs=tuple(exam for exam in exams if isinstance(exam, StoredPhotograph)),
                fields=fields,
                histories=read_histories(connection, patient_key),
                treatments=tuple(read_treatments(connection, patient_key)),
                baselines={series: key for series, key in baselines.items() if key in present},
                scans=tuple(exam for exam in exams if isinstance(exam, StoredScan)),
                stated_rnfl=tuple(exam for exam in exams if isinstance(exam, StoredRnfl)),
                screenings=tuple(exam for exam in exams if isinstance(exam, StoredScreening)),
            )


def _oldest_first(exam: Examination) -> tuple[tuple[bool, float], dt.time]:
    time_of_day = exam.test.time_of_day if isinstance(exam, StoredField) else None
    return time_order(exam.when), time_of_day or dt.time.min


def _database_file(location: str) -> Path:
    if not location:
        return user_data_path("vfdesk", appauthor=False) / "library" / DATABASE_NAME
    if "://" in location:
        database = sa.make_url(location).database if location.startswith("sqlite:///") else None
        if not database or database == ":memory:":
            # The URL is not quoted: it may hold a password.
            raise RefusalError(
                "This version keeps its library only in an SQLite file", "Give a folder or a sqlite:/// URL"
            )
        return Path(database).resolve()
    path = Path(location).expanduser().resolve()
    names_a_file = path.is_file() or (path.suffix in (".sqlite", ".db") and not path.is_dir())
    return path if names_a_file else path / DATABASE_NAME


def _create_for_owner(file: Path) -> None:
    """SQLite would make the file readable by all; its journal takes the mode that the file has."""
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not file.exists():
            file.touch(mode=0o600)
    except OSError as error:
        raise RefusalError(
            f"A library cannot be made in {file.parent} ({error.strerror})",
            "Choose a folder that you can write to, with --library",
        ) from error
