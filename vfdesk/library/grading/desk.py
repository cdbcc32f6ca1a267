"""What a grader does in the library. Every query here touches the masked tables alone."""

import datetime as dt
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from vfdesk.errors import RefusalError
from vfdesk.exams.grading.masked import Answer, Assignment, Guess, Phase, Picture, Protocol, Round, Seat
from vfdesk.library import audit
from vfdesk.library.database import Database
from vfdesk.library.grading.tables import answers, items, rounds, seats, turns
from vfdesk.library.roles import Role, not_allowed
from vfdesk.library.times import local_time, utc_now
from vfdesk.phrases import phrase


class GradingDesk:
    def __init__(self, database: Database) -> None:
        self._database = database

    def rounds(self) -> list[Round]:
        """Lists the rounds, newest first. A grader gets only those in which they have a seat."""
        with self._database.reading() as connection:
            rows = connection.execute(rounds.select().order_by(rounds.c.id.desc())).all()
            found = [_round(connection, row) for row in rows]
        return [each for each in found if each.seats or self._database.user.role is not Role.GRADER]

    def round_named(self, name: str) -> Round:
        with self._database.reading() as connection:
            key = connection.scalar(sa.select(rounds.c.id).filter_by(name=name.strip()))
            if key is None:
                raise RefusalError(
                    phrase("The library has no round named {}", name), "See `vfdesk round list`"
                )
            return read_round(connection, key)

    def assignment(self, seat_key: int) -> Assignment:
        with self._database.reading() as connection:
            _check_present(open_seat(connection, seat_key))
            return read_assignment(connection, seat_key)

    def answer(self, seat_key: int, position: int, answer: Answer) -> None:
        """Stores an answer, which is on disk when this returns."""
        with self._database.writing() as connection:
            seat = open_seat(connection, seat_key)
            _check_present(seat)
            Protocol.from_json(seat.protocol).check(answer)
            item = connection.scalar(sa.select(turns.c.item).filter_by(seat=seat_key, position=position))
            if item is None:
                raise RefusalError("This item has been taken out of the round", "Open the round again")
            add_answers(connection, seat_key, [(item, answer, utc_now())])


def open_seat(connection: sa.Connection, seat_key: int) -> sa.Row[Any]:
    """Reads a seat, which is one grader's place in a round. Refuses if its phase is over."""
    of_round = (rounds.c.name.label("round_name"), rounds.c.phase.label("round_phase"), rounds.c.protocol)
    seat = connection.execute(sa.select(seats, *of_round).join(rounds).where(seats.c.id == seat_key)).first()
    if seat is None:
        raise RefusalError("This round has been deleted", "Choose another")
    if not audit.user(connection).may_sit_as(seat.name):
        raise not_allowed(audit.user(connection))
    if seat.phase == Phase.REPLACED:
        raise RefusalError(
            phrase("{} has been replaced in {}", seat.name, seat.round_name), "Ask the round's coordinator"
        )
    if seat.phase != seat.round_phase:
        why = "been unmasked" if seat.round_phase == Phase.UNMASKED else "gone to adjudication"
        raise RefusalError(
            phrase("{} has {}, and takes no more grades", seat.round_name, why), "Start a new round"
        )
    return seat


def _check_present(seat: sa.Row[Any]) -> None:
    if seat.away:
        raise RefusalError(
            phrase("The items of {} are out in a package", seat.name),
            "Merge its results, or recall the package",
        )


def add_answers(
    connection: sa.Connection, seat_key: int, given: Sequence[tuple[int, Answer, dt.datetime]]
) -> None:
    common = {"seat": seat_key, "user_name": audit.user_name(connection)}
    rows = [
        common
        | {"item": item, "at": at, "grade": answer.grade, "guess": answer.guess and answer.guess.value}
        | {"flagged": answer.flagged, "comment": answer.comment}
        for item, answer, at in given
    ]
    if rows:
        connection.execute(answers.insert(), rows)


def _standing(seat_key: int) -> sa.ColumnElement[bool]:
    every = answers.alias()
    return answers.c.id.in_(
        sa.select(sa.func.max(every.c.id)).filter_by(seat=seat_key).group_by(every.c.item)
    )


def read_answers(connection: sa.Connection, seat_key: int) -> dict[int, Answer]:
    """Returns the seat's latest answers, by the ID of each item's row."""
    rows = connection.execute(answers.select().where(_standing(seat_key)))
    return {row.item: answer_from(row) for row in rows}


def answer_from(row: sa.Row[Any]) -> Answer:
    return Answer(row.grade, Guess(row.guess) if row.guess else None, row.flagged, row.comment)


def picture_from(stored: list[list[int]]) -> Picture:
    return tuple(map(tuple, stored))


def read_assignment(connection: sa.Connection, seat_key: int) -> Assignment:
    seat, given = open_seat(connection, seat_key), read_answers(connection, seat_key)
    query = sa.select(turns, items.c.picture).join(items).where(turns.c.seat == seat_key)
    rows = connection.execute(query.order_by(turns.c.position)).all()
    return Assignment(
        seat.round_name,
        seat.name,
        Protocol.from_json(seat.protocol),
        {row.position: picture_from(row.picture) for row in rows},
        {row.position: given[row.item] for row in rows if row.item in given},
        {row.position: tuple(Answer(**each) for each in row.opinions) for row in rows if row.opinions},
    )


def read_round(connection: sa.Connection, key: int) -> Round:
    row = connection.execute(rounds.select().filter_by(id=key)).first()
    if row is None:
        raise RefusalError("This round has been deleted", "Choose another")
    return _round(connection, row)


def _round(connection: sa.Connection, row: sa.Row[Any]) -> Round:
    seated = connection.execute(seats.select().filter_by(round=row.id).order_by(seats.c.id)).all()
    return Round(
        row.id,
        row.name,
        Phase(row.phase),
        Protocol.from_json(row.protocol),
        row.senior,
        row.majority_decides,
        local_time(row.started_at),
        row.unmasked_at and local_time(row.unmasked_at),
        tuple(_seat(connection, seat) for seat in seated if audit.user(connection).may_sit_as(seat.name)),
        row.accepts_lone_grades,
    )


def _seat(connection: sa.Connection, row: sa.Row[Any]) -> Seat:
    done = connection.execute(sa.select(sa.func.count(answers.c.grade)).where(_standing(row.id)))
    total = connection.execute(sa.select(sa.func.count(turns.c.item)).where(turns.c.seat == row.id))
    return Seat(row.id, row.name, Phase(row.phase), row.away, done.scalar_one(), total.scalar_one())
