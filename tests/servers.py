"""A PostgreSQL server of the tests' own, on a free port of the loopback address."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import keyring.backend
import pytest

from vfdesk.library.library import Library
from vfdesk.library.location import Server

OWNER = "owner"  # needs no password, so that other processes can open its libraries; every other user does
PASSWORD = "s3cret %s 'quoted' ü"
_RULES = f"""
host all postgres,{OWNER} 127.0.0.1/32 trust
host all barred 127.0.0.1/32 reject
host all all 127.0.0.1/32 scram-sha-256
"""
_SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "fsync": "off",
    "full_page_writes": "off",
    "wal_level": "minimal",
    "max_wal_senders": 0,
    "autovacuum": "off",
    "shared_buffers": "32MB",
}

# Marks for a test, or for a module's `pytestmark`: which databases its `library` is on.
on_both = pytest.mark.parametrize("library", ["sqlite", "postgresql"], indirect=True)
on_sqlite = pytest.mark.parametrize("library", ["sqlite"], indirect=True)
on_postgresql = pytest.mark.parametrize("library", ["postgresql"], indirect=True)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def programs():
    """The folder of PostgreSQL's programs, which Debian keeps off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


class PostgresqlServer:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="vfdesk-postgresql-"))
        self._account = "nobody" if os.name == "posix" and os.getuid() == 0 else None  # it refuses root
        if self._account:
            shutil.chown(self.folder, self._account)
        self._numbers = itertools.count()
        self._template = None
        self.run("initdb", "-U", "postgres", "-E", "UTF8", "--no-locale", "--no-sync", "-A", "reject")
        (self.folder / "pg_hba.conf").write_text(_RULES)
        self.port = free_port()
        self.configure(**_SETTINGS, port=self.port)
        self.start()
        self.execute(f"CREATE ROLE {OWNER} LOGIN CREATEROLE")

    def configure(self, **settings):
        with (self.folder / "postgresql.conf").open("a") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in settings.items())

    def run(self, program, *arguments):
        command = [programs() / program, "-D", self.folder, *arguments]
        subprocess.run(command, user=self._account, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        self.run("pg_ctl", "-l", self.folder / "log", "start")

    def stop(self):
        self.run("pg_ctl", "-m", "fast", "stop")

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)

    def connect(self, database="postgres", user="postgres", password=None):
        import psycopg

        where = {"host": "127.0.0.1", "port": self.port, "dbname": database}
        return psycopg.connect(**where, user=user, password=password, autocommit=True)

    def execute(self, statement, database="postgres"):
        """As the superuser. Gives the rows, if any."""
        with self.connect(database) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def new_database(self, template="template1"):
        """The URL of an empty database."""
        name = f"clinic{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name} OWNER {OWNER} TEMPLATE {template}")
        return f"postgresql://{OWNER}@127.0.0.1:{self.port}/{name}"

    def new_library(self):
        """The URL of an empty library. Copying one is quicker than migrating."""
        if self._template is None:
            with Library(self.new_database()) as library:
                self._template = library.location.database
        return self.new_database(self._template)

    def drop_connections(self, url):
        database = url.rpartition("/")[2]
        self.execute(
            f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{database}'"
        )


def add_user(library, name, role):
    """Gives their name, which on a server must differ from that of any other test's user."""
    if not isinstance(library.location, Server):
        library.users.add(name, role)
        return name
    library.users.add(name := f"{name} of {library.location.database}", role, PASSWORD)
    return name


def opened_as(library, name, password=PASSWORD):
    if isinstance(library.location, Server):
        return Library(replace(library.location, user_name=name), password)
    return Library(library.location, user_name=name)


class MemoryKeyring(keyring.backend.KeyringBackend):
    priority = 1

    def __init__(self):
        self.passwords = {}

    def get_password(self, service, username):
        return self.passwords.get((service, username))

    def set_password(self, service, username, password):
        self.passwords[service, username] = password

    def delete_password(self, service, username):
        del self.passwords[service, username]
