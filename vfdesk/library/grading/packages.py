"""Sends a grader's items to another machine as a package, and merges the answers back once."""

import datetime as dt
import secrets
from collections.abc import Sequence

import sqlalchemy as sa

from vfdesk.errors import RefusalError
from vfdesk.exams.grading.masked import Answer, Assignment, Protocol, Round
from vfdesk.library import audit
from vfdesk.library.database import Database
from vfdesk.library.grading.desk import add_answers, open_seat, read_answers, read_assignment, read_round
from vfdesk.library.grading.tables import packages, seats, turns
from vfdesk.library.times import utc_now
from vfdesk.phrases import phrase


class Packages:
    def __init__(self, database: Database) -> None:
        self._database = database

    def send_out(self, seat_key: int) -> tuple[str, Assignment]:
        """Returns the package's token and items.

        Sending it again gives the same token, so no work is lost.
        """
        with self._database.writing() as connection:
            seat = open_seat(connection, seat_key)
            token = connection.scalar(sa.select(packages.c.token).filter_by(seat=seat_key, merged_at=None))
            if token is None:
                token = secrets.token_hex(16)
                connection.execute(packages.delete().filter_by(seat=seat_key))
                connection.execute(packages.insert(), {"seat": seat_key, "token": token})
            connection.execute(seats.update().filter_by(id=seat_key), {"away": True})
            audit.record(
                connection, "exported", None, f"grading package of {seat.round_name} for {seat.name}"
            )
            return token, read_assignment(connection, seat_key)

    def recall(self, seat_key: int) -> None:
        """The seat is graded in the library again, and the package's results will be refused."""
        with self._database.writing() as connection:
            seat = open_seat(connection, seat_key)
            if not seat.away:
                raise RefusalError(phrase("{} has no package out", seat.name), "There is nothing to recall")
            connection.execute(packages.delete().filter_by(seat=seat_key))
            connection.execute(seats.update().filter_by(id=seat_key), {"away": False})
            audit.record(connection, "recalled grading package", None, f"{seat.round_name}: {seat.name}")

    def merge(
        self, token: str, given: Sequence[tuple[int, Answer, dt.datetime]], unfinished: bool
    ) -> tuple[Round, str]:
        """Merges all the answers or none, and returns the round and the grader's name.

        `given` holds each answer with its item's position and its time, oldest first.
        """
        with self._database.writing() as connection:
            package = connection.execute(packages.select().filter_by(token=token)).first()
            if package is None:
                raise RefusalError(
                    "These results are of no package that is out: it is another library's, or was recalled "
                    "or replaced",
                    "Merge them where the package was made",
                )
            if package.merged_at:
                raise RefusalError("These results have been merged already", "There is nothing more to do")
            seat = open_seat(connection, package.seat)
            protocol = Protocol.from_json(seat.protocol)
            for _, answer, _ in given:
                protocol.check(answer)
            ids = {
                row.position: row.item for row in connection.execute(turns.select().filter_by(seat=seat.id))
            }
            # A position is missing where its patient has been erased since.
            add_answers(connection, seat.id, [(ids[n], answer, at) for n, answer, at in given if n in ids])
            done = sum(answer.grade is not None for answer in read_answers(connection, seat.id).values())
            if done < len(ids) and not unfinished:
                raise UnfinishedError(
                    phrase(
                        "{} has graded {} of {} items, and results merge only once", seat.name, done, len(ids)
                    ),
                    "Let them finish, or merge the results as unfinished",
                )
            connection.execute(packages.update().filter_by(seat=seat.id), {"merged_at": utc_now()})
            connection.execute(seats.update().filter_by(id=seat.id), {"away": False})
            detail = f"{seat.round_name}: {seat.name} {done} of {len(ids)}"
            audit.record(connection, "merged grading results", None, detail)
            return read_round(connection, seat.round), seat.name


class UnfinishedError(RefusalError):
    """The grader has not finished. The window then asks whether to merge all the same."""
