"""A digest of every row, by which `check` notices what another program has changed, added or deleted.

Triggers keep the digests, so no code that writes can forget them, and they fire on vfdesk's own connections
alone. A digest depends on the kind of database, so it is never copied: `seals` is not in `schema.metadata`.
"""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

SEALS = "seals"
FIRST_SEALED = "0005"  # the first revision that has seals
SWITCH = "vfdesk.sealing"  # on a server, the setting that marks a connection as vfdesk's
TRIGGER_PREFIX = "vfdesk_seal_"

# An original has its hash for a name, and the search's index follows from `patients`.
_UNSEALED = (SEALS, "alembic_version", "original_parts", "patient_words")


@dataclass(frozen=True, slots=True)
class BrokenSeal:
    table: str
    key: str  # the values of the primary key, with slashes between them
    how: Literal["changed", "added", "deleted"]


@dataclass(frozen=True, slots=True)
class _Table:
    """Writes the SQL for one table's seals. A `row` argument is NEW, OLD or an alias."""

    name: str
    keys: list[str]
    columns: list[str]  # none on a server, which digests a whole row

    def key(self, row: str) -> str:
        return "(" + " || '/' || ".join(f'CAST({row}."{name}" AS TEXT)' for name in self.keys) + ")"

    def digest(self, row: str) -> str:
        if not self.columns:
            return f"substr(sha256(convert_to(row_to_json({row})::text, 'UTF8')), 1, 8)"
        # Text goes as bytes, since damage may have left it invalid.
        values = (f'{row}."{name}"' for name in self.columns)
        listed = ", ".join(
            f"CASE typeof({v}) WHEN 'text' THEN CAST({v} AS BLOB) ELSE {v} END" for v in values
        )
        return f"vfdesk_digest({listed})"

    def seal_of(self, row: str) -> str:
        return f"table_name = '{self.name}' AND row_key = {self.key(row)}"

    def upkeep(self) -> dict[str, str]:
        """Returns each trigger's SQL. An edit renews only an intact seal, so it hides no earlier change."""
        old, new = self.key("OLD"), self.key("NEW")
        return {
            "INSERT": f"INSERT INTO seals VALUES ('{self.name}', {new}, {self.digest('NEW')}) "
            "ON CONFLICT (table_name, row_key) DO UPDATE SET digest = excluded.digest;",
            "UPDATE": f"DELETE FROM seals WHERE {self.seal_of('NEW')} AND {new} <> {old}; "
            f"UPDATE seals SET row_key = {new}, digest = {self.digest('NEW')} "
            f"WHERE {self.seal_of('OLD')} AND digest = {self.digest('OLD')};",
            "DELETE": f"DELETE FROM seals WHERE {self.seal_of('OLD')};",
        }


def add_sqlite_triggers(connection: sa.Connection) -> None:
    """Adds temporary triggers, which belong to this connection alone. Call it outside a transaction."""
    for table in _tables(connection):
        for event, steps in table.upkeep().items():
            connection.exec_driver_sql(
                f"CREATE TEMP TRIGGER IF NOT EXISTS {TRIGGER_PREFIX}{table.name}_{event} "
                f'AFTER {event} ON main."{table.name}" BEGIN {steps} END'
            )


def broken_seals(connection: sa.Connection) -> Iterator[BrokenSeal]:
    for table in _tables(connection):
        rows = f'"{table.name}" AS stored'
        unlike = (
            f"SELECT {table.key('stored')}, seals.digest IS NULL FROM {rows} "
            f"LEFT JOIN seals ON {table.seal_of('stored')} "
            f"WHERE seals.digest IS NULL OR seals.digest <> {table.digest('stored')}"
        )
        for key, is_new in connection.exec_driver_sql(unlike).all():
            yield BrokenSeal(table.name, key, "added" if is_new else "changed")
        gone = (
            f"SELECT row_key FROM seals WHERE table_name = '{table.name}' "
            f"EXCEPT SELECT {table.key('stored')} FROM {rows}"
        )
        for key in connection.exec_driver_sql(gone).scalars().all():
            yield BrokenSeal(table.name, key, "deleted")


@contextmanager
def resealing(connection: sa.Connection, source: sa.Connection) -> Iterator[None]:
    """Seals every row again after a migration. A seal that was broken in `source` stays broken."""
    broken = list(broken_seals(source)) if sa.inspect(source).has_table(SEALS) else []
    on_server = connection.dialect.name == "postgresql"
    if on_server:
        connection.exec_driver_sql(f"SET LOCAL {SWITCH} = off")
    yield
    connection.exec_driver_sql("DELETE FROM seals")
    for table in _tables(connection):
        connection.exec_driver_sql(
            f"INSERT INTO seals SELECT '{table.name}', {table.key('stored')}, {table.digest('stored')} "
            f'FROM "{table.name}" AS stored'
        )
        if on_server:
            _add_server_trigger(connection, table)
    for seal in broken:
        spoil = (
            "INSERT INTO seals VALUES (:table, :key, '') "
            "ON CONFLICT (table_name, row_key) DO UPDATE SET digest = excluded.digest"
        )
        connection.execute(sa.text(spoil), {"table": seal.table, "key": seal.key})


def _add_server_trigger(connection: sa.Connection, table: _Table) -> None:
    """The trigger runs with the owner's rights, so no role needs the right to write a seal."""
    name = TRIGGER_PREFIX + table.name
    cases = " ".join(f"WHEN '{event}' THEN {steps}" for event, steps in table.upkeep().items())
    connection.exec_driver_sql(
        f"CREATE OR REPLACE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER "
        "SET search_path = pg_catalog, public, pg_temp "
        f"AS $$ BEGIN CASE TG_OP {cases} END CASE; RETURN NULL; END $$; "
        f"REVOKE ALL ON FUNCTION {name} FROM PUBLIC; "
        f'DROP TRIGGER IF EXISTS seal ON "{table.name}"; '
        f'CREATE TRIGGER seal AFTER INSERT OR UPDATE OR DELETE ON "{table.name}" FOR EACH ROW '
        f"WHEN (current_setting('{SWITCH}', true) = 'on') EXECUTE FUNCTION {name}()"
    )


def _tables(connection: sa.Connection) -> list[_Table]:
    """Asks the database for its tables, so that a new table or column is sealed with no change here."""
    driver = connection.connection.driver_connection
    inspector = sa.inspect(connection)
    names = [name for name in inspector.get_table_names() if name not in _UNSEALED]
    if not isinstance(driver, sqlite3.Connection):
        primary = inspector.get_multi_pk_constraint()
        keys = {name: primary[None, name]["constrained_columns"] for name in names}
        return [_Table(name, keys[name], []) for name in names if keys[name]]
    if "digests" not in connection.info:
        driver.create_function("vfdesk_digest", -1, _digest, deterministic=True)
        connection.info["digests"] = True
    described = {name: connection.exec_driver_sql(f'PRAGMA table_info("{name}")').all() for name in names}
    return [
        _Table(name, [c.name for c in columns if c.pk], [c.name for c in columns])
        for name, columns in described.items()
        if any(c.pk for c in columns)
    ]


def _digest(*values: bytes | float | None) -> bytes:
    return hashlib.sha256(repr(values).encode()).digest()[:8]
