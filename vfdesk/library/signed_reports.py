"""Signed reports, kept byte for byte. Nothing here changes or deletes one: a correction is a new version."""

import datetime as dt
import hashlib
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from vfdesk.errors import RefusalError
from vfdesk.library import audit
from vfdesk.library.database import Database
from vfdesk.library.patients import check_present
from vfdesk.library.records import Json
from vfdesk.library.schema import metadata
from vfdesk.library.times import local_time, utc_now
from vfdesk.phrases import phrase

# The PDF is in the row, so that one transaction keeps it, and a backup or an erasure cannot miss it.
signed_reports = sa.Table(
    "signed_reports",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("patient", sa.ForeignKey("patients.id", ondelete="CASCADE"), nullable=False),
    sa.Column("number", sa.Integer, nullable=False),  # among this patient's
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("signed_at", sa.DateTime, nullable=False),
    sa.Column("signer", sa.Text, nullable=False),
    sa.Column("user_name", sa.Text, nullable=False),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("checksum", sa.Text, nullable=False),
    sa.Column("choices", sa.JSON, nullable=False),
    sa.Column("pdf", sa.LargeBinary, nullable=False),
    sa.UniqueConstraint("patient", "number", "version"),
    sqlite_autoincrement=True,
)
_WITHOUT_PDF = sa.select(*(column for column in signed_reports.c if column.name != "pdf"))


@dataclass(frozen=True, slots=True)
class Signature:
    number: int
    version: int
    signer: str  # as typed
    user_name: str  # the account that it was typed in
    signed_at: dt.datetime
    reason: str = ""  # for the correction, from version 2 on

    @property
    def edition(self) -> str:
        return f"Report {self.number}, version {self.version}"

    @property
    def time(self) -> str:
        return f"{self.signed_at:%Y-%m-%d %H:%M} UTC{self.signed_at:%z}"


@dataclass(frozen=True, slots=True, eq=False)
class SignedReport:
    key: int
    patient_key: int
    signature: Signature
    checksum: str  # the PDF's SHA-256
    choices: Json  # what a correction starts from
    replaced: bool  # by a later version


class SignedReports:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, patient_key: int) -> list[SignedReport]:
        """Lists a patient's reports, the newest first, and each one's newest version first."""
        with self._database.reading() as connection:
            return _read(connection, patient_key)

    def numbered(self, patient_key: int, number: int, version: int | None = None) -> SignedReport:
        """Finds a report by its number. Without a version, it returns the latest."""
        for report in self.of(patient_key):
            if report.signature.number == number and version in (None, report.signature.version):
                return report
        which = f"report {number}" + (f" in version {version}" if version else "")
        raise RefusalError(
            phrase("This patient has no signed {}", which), "See `vfdesk signed` for their reports"
        )

    def next_signature(
        self, patient_key: int, signer: str, corrects: SignedReport | None, reason: str
    ) -> Signature:
        """Returns the signature for the PDF to print. `keep` refuses it if the number is taken meanwhile."""
        if corrects:
            number, version = corrects.signature.number, corrects.signature.version + 1
        else:
            number, version = max((each.signature.number for each in self.of(patient_key)), default=0) + 1, 1
        return Signature(number, version, signer, self._database.user.name, local_time(utc_now()), reason)

    def keep(self, patient_key: int, signature: Signature, pdf: bytes, choices: Json) -> SignedReport:
        place = {"patient": patient_key, "number": signature.number, "version": signature.version}
        checksum = hashlib.sha256(pdf).hexdigest()
        row = place | {
            "signed_at": signature.signed_at.astimezone(dt.UTC).replace(tzinfo=None),
            "signer": signature.signer,
            "user_name": signature.user_name,
            "reason": signature.reason,
            "checksum": checksum,
            "choices": choices,
            "pdf": pdf,
        }
        with self._database.writing() as connection:
            check_present(connection, [patient_key])
            if other := connection.scalar(sa.select(signed_reports.c.signer).filter_by(**place)):
                raise RefusalError(
                    phrase("{} has meanwhile been signed by {}", signature.edition, other),
                    "Read it in the patient's signed reports before you sign again",
                )
            key = connection.execute(signed_reports.insert().returning(signed_reports.c.id), row).scalar_one()
            detail = f"{signature.edition}, by {signature.signer}, SHA-256 {checksum}"
            audit.record(connection, "signed report", patient_key, detail)
        return SignedReport(key, patient_key, signature, checksum, choices, replaced=False)

    def pdf(self, report: SignedReport) -> bytes:
        """Returns the PDF, after checking that these are the bytes that were signed."""
        with self._database.reading() as connection:
            pdf = connection.scalar(sa.select(signed_reports.c.pdf).filter_by(id=report.key))
        if not isinstance(pdf, bytes) or hashlib.sha256(pdf).hexdigest() != report.checksum:
            raise RefusalError(
                phrase("{} is missing, or has been changed since it was signed", report.signature.edition),
                "Restore the library from a backup",
            )
        return pdf


def _read(connection: sa.Connection, patient_key: int) -> list[SignedReport]:
    newest_first = (signed_reports.c.number.desc(), signed_reports.c.version.desc())
    rows = connection.execute(_WITHOUT_PDF.filter_by(patient=patient_key).order_by(*newest_first)).all()
    latest = {row.number: row.version for row in reversed(rows)}
    return [_report(row, replaced=row.version < latest[row.number]) for row in rows]


def _report(row: sa.Row[Any], replaced: bool) -> SignedReport:
    who_and_when = (row.signer, row.user_name, local_time(row.signed_at))
    signature = Signature(row.number, row.version, *who_and_when, row.reason)
    return SignedReport(row.id, row.patient, signature, row.checksum, row.choices, replaced)
