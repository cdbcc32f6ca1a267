"""Users on PostgreSQL. Each is a login of the server, in one of this library's three groups."""

import hashlib

import psycopg
import sqlalchemy as sa
from psycopg import sql

from vfdesk.errors import RefusalError
from vfdesk.library.roles import STAFF, Role, privileges

_OWN_SEAT = "seat IN (SELECT id FROM grading_seats)"
_GRADERS_ROWS = {
    "grading_seats": "lower(name) = lower(session_user)",
    "grading_rounds": "id IN (SELECT round FROM grading_seats)",
    "grading_turns": _OWN_SEAT,
    "grading_items": "id IN (SELECT item FROM grading_turns)",
    "grading_answers": _OWN_SEAT,
}
_GRADERS_ANSWER = """user_name = session_user AND (seat, item) IN (
    SELECT t.seat, t.item FROM grading_turns t
    JOIN grading_seats s ON s.id = t.seat JOIN grading_rounds r ON r.id = s.round
    WHERE s.phase = r.phase AND NOT s.away)"""

# It runs with the owner's right to create logins, which administrators thus need not have. It sets or drops
# only a login that it made, and that belongs to nothing else on the server.
_SET_USER = """
CREATE OR REPLACE FUNCTION public.vfdesk_set_user(login text, new_group text, verifier text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $body$
DECLARE
    our_groups CONSTANT text[] := ARRAY[{groups}];
    mark CONSTANT text := 'made by vfdesk for ' || current_database();
    account record;
    held text;
    only_ours boolean;
BEGIN
    IF login IN (current_user, session_user) OR NOT coalesce(new_group = ANY (our_groups), true) THEN
        RAISE 'This account cannot be changed by you' USING HINT = 'Ask another administrator';
    END IF;
    IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = login) THEN
        IF new_group IS NULL THEN RETURN; END IF;
        IF verifier IS NULL THEN
            RAISE 'The server has no login of this name yet' USING HINT = 'Give them a password';
        END IF;
        EXECUTE format('CREATE ROLE %I LOGIN', login);
        EXECUTE format('COMMENT ON ROLE %I IS %L', login, mark);
    END IF;
    SELECT oid, rolcanlogin INTO account FROM pg_roles WHERE rolname = login;
    IF NOT account.rolcanlogin THEN
        RAISE 'This name is taken on the server, and cannot sign in' USING HINT = 'Choose another';
    END IF;
    only_ours := shobj_description(account.oid, 'pg_authid') IS NOT DISTINCT FROM mark;
    FOR held IN SELECT DISTINCT pg_get_userbyid(roleid) FROM pg_auth_members WHERE member = account.oid LOOP
        IF held = ANY (our_groups) THEN EXECUTE format('REVOKE %I FROM %I', held, login);
        ELSE only_ours := false; END IF;
    END LOOP;
    IF verifier IS NOT NULL AND NOT only_ours THEN
        RAISE 'The server has a login of this name that is not only this library''s'
            USING HINT = 'Leave the password empty to let it in as it is, or choose another name';
    ELSIF verifier IS NOT NULL THEN
        EXECUTE format('ALTER ROLE %I PASSWORD %L', login, verifier);
    END IF;
    IF new_group IS NOT NULL THEN EXECUTE format('GRANT %I TO %I', new_group, login);
    ELSIF only_ours THEN EXECUTE format('DROP ROLE %I', login); END IF;
END $body$;
REVOKE ALL ON FUNCTION public.vfdesk_set_user FROM PUBLIC;
GRANT EXECUTE ON FUNCTION public.vfdesk_set_user TO {administrators}
"""


def owner_name(connection: sa.Connection) -> str:
    query = "SELECT pg_get_userbyid(relowner) FROM pg_class WHERE oid = 'patients'::regclass"
    return connection.exec_driver_sql(query).scalar_one()


def is_owner(connection: sa.Connection) -> bool:
    """Whether the signed-in user owns the library. A superuser counts as an owner."""
    return bool(connection.scalar(sa.select(sa.func.pg_has_role(owner_name(connection), "USAGE"))))


def members(connection: sa.Connection) -> dict[str, Role]:
    roles, owner = {group: role for role, group in _groups(connection).items()}, owner_name(connection)
    query = "SELECT pg_get_userbyid(member), pg_get_userbyid(roleid) FROM pg_auth_members"
    found = {name: roles[group] for name, group in connection.exec_driver_sql(query) if group in roles}
    return found | {owner: Role.ADMINISTRATOR}


def set_user(connection: sa.Connection, name: str, role: Role | None, password: str | None) -> None:
    """Gives a user a role, and a password if there is one. A role of None removes them from the library."""
    if is_owner(connection):
        _create_groups(connection)
        grant(connection)
    verifier = password and _verifier(connection, name, password)
    group = role and _groups(connection)[role]
    connection.execute(sa.select(sa.func.public.vfdesk_set_user(name, group, verifier)))


def set_own_password(connection: sa.Connection, name: str, password: str) -> None:
    change = sql.SQL("ALTER ROLE SESSION_USER PASSWORD {}").format(_verifier(connection, name, password))
    _run(connection, change)


def grant(connection: sa.Connection) -> None:
    """Brings the groups' rights in line with the tables, once the library has users."""
    names = _groups(connection)
    if _absent(connection):
        return
    groups = {role: sql.Identifier(name) for role, name in names.items()}
    everyone, staff = (sql.SQL(", ").join(groups[role] for role in some) for some in (Role, STAFF))
    steps = [sql.SQL("REVOKE ALL ON ALL TABLES IN SCHEMA public FROM PUBLIC, {}").format(everyone)]
    for allowed, whom in (("USAGE", staff), ("UPDATE", groups[Role.ADMINISTRATOR])):
        steps.append(sql.SQL(f"GRANT {allowed} ON ALL SEQUENCES IN SCHEMA public TO {{}}").format(whom))
    steps.append(sql.SQL("GRANT USAGE ON grading_answers_id_seq TO {}").format(groups[Role.GRADER]))
    for table in sa.inspect(connection).get_table_names():
        for role in Role:
            if allowed := ", ".join(privileges(role, table)):
                step = sql.SQL(f"GRANT {allowed} ON {{}} TO {{}}")
                steps.append(step.format(sql.Identifier(table), groups[role]))
    for table, rows in _GRADERS_ROWS.items():
        check = _GRADERS_ANSWER if table == "grading_answers" else "false"
        steps += [_policy(table, "staff", staff), _policy(table, "graders", groups[Role.GRADER], rows, check)]
    steps.append(_policy("audit", "administrators", groups[Role.ADMINISTRATOR]))
    steps.append(_policy("audit", "clinicians", groups[Role.CLINICIAN], check="user_name = session_user"))
    listed = sql.SQL(", ").join(map(sql.Literal, names.values()))
    steps.append(sql.SQL(_SET_USER).format(groups=listed, administrators=groups[Role.ADMINISTRATOR]))
    _run(connection, sql.SQL(";\n").join(steps))


def _policy(
    table: str, name: str, groups: sql.Composable, rows: str = "true", check: str = "true"
) -> sql.Composed:
    return sql.SQL(
        f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY; DROP POLICY IF EXISTS {name} ON {table}; "
        f"CREATE POLICY {name} ON {table} TO {{}} USING ({rows}) WITH CHECK ({check})"
    ).format(groups)


def _groups(connection: sa.Connection) -> dict[Role, str]:
    """Names each role's group. Groups belong to the whole server, and a name has at most 63 bytes."""
    database = _driver(connection).info.dbname
    if len(database.encode()) > 40 or not database.replace("_", "").isalnum():
        database = hashlib.sha256(database.encode()).hexdigest()[:16]
    return {role: f"vfdesk_{database}_{role}s" for role in Role}


def _absent(connection: sa.Connection) -> set[str]:
    present = connection.scalars(sa.text("SELECT rolname FROM pg_roles"))
    return set(_groups(connection).values()).difference(present)


def _create_groups(connection: sa.Connection) -> None:
    query = "SELECT rolcreaterole OR rolsuper FROM pg_roles WHERE rolname = current_user"
    if not connection.exec_driver_sql(query).scalar():
        raise RefusalError(
            "The account that owns this library may not create logins",
            "Ask whoever runs the server to give it CREATEROLE",
        )
    for group in _absent(connection):
        _run(connection, sql.SQL("CREATE ROLE {}").format(sql.Identifier(group)))


def _verifier(connection: sa.Connection, name: str, password: str) -> str:
    """Hashes a password here, so that the password itself cannot reach the server's log."""
    hashed = _driver(connection).pgconn.encrypt_password(password.encode(), name.encode(), b"scram-sha-256")
    return hashed.decode()


def _driver(connection: sa.Connection) -> psycopg.Connection:
    driver = connection.connection.driver_connection
    assert isinstance(driver, psycopg.Connection)
    return driver


def _run(connection: sa.Connection, statement: sql.Composable) -> None:
    text = statement.as_string(_driver(connection))
    connection.exec_driver_sql(text, execution_options={"no_parameters": True})
