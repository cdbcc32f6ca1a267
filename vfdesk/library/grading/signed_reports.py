"""A round's signed reports, kept byte for byte. A correction is a new version."""

import datetime as dt
import hashlib
from dataclasses import dataclass

import sqlalchemy as sa

from vfdesk.errors import RefusalError
from vfdesk.exams.grading.keys import Record
from vfdesk.library import audit
from vfdesk.library.database import Database
from vfdesk.library.grading.tables import items, reports
from vfdesk.library.signed_reports import Signature
from vfdesk.library.times import local_time, utc_now
from vfdesk.phrases import phrase


@dataclass(frozen=True, slots=True)
class SignedRoundReport:
    round_key: int
    signature: Signature
    checksum: str  # the PDF's SHA-256


class SignedRoundReports:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, round_key: int) -> list[SignedRoundReport]:
        """Lists the versions, newest first."""
        query = sa.select(*(column for column in reports.c if column.name != "pdf")).filter_by(
            round=round_key
        )
        with self._database.reading() as connection:
            return [
                SignedRoundReport(
                    round_key,
                    Signature(
                        1, row.version, row.signer, row.user_name, local_time(row.signed_at), row.reason
                    ),
                    row.checksum,
                )
                for row in connection.execute(query.order_by(reports.c.version.desc()))
            ]

    def next_signature(self, round_key: int, signer: str, reason: str) -> Signature:
        """Returns the signature for the PDF to print. `keep` refuses it if the version is taken meanwhile."""
        version = max((each.signature.version for each in self.of(round_key)), default=0) + 1
        return Signature(1, version, signer, self._database.user.name, local_time(utc_now()), reason)

    def keep(self, record: Record, signature: Signature, pdf: bytes) -> SignedRoundReport:
        held, checksum = record.round, hashlib.sha256(pdf).hexdigest()
        place = {"round": held.key, "version": signature.version}
        row = {
            "signed_at": signature.signed_at.astimezone(dt.UTC).replace(tzinfo=None),
            "signer": signature.signer,
            "user_name": signature.user_name,
            "reason": signature.reason,
            "checksum": checksum,
            "pdf": pdf,
        }
        with self._database.writing() as connection:
            if other := connection.scalar(sa.select(reports.c.signer).filter_by(**place)):
                raise RefusalError(
                    phrase("The report of {} has meanwhile been signed by {}", held.name, other),
                    "Read it before you sign again",
                )
            count = sa.select(sa.func.count(items.c.id)).where(items.c.round == held.key)
            if connection.scalar(count) != len(record.shown):
                raise RefusalError(
                    phrase("A patient of {} has meanwhile been erased", held.name), "Read its results again"
                )
            connection.execute(reports.insert(), place | row)
            detail = f"{held.name}: version {signature.version}, by {signature.signer}, SHA-256 {checksum}"
            audit.record(connection, "signed round report", None, detail)
        return SignedRoundReport(held.key, signature, checksum)

    def pdf(self, report: SignedRoundReport) -> bytes:
        """Returns the PDF, after checking that these are the bytes that were signed."""
        place = {"round": report.round_key, "version": report.signature.version}
        with self._database.reading() as connection:
            pdf = connection.scalar(sa.select(reports.c.pdf).filter_by(**place))
        if not isinstance(pdf, bytes) or hashlib.sha256(pdf).hexdigest() != report.checksum:
            raise RefusalError(
                "The round's signed report is missing, or has been changed since it was signed",
                "Restore the library from a backup",
            )
        return pdf
