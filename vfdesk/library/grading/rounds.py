"""What a round's coordinator does: starting it, sending it to adjudication, unmasking it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import sqlalchemy as sa

from vfdesk.errors import RefusalError
from vfdesk.exams.grading.adjudication import (
    Basis,
    CertificationScore,
    answers_to,
    certification_scores,
    counted_seats,
    for_adjudication,
    verdicts,
)
from vfdesk.exams.grading.design import shuffled
from vfdesk.exams.grading.keys import Design, Item, Record
from vfdesk.exams.grading.masked import Phase, Round
from vfdesk.exams.grading.scales import MAX_TEXT_LENGTH, check_names
from vfdesk.library import audit
from vfdesk.library.database import Database
from vfdesk.library.grading.desk import open_seat, read_round
from vfdesk.library.grading.keys import key_columns, provenance_columns, read_record, whose_columns
from vfdesk.library.grading.tables import (
    answers,
    items,
    keys,
    lenders,
    packages,
    provenances,
    reports,
    rounds,
    seats,
    turns,
)
from vfdesk.library.records import Json
from vfdesk.library.times import local_time, utc_now
from vfdesk.phrases import phrase


@dataclass(frozen=True, slots=True)
class Losses:
    """What would be lost if the round's present phase ended now, in sentences."""

    of_work: list[str]  # by adjudicating or unmasking
    of_disputes: list[str]  # by unmasking
    of_lone_grades: list[str]  # by unmasking without accepting them


class Rounds:
    def __init__(self, database: Database) -> None:
        self._database = database

    def start(self, design: Design) -> Round:
        """Freezes the items. A round without graders has nobody to mask, and starts unmasked."""
        now, masked = utc_now(), bool(design.orders)
        row = {
            "name": design.name,
            "phase": (Phase.GRADING if masked else Phase.UNMASKED).value,
            "protocol": design.protocol.to_json(),
            "senior": design.senior,
            "majority_decides": design.majority_decides,
            "started_at": now,
            "unmasked_at": None if masked else now,
        }
        with self._database.writing() as connection:
            if connection.scalar(sa.select(rounds.c.id).filter_by(name=design.name)):
                raise name_taken(design.name)
            for patient_key in {item.case.patient_key for item in design.items}:
                if patient_key is not None:
                    audit.check_not_erased(connection, patient_key)
            key = connection.execute(rounds.insert().returning(rounds.c.id), row).scalar_one()
            connection.execute(provenances.insert(), {"round": key} | provenance_columns(design.provenance))
            shown = [{"round": key, "number": item.number, "picture": item.picture} for item in design.items]
            connection.execute(items.insert(), shown)
            ids = _item_ids(connection, key)
            connection.execute(
                keys.insert(), [{"item": ids[i.number]} | key_columns(i) for i in design.items]
            )
            if lent := [{"item": ids[number]} | whose_columns(case) for number, case in design.lenders]:
                connection.execute(lenders.insert(), lent)
            for grader, order in design.orders.items():
                _add_seat(connection, key, grader, Phase.GRADING, order)
            audit.record(connection, "started grading round", None, f"{design.name}: {len(shown)} items")
            return read_round(connection, key)

    def losses(self, key: int) -> Losses:
        with self._database.reading() as connection:
            record = read_record(connection, key)
        record.round.check_open()
        failed = [
            f"{seat.name} has not passed certification, so their grades do not count"
            for seat, score in certification_scores(record).items()
            if not score.passed and record.round.phase is Phase.GRADING
        ]
        bases = Counter(verdict.basis for verdict in verdicts(record).values())
        disputes, lone = (
            [f"Items {why}, without a final grade: {bases[basis]}"] * (basis in bases)
            for basis, why in ((Basis.DISPUTED, "in dispute"), (Basis.LONE, "that only one grader graded"))
        )
        return Losses(record.round.work_left() + failed, disputes, lone)

    def certification(self, key: int) -> dict[int, CertificationScore]:
        """The scores by seat key. A score that still moved would give the set's items away, so it waits."""
        with self._database.reading() as connection:
            graded = (
                sa.select(keys.c.item).join(items).where(items.c.round == key, keys.c.computed_grade >= 0)
            )
            if not connection.scalar(graded.limit(1)):  # most rounds have no set, and need not be read whole
                return {}
            scores = certification_scores(read_record(connection, key))
        return {seat.key: score for seat, score in scores.items() if seat.done == seat.total}

    def replace_grader(self, seat_key: int, successor: str, reason: str) -> Round:
        """Gives all of a seat's items to someone new. The old answers stay on record, and count no more."""
        check_names("grader", [successor])
        successor, reason = successor.strip(), " ".join(reason.split())
        if not 0 < len(reason) <= MAX_TEXT_LENGTH or not reason.isprintable():
            raise RefusalError(
                phrase("Replacing a grader needs a reason, in {} characters at most", MAX_TEXT_LENGTH),
                "Give one, for the round's report",
            )
        with self._database.writing() as connection:
            old = open_seat(connection, seat_key)
            record, phase = read_record(connection, old.round), Phase(old.phase)
            taken = {s.name.casefold() for s in record.round.seats if s.phase in (phase, Phase.REPLACED)}
            if successor.casefold() in taken:
                raise RefusalError(
                    phrase("{} has, or had, a seat in {}", successor, old.round_name), "Name someone else"
                )
            if phase is Phase.GRADING:
                order = shuffled(record.shown, record.provenance.seed, successor)
                _add_seat(connection, old.round, successor, phase, order)
            else:
                shown = connection.scalar(sa.select(turns.c.opinions).filter_by(seat=seat_key).limit(1))
                unruled = {seat: given for seat, given in record.answers.items() if seat.key != seat_key}
                _add_senior(connection, replace(record, answers=unruled), successor, bool(shown))
            connection.execute(packages.delete().filter_by(seat=seat_key))
            ended = {"phase": Phase.REPLACED.value, "away": False}
            connection.execute(seats.update().filter_by(id=seat_key), ended)
            told = f"{old.name} by {successor}, in {phase}, on {local_time(utc_now()):%Y-%m-%d}: {reason}"
            _add_fact(connection, record, "Replaced", told)
            audit.record(connection, "replaced grader", None, f"{old.round_name}: {told}")
            return read_round(connection, old.round)

    def adjudicate(self, key: int, senior: str = "", shows_answers: bool = True) -> Round:
        """Ends the graders' work, and gives the senior the items in dispute and the lone grades."""
        check_names("senior grader", [senior] if senior else [])
        with self._database.writing() as connection:
            record = read_record(connection, key)
            held, senior = record.round, senior.strip() or record.round.senior
            held.check_open()
            if held.phase is Phase.ADJUDICATION:
                raise RefusalError(
                    phrase("{} is already in adjudication", held.name), "Let the senior grader finish"
                )
            count = _add_senior(connection, record, senior, shows_answers)
            connection.execute(rounds.update().filter_by(id=key), {"phase": Phase.ADJUDICATION.value})
            saw = "saw the graders' grades and comments" if shows_answers else "saw no grader's answer"
            _add_fact(connection, record, "Adjudication", f"The senior {saw}.")
            audit.record(connection, "began adjudication", None, f"{held.name}: {count} items, {senior}")
            return read_round(connection, key)

    def unmask(self, key: int, accept_lone_grades: bool = False) -> Round:
        """Ends all grading, for good."""
        with self._database.writing() as connection:
            held = read_round(connection, key)
            held.check_open()
            changed = {"phase": Phase.UNMASKED.value, "unmasked_at": utc_now()}
            lone = {"accepts_lone_grades": accept_lone_grades}
            connection.execute(rounds.update().filter_by(id=key), changed | lone)
            done = ", ".join(f"{seat.name} {seat.done} of {seat.total}" for seat in held.seats)
            done += "; lone grades are final" * accept_lone_grades
            audit.record(connection, "unmasked grading round", None, f"{held.name}: {done}")
            return read_round(connection, key)

    def delete(self, key: int) -> None:
        """Deletes a round that was set up wrongly. Graders' work is never deleted."""
        with self._database.writing() as connection:
            held = read_round(connection, key)
            answered = connection.scalar(
                sa.select(answers.c.id).join(seats).where(seats.c.round == key).limit(1)
            )
            if answered or any(seat.away for seat in held.seats):
                raise RefusalError(
                    phrase("Grading of {} has begun, so it is kept", held.name), "Unmask it to end it"
                )
            if connection.scalar(sa.select(reports.c.id).filter_by(round=key).limit(1)):
                raise RefusalError(
                    phrase("{} has a signed report, so it is kept", held.name), "Start a new round"
                )
            connection.execute(rounds.delete().filter_by(id=key))
            audit.record(connection, "deleted grading round", None, held.name)

    def record(self, key: int) -> Record:
        with self._database.reading() as connection:
            held = read_round(connection, key)
            if held.phase is not Phase.UNMASKED:
                raise RefusalError(
                    phrase("{} is still masked", held.name), "Unmask it first, which ends its grading"
                )
            return read_record(connection, key)

    def records_with(self, patient_key: int) -> list[Record]:
        """The unmasked rounds that hold a field of this patient, oldest first."""
        holding = sa.select(items.c.round).join(keys).where(keys.c.patient == patient_key)
        query = sa.select(rounds.c.id).where(rounds.c.id.in_(holding), rounds.c.phase == Phase.UNMASKED.value)
        with self._database.reading() as connection:
            return [
                read_record(connection, key) for key in connection.scalars(query.order_by(rounds.c.id)).all()
            ]

    def record_export(self, key: int, detail: str, names_patients: bool) -> None:
        """Audits an export, and does so under each patient too if the export names them."""
        named = sa.select(keys.c.patient).join(items).where(items.c.round == key, keys.c.patient.is_not(None))
        with self._database.writing() as connection:
            patient_keys = [None, *(connection.scalars(named.distinct()) if names_patients else ())]
            audit.record_many(connection, "exported", [(patient, detail) for patient in patient_keys])


def name_taken(name: str) -> RefusalError:
    return RefusalError(phrase("There is already a round named {}", name), "Give this one another name")


def _item_ids(connection: sa.Connection, round_key: int) -> dict[int, int]:
    rows = connection.execute(sa.select(items.c.number, items.c.id).filter_by(round=round_key))
    return {row.number: row.id for row in rows}


def _add_fact(connection: sa.Connection, record: Record, heading: str, text: str) -> None:
    facts = dict(record.provenance.facts)
    facts[heading] = "\n".join(filter(None, (facts.get(heading), text)))
    columns = provenance_columns(replace(record.provenance, facts=facts))
    connection.execute(provenances.update().filter_by(round=record.round.key), columns)


def _add_senior(connection: sa.Connection, record: Record, senior: str, shows_answers: bool) -> int:
    """Seats the adjudicator, and returns the number of their items."""
    held = record.round
    if not (contested := for_adjudication(record, senior)):
        raise RefusalError(
            phrase("No item of {} is in dispute, or has a lone grade by another", held.name),
            "Unmask it when all have finished, or name another senior",
        )
    if not senior:
        raise RefusalError(phrase("{} has no senior grader", held.name), "Name one")
    counted = counted_seats(record)
    if any(s.name.casefold() == senior.casefold() and s not in counted for s in record.answers):
        raise RefusalError(
            phrase("{} has not passed certification, or has been replaced", senior), "Name another senior"
        )
    order = shuffled(contested, record.provenance.seed, f"{senior} adjudicating")
    opinions = _opinions(record, contested) if shows_answers else {}
    _add_seat(connection, held.key, senior, Phase.ADJUDICATION, order, opinions)
    connection.execute(rounds.update().filter_by(id=held.key), {"senior": senior})
    return len(order)


def _opinions(record: Record, contested: Sequence[Item]) -> dict[int, list[Json]]:
    """The graders' answers in order of grade, without their names or their guesses of the kind."""
    graders, opinions = counted_seats(record), {}
    for item in contested:
        given = sorted((a.grade, a.flagged, a.comment) for a in answers_to(record, item, graders).values())
        opinions[item.number] = [dict(zip(("grade", "flagged", "comment"), a, strict=True)) for a in given]
    return opinions


def _add_seat(
    connection: sa.Connection,
    round_key: int,
    name: str,
    phase: Phase,
    order: Sequence[int],
    opinions: Mapping[int, list[Json]] | None = None,
) -> None:
    row = {"round": round_key, "name": name, "phase": phase.value, "away": False}
    seat = connection.execute(seats.insert().returning(seats.c.id), row).scalar_one()
    ids = _item_ids(connection, round_key)
    rows = [
        {"seat": seat, "position": position, "item": ids[number], "opinions": (opinions or {}).get(number)}
        for position, number in enumerate(order, start=1)
    ]
    if rows:  # every patient may have been erased
        connection.execute(turns.insert(), rows)
