"""Estimates as they were shown, each with the model and the inputs that made it. None is overwritten."""

import sqlalchemy as sa

from vfdesk.exams.estimate import Evidence, FieldEstimate, ModelStamp
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye
from vfdesk.exams.scan import Rnfl
from vfdesk.imaging.disc_box import DiscBox
from vfdesk.library import stored_form
from vfdesk.library.database import Database
from vfdesk.library.examinations import is_filed, record_on
from vfdesk.library.records import Json, StoredEstimate
from vfdesk.library.schema import estimates
from vfdesk.library.times import local_time, utc_now


class Estimates:
    def __init__(self, database: Database) -> None:
        self._database = database

    def keep(
        self,
        examination_key: int,
        estimate: FieldEstimate,
        box: DiscBox | None,
        history: History,
        outlines: Json | None = None,
        rnfl: Rnfl | None = None,
        filed: tuple[int, Eye] | None = None,
    ) -> None:
        """Stores an estimate, unless this model's estimate from these inputs is already stored.

        Nor if the examination is no longer `filed` under the patient's key and eye that it was estimated for.
        """
        model = estimate.model
        inputs: Json = {
            "disc": box and stored_form.box_json(box),
            "outlines": outlines,
            "history": {
                key: value for key, value in history.known_items().items() if key in estimate.inputs_used
            },
            "years_ahead": estimate.years_ahead,
        }
        if rnfl:
            inputs["rnfl"] = stored_form.rnfl_json(rnfl)
        earlier = sa.select(estimates.c.inputs).where(
            estimates.c.examination == examination_key, estimates.c.model_checksum == model.checksum
        )
        with self._database.writing() as connection:
            if filed and not is_filed(connection, examination_key, *filed):
                return
            if inputs in connection.scalars(earlier).all():
                return
            row = {
                "examination": examination_key,
                "made_at": utc_now(),
                "model_name": model.name,
                "model_version": model.version,
                "model_evidence": model.evidence.value,
                "model_checksum": model.checksum,
                "inputs": inputs,
                "content": stored_form.estimate_json(estimate),
            }
            record_on(connection, examination_key, "estimated field", f"by {model.name} {model.version}")
            connection.execute(estimates.insert(), row)

    def of(self, examination_key: int) -> list[StoredEstimate]:
        """Lists an examination's estimates, newest first."""
        with self._database.reading() as connection:
            return read_estimates(connection, examination_key)


def read_estimates(connection: sa.Connection, examination_key: int) -> list[StoredEstimate]:
    query = estimates.select().where(estimates.c.examination == examination_key)
    rows = connection.execute(query.order_by(estimates.c.id.desc())).all()
    return [
        StoredEstimate(
            local_time(row.made_at),
            row.inputs["disc"] and stored_form.box_from(row.inputs["disc"]),
            stored_form.history_from(row.inputs["history"]),
            stored_form.estimate_from(
                row.content,
                ModelStamp(
                    row.model_name, row.model_version, Evidence(row.model_evidence), row.model_checksum
                ),
            ),
            stored_form.rnfl_from(row.inputs["rnfl"]) if "rnfl" in row.inputs else None,
        )
        for row in rows
    ]
