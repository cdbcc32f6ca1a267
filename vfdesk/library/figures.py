"""A figure for each patient, such as their alerts, which holds until they or the clinic's settings change.

No writer has to remember these. Every change has an audit entry, and a figure is due once its patient has a
later entry than the figure. A *sweep* notes up to which entry everyone has been seen to, so that finding who
is due reads only the entries since. Keeping a figure is not audited.
"""

import datetime as dt
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import sqlalchemy as sa

from vfdesk.library.audit import changed_since, filed_on, last_entry
from vfdesk.library.database import Database
from vfdesk.library.patients import in_batches, patient_from
from vfdesk.library.records import Json, Patient
from vfdesk.library.schema import audit, figures, patients, sweeps

CALM_PLACE = 1e6  # in the order of urgency, of a patient without an unseen alert
DUE_PLACE = CALM_PLACE - 1  # of one whose alerts are not known yet
_MOST_RETRIED = 20  # provisional figures in one sweep, so that a lasting fault costs little

_PRESENT = patients.c.removed_at.is_(None)
_figure = figures.c


@dataclass(frozen=True, slots=True)
class KeptFigure:
    """The places and dates are those by which `Figures.listed` sorts and filters."""

    content: Json
    is_provisional: bool = False  # a fault that may pass had a part in it
    place: float | None = None
    overdue_place: float | None = None
    overdue_after: dt.date | None = None
    last_seen: dt.date | None = None


@dataclass(frozen=True, slots=True)
class Sweep:
    name: str
    settings: str
    last_entry: int  # of the audit trail, when it began
    due: list[int]  # patients' keys, the last changed first
    is_news: bool  # whether finishing it would tell the library anything


@dataclass(frozen=True, slots=True)
class Listing:
    today: dt.date
    by_urgency: bool
    only_today: bool = False
    only_alerts: bool = False
    only_overdue: bool = False


class ListFigures:
    """`name` says which figure is meant, and `settings` is a digest of the settings as they are now."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, name: str, settings: str, patient_keys: Collection[int] | None = None) -> dict[int, Json]:
        """Gives those figures that are up to date, of these patients or of all."""
        with self._database.reading() as connection:
            if (swept := _swept(connection, name, settings)) is None:
                return {}
            query = sa.select(_figure.patient, _figure.content).where(_is_current(swept))
            queries = (query.where(_figure.patient.in_(keys)) for keys in in_batches(patient_keys or ()))
            asked = [query] if patient_keys is None else queries
            return {row.patient: row.content for each in asked for row in connection.execute(each)}

    def listed(
        self, name: str, settings: str, listing: Listing, limit: int | None
    ) -> list[tuple[Patient, Json | None]]:
        """Lists patients with their figures, reading the indexes no further than needed.

        One who is due has no figure, and passes a filter on alerts, since they may have any.
        """
        with self._database.reading() as connection:
            swept = _swept(connection, name, settings)
            due = sa.select(patients, sa.literal(DUE_PLACE).label("place"), sa.null().label("content"))
            due = due.where(_is_due(swept)).order_by(
                _in_order(patients.c.sort_text, bool(swept and swept.is_whole))
            )
            if listing.only_today:
                due = due.where(patients.c.id.in_(filed_on(listing.today)))
            queries = [due, *(_sorted_runs(swept, listing) if swept else ())]
            rows = [row for query in queries for row in connection.execute(query.limit(limit))]
        rows.sort(key=lambda row: (row.place if listing.by_urgency else 0, row.sort_text))
        return [(patient_from(row), row.content) for row in rows[:limit]]

    def begin_sweep(self, name: str, settings: str) -> Sweep:
        latest = sa.select(sa.func.max(audit.c.id)).where(audit.c.patient == patients.c.id).scalar_subquery()
        provisional = sa.select(_figure.patient).filter_by(name=name, is_provisional=True).join(patients)
        with self._database.reading() as connection:
            swept, entry = _swept(connection, name, settings), last_entry(connection)
            found = sa.select(patients.c.id).where(_is_due(swept)).order_by(latest.desc().nulls_last())
            due = list(connection.scalars(found))
            due += connection.scalars(
                provisional.where(_PRESENT).order_by(sa.func.random()).limit(_MOST_RETRIED)
            )
        is_news = swept.last_entry < entry or not swept.is_whole if swept else bool(due)
        return Sweep(name, settings, entry, list(dict.fromkeys(due)), is_news)

    def keep(self, sweep: Sweep, worked_out: Mapping[int, KeptFigure], is_finished: bool) -> None:
        """Keeps the figures of the patients who have not changed since the sweep began."""
        name = sweep.name
        with self._database.writing() as connection:
            if (swept := _swept(connection, name, sweep.settings)) is None:
                for table in (figures, sweeps):
                    connection.execute(table.delete().filter_by(name=name))
                first = {"name": name, "settings": sweep.settings, "last_entry": sweep.last_entry}
                connection.execute(sweeps.insert(), first | {"is_whole": False})
            common = {"name": name, "last_entry": last_entry(connection)}
            for keys in in_batches(worked_out):
                unchanged = sa.select(patients.c.id, patients.c.sort_text).where(
                    patients.c.id.in_(keys), patients.c.id.not_in(changed_since(sweep.last_entry))
                )
                rows = [
                    common | {"patient": key, "sort_text": text} | asdict(worked_out[key])
                    for key, text in connection.execute(unchanged)
                ]
                if rows:
                    theirs = _figure.patient.in_([row["patient"] for row in rows])
                    connection.execute(figures.delete().where(theirs, _figure.name == name))
                    connection.execute(figures.insert(), rows)
            # If the figures were dropped meanwhile, as by another version of vfdesk, this sweep saw to few.
            if is_finished and (sweep.last_entry >= swept.last_entry if swept else True):
                missing = sa.select(patients.c.id).where(_PRESENT, ~_has_figure(name))
                missing = missing.where(patients.c.id.not_in(changed_since(sweep.last_entry)))
                is_whole = bool(swept and swept.is_whole) or connection.scalar(missing.limit(1)) is None
                reached = {"last_entry": sweep.last_entry, "is_whole": is_whole}
                connection.execute(sweeps.update().filter_by(name=name), reached)


def _swept(connection: sa.Connection, name: str, settings: str) -> sa.Row[Any] | None:
    return connection.execute(sweeps.select().filter_by(name=name, settings=settings)).first()


def _outdated(swept: sa.Row[Any]) -> sa.Select[Any]:
    own = figures.alias()
    is_in_figure = sa.exists().where(
        own.c.patient == audit.c.patient, own.c.name == swept.name, own.c.last_entry >= audit.c.id
    )
    return changed_since(swept.last_entry).where(~is_in_figure)


def _has_figure(name: str) -> sa.ColumnElement[bool]:
    return sa.exists().where(_figure.patient == patients.c.id, _figure.name == name)


def _is_due(swept: sa.Row[Any] | None) -> sa.ColumnElement[bool]:
    if swept is None:
        return _PRESENT
    is_changed = patients.c.id.in_(_outdated(swept))
    return _PRESENT & (is_changed if swept.is_whole else is_changed | ~_has_figure(swept.name))


def _is_current(swept: sa.Row[Any]) -> sa.ColumnElement[bool]:
    return (_figure.name == swept.name) & _figure.patient.not_in(_outdated(swept))


def _in_order(text: sa.ColumnElement[str], are_few: bool) -> sa.ColumnElement[str]:
    """A few rows are sorted sooner than they are found by walking an index, which an expression prevents."""
    return text + "" if are_few else text


def _sorted_runs(swept: sa.Row[Any], listing: Listing) -> list[sa.Select[Any]]:
    """Being overdue changes a patient's place, so those who are and those who are not have an index each."""
    is_overdue = _figure.overdue_after < listing.today
    is_in_time = _figure.overdue_after.is_(None) | (_figure.overdue_after >= listing.today)
    runs = [(_figure.overdue_place, is_overdue), *[(_figure.place, is_in_time)] * (not listing.only_overdue)]
    queries = []
    for place, is_in_run in runs:
        query = sa.select(patients, place.label("place"), _figure.content).join_from(figures, patients)
        query = query.where(_is_current(swept), _PRESENT, is_in_run)
        ranked = place if listing.by_urgency and not listing.only_today else place + 0  # see `_in_order`
        if listing.only_alerts:
            query = query.where(ranked < CALM_PLACE)
        if listing.only_today:
            own = figures.alias()
            seen = sa.select(own.c.patient).filter_by(name=swept.name, last_seen=listing.today)
            query = query.where(_figure.patient.in_(sa.union_all(seen, filed_on(listing.today))))
        urgency = [ranked] * listing.by_urgency
        queries.append(query.order_by(*urgency, _in_order(_figure.sort_text, listing.only_today)))
    return queries
