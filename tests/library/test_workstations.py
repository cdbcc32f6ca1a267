import json
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import sqlalchemy as sa

from tests import workstations
from tests.charts import ADA
from tests.field_tables import normal_24_2, table_row, write_rows
from tests.rounds import start_round
from tests.servers import PASSWORD, PostgresqlServer, add_user, on_postgresql, opened_as
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Identity
from vfdesk.formats.checksums import file_checksum
from vfdesk.library.library import Library
from vfdesk.library.location import Server, locate
from vfdesk.library.roles import Role

CHECKOUT = Path(__file__).parents[2]


def write_fields(path, date, patients=6):
    """No two are equal, since the same test at two visits would be asked about."""
    noise_db = np.random.default_rng(int(date.replace("-", ""))).integers(0, 4, (patients, 54))
    return write_rows(
        path, [table_row(normal_24_2() - db, id=f"New {n}", date=date) for n, db in enumerate(noise_db)]
    )


def test_eight_workstations_import_and_grade_at_once_and_lose_nothing(library, tmp_path):
    numbers = range(workstations.COUNT)
    held = start_round(library, graders=[f"Grader {number}" for number in numbers])
    write_fields(tmp_path / "everyones.csv", "2020-01-01")
    for number in numbers:
        write_fields(tmp_path / f"{number}.csv", f"2021-0{number + 1}-01")

    command = [sys.executable, "-m", "tests.workstations", tmp_path]
    told = json.loads(subprocess.run(command, cwd=CHECKOUT, check=True, stdout=subprocess.PIPE).stdout)

    assert Counter(told) == {"added": 6 + 8 * 6, "duplicate": 7 * 6}
    assert [len(library.chart(patient.key).fields) for patient in library.patients.search("new")] == [9] * 6
    assert Counter(entry.action for entry in library.audit.entries())["added examination"] == 54
    assert [library.originals.is_intact(name) for name in library.originals.names()] == [True] * 9
    for number, seat in enumerate(held.seats):
        grades = {n: answer.grade for n, answer in library.grading.assignment(seat.key).answers.items()}
        assert grades == {n: (number + n) % 5 for n in range(1, seat.total + 1)}
    history = library.follow_up.histories(library.patients.with_id("P0").key)[workstations.VISIT]
    assert history.findings == dict.fromkeys(workstations.ITEMS, True)
    assert Counter(library.documents.get("count")["by"]) == dict.fromkeys(numbers, workstations.INCREMENTS)


@on_postgresql
def test_another_workstation_fetches_an_original_and_keeps_no_copy(library, server, tmp_path):
    source = tmp_path / "photo.jpg"
    source.write_bytes(b"pixels")
    name = library.originals.keep(source, file_checksum(source))
    script = (
        "import os, sys; from vfdesk.library.library import Library\n"
        "for name in sys.argv[2:]: print(Library().originals.path(name).read_text(), flush=True)\n"
        "if sys.argv[1] == 'crash': os._exit(0)"
    )
    for ending, left in (("crash", 1), ("close", 0)):
        command = [sys.executable, "-c", script, ending, name]
        assert subprocess.check_output(command, cwd=CHECKOUT, text=True) == "pixels\n"
        assert len(list(library.folder.rglob("*.jpg"))) == left
    server.execute("UPDATE original_parts SET content = 'others'", library.location.database)
    with pytest.raises(RefusalError, match="has been changed"):
        library.originals.path(name)


@on_postgresql
def test_a_dropped_connection_is_reported_undoes_its_change_and_recovers(library, server):
    url = str(library.location)
    library.patients.add(ADA)
    server.drop_connections(url)
    library.patients.add(Identity("while idle"))
    with pytest.raises(RefusalError, match="lost, and this change was not saved"), library.as_one_change():
        library.patients.add(Identity("half"))
        server.drop_connections(url)
        library.patients.add(Identity("other half"))
    with pytest.raises(RefusalError, match="just as this change was being saved"), library.as_one_change():
        library.patients.add(Identity("at the commit"))
        server.drop_connections(url)
    assert {patient.identity.patient_id for patient in library.patients.search()} == {"A17", "while idle"}


@pytest.fixture
def own_server(server):
    """One that may be stopped."""
    started = PostgresqlServer()
    yield started
    started.close()


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_another_machine_must_encrypt_and_prove_itself_and_may_restart(own_server, monkeypatch, tmp_path):
    with Library(own_server.new_database()) as library:
        name = add_user(library, "Cleo", Role.CLINICIAN)
        assert not library.database.is_encrypted()
        monkeypatch.setattr(Server, "is_this_machine", False)
        with pytest.raises(RefusalError, match="No secure connection"):
            opened_as(library, name)
        own_server.stop()
        with pytest.raises(RefusalError, match="cannot be reached"):
            library.patients.search()
        for folder in (own_server.folder, tmp_path):
            make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1"
            files = ["-keyout", folder / "server.key", "-out", folder / "server.crt"]
            subprocess.run([*make.split(), *files], check=True, capture_output=True)
        shutil.chown(own_server.folder / "server.key", own_server.folder.stat().st_uid)
        own_server.configure(ssl="on")
        own_server.start()
        assert library.patients.search() == []
    with opened_as(library, name) as remote:
        assert remote.database.is_encrypted()
    with pytest.raises(RefusalError, match="does not let this user in"):
        opened_as(library, "barred")
    with pytest.raises(RefusalError, match="No secure connection"):
        Library(library.location)  # it lets the owner in without a password, which proves nothing of it
    Library(f"{library.location}?sslrootcert={own_server.folder / 'server.crt'}").close()
    with pytest.raises(RefusalError, match="No secure connection"):
        other_certificate = (("sslrootcert", str(tmp_path / "server.crt")),)
        Library(replace(library.location, user_name=name, options=other_certificate), PASSWORD)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ada:secret@localhost/clinic",
        "postgresql://ada:secret/@localhost/clinic",
        "postgresql://ada:secret",
        "postgresql:/ada:secret@localhost/clinic",
        "postgresql://localhost/clinic?password=secret",
        "postgresql://localhost/clinic?secret=1",
        "ada:secret@localhost/clinic",
        "host=localhost dbname=clinic password=secret",
        "mysql://ada:secret@localhost/clinic",
    ],
)
def test_an_address_with_a_password_is_refused_without_quoting_it(url):
    with pytest.raises(RefusalError) as refusal:
        locate(url)
    assert "secret" not in f"{refusal.value} {refusal.value.__cause__}"


def test_an_address_survives_being_written_down():
    server = Server("::1", 6000, "eye clinic/a?", "O'Neill@site:1", (("sslrootcert", "C:\\a b&c.crt"),))
    assert locate(str(server)) == server


@on_postgresql
def test_a_writer_that_waits_too_long_is_told_so(library):
    with Library() as other, library.as_one_change():
        sa.event.listen(
            other.database.backend.engine, "begin", lambda c: c.exec_driver_sql("SET lock_timeout = 1")
        )
        with pytest.raises(RefusalError, match="kept the library busy"):
            other.patients.add(ADA)
