"""Checks that a library's records are whole and agree with each other."""

import hashlib
from collections.abc import Callable, Iterator
from functools import partial

import sqlalchemy as sa

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import VisitTime
from vfdesk.library.archived_rows import stored_rows
from vfdesk.library.estimates import read_estimates
from vfdesk.library.examinations import read_examinations
from vfdesk.library.follow_up import read_baselines, read_histories, read_treatments
from vfdesk.library.schema import baselines, estimates, examinations, metadata, original_parts, patients
from vfdesk.library.seals import BrokenSeal, broken_seals
from vfdesk.library.signed_reports import signed_reports
from vfdesk.progress import Progress

_RESTORE = "Restore a backup into a new library."
_NAMED = 50  # changed rows that are listed one by one
_exam = examinations.c


def record_problems(connection: sa.Connection, progress: Progress) -> Iterator[str]:
    if connection.dialect.name == "sqlite":
        try:
            findings = connection.exec_driver_sql("PRAGMA integrity_check(5)").scalars().all()
        except sa.exc.DatabaseError as error:
            findings = [str(error.orig)]
        if findings != ["ok"]:
            yield f"The database file is damaged ({' '.join(' '.join(findings).split())}). {_RESTORE}"
            return
    yield from _broken_links(connection)
    yield from _changed_reports(connection, progress)
    theirs = (patients, examinations, estimates, original_parts, signed_reports)
    for table in (table for table in metadata.sorted_tables if table not in theirs):
        progress(0, 0)
        if not _can(partial(_read_table, connection, table)):
            yield f"A record of the table {table.name} cannot be read. {_RESTORE}"
    everyone = connection.execute(sa.select(patients.c.id, patients.c.patient_id)).all()
    for done, (key, patient_id) in enumerate(everyone):
        progress(done, len(everyone))
        if not _can(partial(_read_patient, connection, key)):
            yield f"A record of patient {patient_id} cannot be read. {_RESTORE}"
    yield from changed_values(connection)


def changed_values(connection: sa.Connection) -> Iterator[str]:
    broken = list(broken_seals(connection))
    for seal in broken[:_NAMED]:
        row = f"Row {seal.key} of the table {seal.table}{_whose(connection, seal)}"
        yield f"{row} was {seal.how} outside vfdesk. {_RESTORE}"
    if broken[_NAMED:]:
        yield f"More rows that were changed, added or deleted outside vfdesk: {len(broken) - _NAMED:,}."


def _whose(connection: sa.Connection, seal: BrokenSeal) -> str:
    """Names the row's patient as the row states it now, which may be the very thing that was changed."""
    table, first = metadata.tables.get(seal.table), seal.key.partition("/")[0]
    if table is None or not first.isdecimal() or not (table is patients or "patient" in table.c):
        return ""
    shown = [table.c[name] for name in ("kind", "eye", "date", "years") if name in table.c]
    owner = sa.select(patients.c.patient_id, *shown)
    if table is not patients:
        owner = owner.join_from(table, patients, table.c.patient == patients.c.id)
    try:
        row = connection.execute(owner.where(next(iter(table.primary_key)) == int(first))).mappings().first()
    except (ValueError, TypeError, sa.exc.OperationalError):
        return ""
    if row is None:
        return ""
    parts = [row["patient_id"], row.get("eye"), "years" in row and VisitTime(row["date"], row["years"])]
    return f" (patient {', '.join(str(part) for part in (*parts, row.get('kind')) if part)})"


def _broken_links(connection: sa.Connection) -> Iterator[str]:
    for table in metadata.sorted_tables:
        for link in table.foreign_keys:
            loose = sa.select(sa.func.count()).where(link.parent.not_in(sa.select(link.column)))
            if count := connection.scalar(loose.where(link.parent.is_not(None))):
                missing = link.column.table.name
                yield f"Rows of {table.name} that have lost their row in {missing}: {count}. {_RESTORE}"
    elsewhere = (_exam.patient != baselines.c.patient) | (_exam.eye != baselines.c.eye)
    strays = sa.select(patients.c.patient_id).join_from(patients, baselines)
    strays = strays.join(examinations, _exam.id == baselines.c.examination).where(elsewhere)
    for patient_id in connection.scalars(strays):
        yield f"A series of patient {patient_id} starts at a test of another eye. Set its baseline again."


def _changed_reports(connection: sa.Connection, progress: Progress) -> Iterator[str]:
    query = sa.select(*signed_reports.c["number", "version", "checksum", "pdf"], patients.c.patient_id)
    with connection.execute(query.join(patients).execution_options(yield_per=20)) as rows:
        for row in rows:
            progress(0, 0)
            if not isinstance(row.pdf, bytes) or hashlib.sha256(row.pdf).hexdigest() != row.checksum:
                report = f"Signed report {row.number}, version {row.version}, of patient {row.patient_id}"
                yield f"{report} has been changed. {_RESTORE}"


def _read_table(connection: sa.Connection, table: sa.Table) -> None:
    for _ in stored_rows(connection, table):
        pass


def _read_patient(connection: sa.Connection, key: int) -> None:
    for read in (read_examinations, read_histories, read_treatments, read_baselines):
        read(connection, key)
    estimated = sa.select(_exam.id).join(estimates).where(_exam.patient == key).distinct()
    for examination_key in connection.scalars(estimated).all():
        read_estimates(connection, examination_key)


def _can(read: Callable[[], object]) -> bool:
    try:
        read()
    except (RefusalError, LookupError, TypeError, ValueError):
        return False
    return True
