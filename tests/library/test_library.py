import datetime as dt
import json
import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from tests.charts import ADA, file_exam, flat_estimate, flat_test, noted, on
from tests.servers import on_sqlite
from vfdesk.atomic_files import PART_BYTES
from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import DeviceFigures, Reliability
from vfdesk.exams.history import Diagnosis, History
from vfdesk.exams.identity import Eye, Identity, VisitTime
from vfdesk.formats.checksums import file_checksum
from vfdesk.imaging.disc_box import DiscBox
from vfdesk.library import schema, stored_form
from vfdesk.library.library import Library
from vfdesk.library.records import NewExamination, Source
from vfdesk.perimetry.grids import GRID_24_2

BOX = DiscBox(0.7, 0.5, 0.3)


def test_the_migrations_make_the_tables(library):
    with library.database.reading() as connection:
        context = MigrationContext.configure(
            connection, opts={"include_name": lambda name, *_: name != "seals"}
        )
        assert context.get_current_revision() == schema.REVISION
        assert compare_metadata(context, schema.metadata) == []


@on_sqlite
def test_no_table_gives_a_deleted_rows_key_to_the_next(library):
    with closing(sqlite3.connect(library.file)) as connection:
        counting = connection.execute("SELECT name FROM sqlite_master WHERE sql LIKE '%AUTOINCREMENT%'")
        assert {name for (name,) in counting} == {n for n, t in schema.metadata.tables.items() if "id" in t.c}


@on_sqlite
def test_a_newer_library_is_refused_untouched(library):
    with closing(sqlite3.connect(library.file)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    before = library.file.read_bytes()
    with pytest.raises(RefusalError, match="newer version"):
        Library()
    assert library.file.read_bytes() == before


def test_other_files_and_servers_are_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("not a database, though long enough to have a header" * 9)
    with pytest.raises(RefusalError, match="not a database"):
        Library(tmp_path / "notes.txt")
    with closing(sqlite3.connect(tmp_path / "other.db")) as connection:
        connection.execute("CREATE TABLE things (x)")
    with pytest.raises(RefusalError, match="not a vfdesk library"):
        Library(f"sqlite:///{tmp_path / 'other.db'}")
    with pytest.raises(RefusalError) as refusal:
        Library("postgresql://ada:secret@/clinic")
    assert "secret" not in str(refusal.value)


@on_sqlite
def test_originals_are_private_and_checked(library, tmp_path):
    source = tmp_path / "Ada Müller.JPG"
    source.write_bytes(b"pixels")
    name = library.originals.keep(source, file_checksum(source))
    kept = library.originals.path(name)
    assert kept.read_bytes() == b"pixels"
    assert "Ada" not in name
    if os.name == "posix":
        folder = library.file.parent
        assert {path.stat().st_mode & 0o077 for path in (folder, *folder.rglob("*"))} == {0}
    kept.write_bytes(b"others")
    with pytest.raises(RefusalError, match="has been changed"):
        library.originals.path(name)


def test_a_file_that_changed_after_it_was_read_is_not_kept(library, tmp_path):
    source = tmp_path / "a.jpg"
    source.write_bytes(b"half")
    digest = file_checksum(source)
    source.write_bytes(b"half and the rest")
    with pytest.raises(RefusalError, match="changed since"):
        library.originals.keep(source, digest)
    assert library.originals.names() == list(library.folder.rglob("*.partial")) == []


def test_an_original_in_several_parts_comes_back_whole_until_it_is_deleted(library, tmp_path):
    source = tmp_path / "scan.vol"
    source.write_bytes(np.random.default_rng(0).bytes(PART_BYTES + 5))
    name = library.originals.keep(source, file_checksum(source))
    assert library.originals.names() == [name]
    assert library.originals.path(name).read_bytes() == source.read_bytes()
    library.originals.delete(name)
    with pytest.raises(RefusalError, match="is missing"):
        library.originals.path(name)


def test_one_change_is_saved_whole_or_not_at_all(library):
    with pytest.raises(RefusalError, match="Another patient"), library.as_one_change():
        file_exam(library, library.patients.add(ADA))
        library.patients.add(ADA)
    assert library.patients.search() == library.audit.entries() == []


def test_search_ignores_case_and_accents_and_takes_wildcards_as_text(library):
    library.patients.add_many([ADA, Identity("10"), Identity("2"), Identity("50%")])

    def found(text):
        return [patient.identity.patient_id for patient in library.patients.search(text)]

    assert found("muller, ADA") == found("1960-03") == ["A17"]
    assert (found("50%"), found("%"), found("ada _")) == (["50%"], [], [])
    assert found("") == ["2", "10", "50%", "A17"]


def test_removal_is_undone_after_a_restart_and_keeps_the_id_taken(library):
    patient = library.patients.add(ADA)
    file_exam(library, patient, flat_test())
    library.patients.remove(patient.key)
    assert library.patients.search() == library.examinations.filings() == []
    with pytest.raises(RefusalError, match="removed"):
        library.patients.add(Identity("A17"))
    with Library() as reopened:
        reopened.patients.restore(reopened.patients.removed()[0].key)
        assert len(reopened.chart(patient.key).fields) == 1
    actions = [entry.action for entry in library.audit.entries(patient.key)]
    assert actions == ["restored patient", "removed patient", "added examination", "added patient"]


def test_an_edit_cannot_take_another_patients_id(library):
    _, other = library.patients.add_many([ADA, Identity("B")])
    with pytest.raises(RefusalError, match="Another patient"):
        library.patients.edit(other.key, replace(other.identity, patient_id="A17"))


def test_a_field_test_comes_back_as_it_went_in(library):
    values = np.r_[-1, np.nan, 0, np.full(51, 28.5)]
    figures = DeviceFigures(-3.2, 4.1, 91, "borderline", total_deviation_db=values - 30)
    details = {"time_of_day": dt.time(9, 5), "reliability": Reliability(0.1), "device_figures": figures}
    patient = library.patients.add(ADA)
    file_exam(library, patient, flat_test(values, GRID_24_2, **details))
    test = library.chart(patient.key).fields[0].test
    assert test.grid is GRID_24_2
    assert test.field.not_seen[:3].tolist() == [True, False, False]
    np.testing.assert_array_equal(test.field.db[:4], [0, np.nan, 0, 28.5])
    np.testing.assert_array_equal(test.device_figures.total_deviation_db, values - 30)
    assert (test.time_of_day, test.reliability) == (dt.time(9, 5), Reliability(0.1))
    json.dumps(stored_form.field_test_json(test), allow_nan=False)


def test_writers_at_once_file_an_examination_once(library):
    patient = library.patients.add(ADA)
    new = NewExamination(patient.key, Eye.LEFT, VisitTime(years=0.838), flat_test(), "same", Source("a.csv"))
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda _: library.examinations.add([new, new]), range(6)))
    assert sum(map(sum, results)) == 1


def test_a_removed_examination_is_not_restored_beside_its_twin(library):
    patient = library.patients.add(ADA)
    new = NewExamination(patient.key, Eye.LEFT, on("2024-01-15"), flat_test(), "same", Source("a.csv"))
    library.examinations.add([new])
    key = library.examinations.filings()[0].key
    library.examinations.remove(key)
    library.examinations.add([new])
    with pytest.raises(RefusalError, match="imported again"):
        library.examinations.restore(key)


def test_each_models_estimate_is_kept_once(library):
    key = file_exam(library, library.patients.add(ADA))
    for checksum, db in (("old", 20), ("old", 20), ("new", 24)):
        library.estimates.keep(key, flat_estimate(db, checksum), BOX, History())
    kept = [(s.estimate.model.checksum, s.estimate.field.db[0], s.box) for s in library.estimates.of(key)]
    assert kept == [("new", 24, BOX), ("old", 20, BOX)]


def test_the_chart_holds_what_a_clinician_added(library):
    patient = library.patients.add(ADA)
    later = file_exam(library, patient, flat_test(), "2024-06-01")
    file_exam(library, patient, flat_test(), "2023-01-01")
    history = History(iop_mmhg=18, diagnosis=Diagnosis.OPEN_ANGLE, findings={"eye_pain": False})
    for saved in (History(cct_um=500), history):
        library.follow_up.set_history(patient.key, Eye.RIGHT, on("2024-06-01"), saved)
    library.follow_up.add_treatment(patient.key, Eye.RIGHT, on("2024-02-01"), noted("Trabeculectomy"))
    series = library.chart(patient.key).fields[0].series
    library.follow_up.set_baseline(patient.key, series, later)
    library.examinations.set_left_out(later, True)

    chart = library.chart(patient.key)
    assert chart.visits() == [on("2023-01-01"), on("2024-06-01")]
    assert [field.left_out for field in chart.fields] == [False, True]
    assert chart.histories == {(Eye.RIGHT, on("2024-06-01")): history}
    assert chart.baselines == {series: later}
    library.follow_up.remove_treatment(chart.treatments[0].key)
    library.examinations.remove(later)
    chart = library.chart(patient.key)
    assert (chart.treatments, chart.baselines) == ((), {})


def test_documents_are_replaced_and_deleted(library):
    for content in ({"name": "a"}, {"name": "b"}, None):
        library.documents.put("model", content)
        assert library.documents.get("model") == content
