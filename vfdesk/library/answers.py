"""What a model answered about an examination, refusals included, under a digest of all that it was asked.

A changed input is another question, so no answer can be out of date. Keeping one is not audited.
"""

from collections.abc import Collection

import sqlalchemy as sa

from vfdesk.exams.identity import Eye
from vfdesk.library.database import Database
from vfdesk.library.examinations import is_filed
from vfdesk.library.records import Json
from vfdesk.library.schema import answers, examinations, figures


class Answers:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, examination_key: int, question: str) -> Json | None:
        query = sa.select(answers.c.content).filter_by(examination=examination_key, question=question)
        with self._database.reading() as connection:
            return connection.scalar(query)

    def keep(
        self, examination_key: int, filed: tuple[int, Eye], models: str, question: str, content: Json
    ) -> None:
        """Drops what other `models` answered. Nothing is kept if the examination is no longer so `filed`."""
        replaced = (answers.c.models != models) | (answers.c.question == question)
        with self._database.writing() as connection:
            if is_filed(connection, examination_key, *filed):
                connection.execute(answers.delete().filter_by(examination=examination_key).where(replaced))
                row = {"examination": examination_key, "question": question, "models": models}
                connection.execute(answers.insert(), row | {"content": content})


def forget_worked_out(connection: sa.Connection, patient_keys: Collection[int]) -> None:
    """Call it when records part, as what was worked out from both would outlive the erasure of either."""
    theirs = sa.select(examinations.c.id).where(examinations.c.patient.in_(patient_keys))
    connection.execute(answers.delete().where(answers.c.examination.in_(theirs)))
    connection.execute(figures.delete().where(figures.c.patient.in_(patient_keys)))
