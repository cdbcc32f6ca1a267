"""A server words its refusals in its own language, and libpq gives no code for them."""

import io
import sys
from contextlib import suppress

import psycopg
import pytest

from tests.servers import PostgresqlServer, programs


@pytest.fixture(scope="module")
def foreign_server():
    if not programs():
        pytest.skip("PostgreSQL is not installed (the Debian package postgresql)")
    server = PostgresqlServer()
    for locale in ("C.UTF-8", "en_US.UTF-8"):  # gettext follows LANGUAGE in any locale but C
        with suppress(psycopg.Error):
            server.execute(f"ALTER SYSTEM SET lc_messages = '{locale}'")
    server.execute("CREATE ROLE anna LOGIN PASSWORD 'the right one'")
    yield server
    server.close()


@pytest.mark.parametrize("language", ["de", "fr", "es", "ru", "ja"])
def test_a_wrong_password_is_told_from_a_missing_database(
    vfdesk, foreign_server, passwords, monkeypatch, language
):
    monkeypatch.setenv("LANGUAGE", language)
    foreign_server.stop()
    foreign_server.start()
    monkeypatch.delenv("LANGUAGE")
    monkeypatch.delenv("VFDESK_LIBRARY")
    with pytest.raises(psycopg.OperationalError) as refused:
        foreign_server.connect(user="anna", password="wrong")
    if "authentication failed" in str(refused.value):
        pytest.skip("PostgreSQL's translations are not installed")

    def said(database, password):
        monkeypatch.setattr(sys, "stdin", io.StringIO(f"{password}\n"))
        status, [line] = vfdesk(
            "library", "use", f"postgresql://anna@127.0.0.1:{foreign_server.port}/{database}"
        )
        assert status == 1
        return line["error"]

    for database in ("clinic", "anna", "pass"):  # the last is part of the message's words
        assert "does not accept this password for anna" in said(database, "wrong")
    for database in ("clinic", "anna_eyes"):
        assert "password" not in said(database, "the right one")
