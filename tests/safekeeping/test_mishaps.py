"""Whenever the process dies or the disk fills, every confirmed record is there, and no half record."""

import datetime as dt
import random
import shutil
import tempfile
from collections import Counter

import pytest

from tests.charts import ADA
from tests.field_tables import write_rows
from tests.full_library import MARKED, all_rows, photograph_file, row_of
from tests.mishaps import Mishap, needs_linux, suffer
from tests.rounds import case_fields, design
from tests.scans import ring, vol_file
from tests.servers import on_postgresql, on_sqlite
from vfdesk.clinic.importing import filing
from vfdesk.clinic.importing.candidates import ImportAnswer, Status
from vfdesk.clinic.importing.scanning import scan
from vfdesk.exams.grading import masked
from vfdesk.exams.identity import Identity
from vfdesk.library.library import Library
from vfdesk.library.location import Server
from vfdesk.library.restoring import insert_records
from vfdesk.library.schema import metadata

pytestmark = needs_linux
KILLS = 200
KILLS_ON_A_SERVER = 20


@pytest.fixture(autouse=True)
def library_in_memory(private_home, monkeypatch):
    """Thousands of flushes are slow on a disk, and a kill loses nothing that the system has cached."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        monkeypatch.setenv("VFDESK_LIBRARY", f"{folder}/library")
        yield


class Scenario:
    def __init__(self, library):
        self.library = library
        self._on_server = isinstance(library.location, Server)
        self._start = all_rows(library) if self._on_server else library.file.read_bytes()

    def reset(self):
        if self._on_server:
            with self.library.database.writing() as connection:
                for table in reversed(metadata.sorted_tables):
                    connection.execute(table.delete())
                connection.exec_driver_sql("SELECT setval(oid, 1, false) FROM pg_class WHERE relkind = 'S'")
                insert_records(connection, lambda table: iter(self._start[table.name]), lambda *_: None)
        self.library.close()  # no connection may cross a fork
        if not self._on_server:
            shutil.rmtree(self.library.folder)
            self.library.folder.mkdir()
            self.library.file.write_bytes(self._start)

    def endure(self, mishap):
        self.reset()
        confirmed, end = suffer(self.work, mishap)
        self.library.close()  # what is judged is what the next start finds
        with self.library.database.writing() as connection:  # waits for a server to end the dead one's change
            rows = all_rows(self.library)
            assert self._on_server or connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
        self.judge(rows, confirmed, may_be_ahead=end == "killed")
        return confirmed, end


class Importing(Scenario):
    """In batches: a photograph, a scan, and a table of fields and histories, of two new patients."""

    def __init__(self, library, folder):
        super().__init__(library)
        table = [row_of(ADA, "2020-03-01"), row_of(MARKED, "2021-03-01", 2)]
        files = [
            photograph_file(folder / "photo.dcm", MARKED),
            write_rows(folder / "history.csv", [{"id": "A17", "eye": "OD", "date": "2020-03-01", "iop": 21}]),
            write_rows(folder / "fields.csv", table),
            vol_file(folder / "ring.vol", ring()),
        ]
        self._found = scan(files, lambda photo: None).candidates
        self.everything = list(self.work())
        self._whole = self._records(all_rows(library))

    def work(self):
        for verdict in filing.file_candidates(self.library, self._found, [ImportAnswer()] * len(self._found)):
            if verdict.status is Status.ADDED:
                yield f"{verdict.identity.patient_id} {verdict.candidate.kind}"

    def judge(self, rows, confirmed, may_be_ahead):
        records = self._records(rows)
        assert set(confirmed) <= records.keys() and (may_be_ahead or len(confirmed) == len(records))
        assert all(record == self._whole[name] for name, record in records.items())
        assert all(self.library.originals.is_intact(row["original"]) for row in rows["examinations"])
        assert all(map(self.library.originals.is_intact, self.library.originals.names()))
        assert {row["patient_id"] for row in rows["patients"]} == {name.split()[0] for name in records}
        assert {row["patient"] for row in rows["patient_words"]} == {row["id"] for row in rows["patients"]}
        actions = Counter(row["action"] for row in rows["audit"])
        assert [actions[each] for each in ("added patient", "added examination", "saved history")] == [
            len(rows[table]) for table in ("patients", "examinations", "histories")
        ]

    def resume(self):
        list(self.work())
        rows = all_rows(self.library)
        self.judge(rows, self.everything, may_be_ahead=False)
        assert len(rows["examinations"]) + len(rows["histories"]) == len(self.everything)

    def _records(self, rows):
        ids = {row["id"]: row["patient_id"] for row in rows["patients"]}
        return {
            f"{ids[row['patient']]} {row.get('kind', 'history')}": row | {"id": 0, "patient": 0}
            for row in rows["examinations"] + rows["histories"]
        }


class Grading(Scenario):
    """A round from its start, through two graders who disagree and the senior, to its unmasking."""

    def __init__(self, library, _folder):
        keys = [patient.key for patient in library.patients.add_many([Identity("P0"), Identity("P1")])]
        super().__init__(library)
        self._design = design(case_fields(2, keys), graders=("G1", "G2"), repeat_share=0)
        self._states, self.everything = [_timeless(all_rows(library))], []
        for step in self.work():
            self.everything.append(step)
            self._states.append(_timeless(all_rows(library)))

    def work(self):
        started = self.library.rounds.start(self._design)
        yield "started"
        for seat, position, grade in ((0, 1, 0), (1, 1, 3), (1, 2, 4), (0, 2, 1)):
            yield self.library.grading.answer(started.seats[seat].key, position, masked.Answer(grade))
        senior = self.library.rounds.adjudicate(started.key, "Senior").seats[-1]
        yield "adjudicating"
        yield self.library.grading.answer(senior.key, 1, masked.Answer(2))
        yield self.library.rounds.unmask(started.key).name

    def judge(self, rows, confirmed, may_be_ahead):
        assert _timeless(rows) in self._states[len(confirmed) : len(confirmed) + 1 + may_be_ahead]

    def resume(self):
        with Library() as reopened:
            assert all(held.seats for held in reopened.grading.rounds())


def _timeless(rows):
    return {
        table: [{name: isinstance(v, dt.datetime) or v for name, v in row.items()} for row in held]
        for table, held in rows.items()
    }


@pytest.fixture(params=[Importing, Grading])
def scenario(request, library, tmp_path, monkeypatch):
    monkeypatch.setattr(filing, "_BATCH", 3)
    return request.param(library, tmp_path)


def moments_of(scenario, kind):
    confirmed, moments = scenario.endure(Mishap(kind))
    assert confirmed == scenario.everything and moments.count("database") > 50
    return moments


@on_sqlite
def test_a_kill_at_any_moment_loses_nothing(scenario, monkeypatch):
    monkeypatch.setattr(filing, "_BATCH", 2)  # for more moments than kills
    reached = set()
    for count, at in enumerate(random.Random(0).sample(range(len(moments_of(scenario, "kill"))), KILLS)):
        confirmed, end = scenario.endure(Mishap("kill", at))
        assert end == "killed"
        reached.add(len(confirmed))
        if count % 10 == 0:
            scenario.resume()
    assert len(reached) > 1


@on_postgresql
def test_a_workstation_that_is_killed_leaves_a_server_whole(scenario):
    confirmed, moments = scenario.endure(Mishap("kill"))
    assert confirmed == scenario.everything
    reached = set()
    for at in random.Random(0).sample(range(len(moments)), KILLS_ON_A_SERVER):
        confirmed, end = scenario.endure(Mishap("kill", at))
        assert end == "killed"
        reached.add(len(confirmed))
    scenario.resume()
    assert len(reached) > 1


@on_sqlite
def test_a_full_disk_at_each_write_loses_nothing(scenario):
    for at, what in enumerate(moments_of(scenario, "full")):
        for kind in ("full",) if what == "database" else ("full", "full once"):  # then the import goes on
            confirmed, end = scenario.endure(Mishap(kind, at))
            assert what != "database" or (end == "refused" and confirmed != scenario.everything)
        if at % 10 == 0:
            scenario.resume()
