"""What a round's coordinator does: starting it, sending it to adjudication, unmasking it."""

from collections.abc import Sequence

import sqlalchemy as sa

from vfdesk.errors import RefusalError
from vfdesk.exams.grading.adjudication import disputed
from vfdesk.exams.grading.design import shuffled
from vfdesk.exams.grading.keys import Design, Record
from vfdesk.exams.grading.masked import Phase, Round
from vfdesk.exams.grading.scales import check_names
from vfdesk.library import audit
from vfdesk.library.database import Database
from vfdesk.library.grading.desk import read_round
from vfdesk.library.grading.keys import key_columns, provenance_columns, read_record
from vfdesk.library.grading.tables import answers, items, keys, provenances, rounds, seats, turns
from vfdesk.library.times import utc_now
from vfdesk.phrases import phrase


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
            for grader, order in design.orders.items():
                _add_seat(connection, key, grader, Phase.GRADING, order)
            audit.record(connection, "started grading round", None, f"{design.name}: {len(shown)} items")
            return read_round(connection, key)

    def lost_by_unmasking(self, key: int) -> list[str]:
        """Says what work unmasking now would cut short. The list is empty if the round is complete."""
        with self._database.reading() as connection:
            record = read_record(connection, key)
        record.round.check_open()
        count = len(disputed(record))
        return record.round.work_left() + [f"Items in dispute, without a final grade: {count}"] * (count > 0)

    def adjudicate(self, key: int, senior: str = "") -> Round:
        """Ends the graders' work, and gives what they disagree on to the senior."""
        check_names("senior grader", [senior] if senior else [])
        with self._database.writing() as connection:
            record = read_record(connection, key)
            held, senior, contested = record.round, senior.strip() or record.round.senior, disputed(record)
            held.check_open()
            if held.phase is Phase.ADJUDICATION:
                raise RefusalError(
                    phrase("{} is already in adjudication", held.name), "Let the senior grader finish"
                )
            if not contested:
                raise RefusalError(
                    phrase("No item of {} is in dispute", held.name), "Unmask it when all have finished"
                )
            if not senior:
                raise RefusalError(phrase("{} has no senior grader", held.name), "Name one")
            order = shuffled(contested, record.provenance.seed, f"{senior} adjudicating")
            _add_seat(connection, key, senior, Phase.ADJUDICATION, order)
            changed = {"phase": Phase.ADJUDICATION.value, "senior": senior}
            connection.execute(rounds.update().filter_by(id=key), changed)
            audit.record(connection, "began adjudication", None, f"{held.name}: {len(order)} items, {senior}")
            return read_round(connection, key)

    def unmask(self, key: int) -> Round:
        """Ends all grading, for good."""
        with self._database.writing() as connection:
            held = read_round(connection, key)
            held.check_open()
            changed = {"phase": Phase.UNMASKED.value, "unmasked_at": utc_now()}
            connection.execute(rounds.update().filter_by(id=key), changed)
            done = ", ".join(f"{seat.name} {seat.done} of {seat.total}" for seat in held.seats)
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


def _add_seat(
    connection: sa.Connection, round_key: int, name: str, phase: Phase, order: Sequence[int]
) -> None:
    row = {"round": round_key, "name": name, "phase": phase.value, "away": False}
    seat = connection.execute(seats.insert().returning(seats.c.id), row).scalar_one()
    ids = _item_ids(connection, round_key)
    connection.execute(
        turns.insert(), [{"seat": seat, "position": n, "item": ids[i]} for n, i in enumerate(order, start=1)]
    )
