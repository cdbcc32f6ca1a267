import hashlib
import json
import os
import shutil
import sqlite3
import zipfile
from contextlib import closing

import pytest
import sqlalchemy as sa

from tests.charts import ADA, file_exam, flat_test
from tests.full_library import all_originals, all_rows, fill, own_model
from tests.servers import on_both
from vfdesk.clinic.adopting import adopt
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Identity
from vfdesk.library import schema, stored_form
from vfdesk.library.archive import MANIFEST
from vfdesk.library.archived_tables import backups_folder
from vfdesk.library.library import Library
from vfdesk.library.location import Server, locate
from vfdesk.library.revisions import known_revisions, upgrade
from vfdesk.modelling.bundle import Bundle
from vfdesk.safekeeping.clinic.backups import back_up
from vfdesk.safekeeping.clinic.checking import check_library
from vfdesk.safekeeping.clinic.restoring import repair, restore

pytestmark = pytest.mark.usefixtures("own_models_only")
ORIGINAL = f"{hashlib.sha256(b'table').hexdigest()}.csv"


class Stopped(BaseException):
    pass


@pytest.fixture
def backup(library, tmp_path):
    fill(library, tmp_path)
    assert back_up(library, tmp_path / "backup.zip").problems == []
    return tmp_path / "backup.zip"


def rewritten(path, members, **manifest):
    """With checksums that match, so that only the change itself can be objected to."""
    with zipfile.ZipFile(path) as old:
        contents = {name: old.read(name) for name in old.namelist()} | members
    stated = json.loads(contents.pop(MANIFEST))
    stated["checksums"] = {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}
    with zipfile.ZipFile(path.with_name("changed.zip"), "w", zipfile.ZIP_DEFLATED) as new:
        for name, content in (contents | {MANIFEST: json.dumps(stated | manifest)}).items():
            new.writestr(name, content)
    return path.with_name("changed.zip")


def change(library, statement):
    with closing(sqlite3.connect(library.file)) as connection, connection:
        connection.execute(statement)


@on_both
@pytest.mark.parametrize("onto", ["sqlite", "postgresql"])
def test_a_backup_restores_everything_on_either_database(library, tmp_path, onto, request):
    fill(library, tmp_path)
    model = own_model()
    adopt(library, Bundle.open(model))
    rows, originals = all_rows(library), all_originals(library)
    assert back_up(library, tmp_path / "backup.zip").problems == []
    assert os.name != "posix" or (tmp_path / "backup.zip").stat().st_mode & 0o077 == 0
    shutil.rmtree(model)

    target = tmp_path / "new" if onto == "sqlite" else request.getfixturevalue("server").new_database()
    assert restore(tmp_path / "backup.zip", locate(target)).problems == []
    with Library(target) as restored:
        found = all_rows(restored)
        assert found["audit"].pop()["action"] == "restored backup"
        assert (found, all_originals(restored)) == (rows, originals)
        file_exam(restored, restored.patients.add(Identity("next")))  # the keys go on from the last
    assert (model / "card.json").is_file()


@on_both
def test_a_backup_is_of_one_moment_and_keeps_no_writer_waiting(library, tmp_path):
    fill(library, tmp_path)
    rows, added = all_rows(library), []
    with Library() as other:

        def write_meanwhile(_done, _total):
            if len(added) < 40:
                added.append(file_exam(other, other.patients.add(Identity(f"late {len(added)}"))))

        back_up(library, tmp_path / "backup.zip", write_meanwhile)
    restore(tmp_path / "backup.zip", locate(tmp_path / "new"))
    with Library(tmp_path / "new") as restored:
        assert len(added) == 40 and all_rows(restored) | {"audit": []} == rows | {"audit": []}


def test_a_backup_replaces_a_file_only_when_told_and_only_when_whole(library, backup):
    before, files = backup.read_bytes(), set(backup.parent.iterdir())
    with pytest.raises(RefusalError, match="exists already"):
        back_up(library, backup)
    with pytest.raises(RefusalError, match="library itself"):
        back_up(library, library.file, overwrite=True)

    def stop_while_verifying(done, total):
        if total > len(schema.metadata.tables):
            raise Stopped

    with pytest.raises(Stopped):
        back_up(library, backup, stop_while_verifying, overwrite=True)
    assert (backup.read_bytes(), set(backup.parent.iterdir())) == (before, files)


def test_a_restore_leaves_a_library_in_use_and_another_model_alone(library, tmp_path):
    fill(library, tmp_path)
    card = own_model() / "card.json"
    back_up(library, tmp_path / "backup.zip")
    before = library.file.read_bytes()
    with pytest.raises(RefusalError, match="not empty"):
        restore(tmp_path / "backup.zip", library)
    assert library.file.read_bytes() == before
    card.write_bytes(retrained := card.read_bytes() + b" ")
    assert (
        "another model named clinic-model"
        in restore(tmp_path / "backup.zip", locate(tmp_path / "new")).problems[0]
    )
    repair(tmp_path / "backup.zip", library)
    assert card.read_bytes() == retrained


def test_bad_archives_are_refused_before_anything_is_made(backup, tmp_path):
    whole = backup.read_bytes()
    with zipfile.ZipFile(backup) as archive:
        exams = archive.read("tables/examinations.jsonl")
        original = next(name for name in archive.namelist() if name.startswith("originals/"))
        inside = [archive.getinfo(name).header_offset + 200 for name in (original, MANIFEST)]
    cases = [
        ({}, {"revision": "9999"}, "newer version"),
        ({}, {"format": 2}, "newer version"),
        ({}, {"checksums": {}}, "not those"),
        ({original: b"other"}, {}, "has been changed"),
        ({"README.txt": bytes(200_000_000)}, {}, "times its size"),
        ({"tables/examinations.jsonl": b"[1]\n"}, {}, "cannot be read"),
        (
            {"tables/examinations.jsonl": exams.replace(b'"original": "', b'"original": "../')},
            {},
            "names an original",
        ),
        *(
            ({name: b"x"}, {}, "never writes")
            for name in ("../x", "/x", "models/../x", "models/a/../../x", "models/a/..\\x", "models/C:/x")
        ),
    ]
    for members, manifest, cause in cases:
        with pytest.raises(RefusalError, match=cause):
            restore(rewritten(backup, members, **manifest), locate(tmp_path / "new"))
    flipped = [whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :] for at in inside]
    for content in (b"", whole[: len(whole) // 2], *flipped):
        backup.write_bytes(content)
        with pytest.raises(RefusalError, match=r"damaged|not a whole backup"):
            restore(backup, locate(tmp_path / "new"))
    assert not (tmp_path / "new").exists() and not list(tmp_path.rglob("x"))


def test_contradictory_records_leave_the_library_empty(backup, tmp_path):
    with pytest.raises(RefusalError, match="contradict"):
        restore(rewritten(backup, {"tables/patients.jsonl": b""}), locate(tmp_path / "new"))
    assert restore(backup, locate(tmp_path / "new")).problems == []


def test_changed_files_are_named_and_repaired(library, tmp_path):
    marked, _ = fill(library, tmp_path)
    weights = next(own_model().glob("*.safetensors"))
    back_up(library, tmp_path / "backup.zip")
    chart = library.chart(marked.key)
    photo = chart.photographs[0].source.original
    [companion] = [name for scan in chart.scans for name in scan.facts.companions.values()]
    library.originals.path(photo).write_bytes(b"retouched")
    library.originals.path(companion).unlink()
    weights.write_bytes(weights.read_bytes()[:-1])

    changed, missing, model = problems = check_library(library).problems
    assert f"{photo} (marked.dcm: patient ZQ-90417, OD, 2024-01-15, photo) has been changed" in changed
    assert companion in missing and "is missing" in missing
    assert f"{weights.name} of the model" in model and "clinic-model" in model
    assert back_up(library, tmp_path / "later.zip").problems == problems
    outcome = repair(tmp_path / "backup.zip", library)
    assert outcome.problems == [] and "2 originals and 1 model" in outcome.summary


def test_damaged_records_are_found(library, tmp_path):
    fill(library, tmp_path)
    whole = library.file.read_bytes()
    assert check_library(library).problems == []
    for statement, problem in [
        ("UPDATE examinations SET content = '{}' WHERE kind = 'field'", "record of patient ZQ-90417"),
        ("UPDATE examinations SET content = 'x' WHERE kind = 'ring-scan'", "record of patient ZQ-90417"),
        ("UPDATE estimates SET inputs = '[]'", "record of patient A17"),
        ("UPDATE grading_answers SET at = 'x'", "table grading_answers"),
        ("DELETE FROM grading_seats", "lost their row in grading_seats"),
        ("UPDATE signed_reports SET pdf = x'00'", "Signed report 1, version 1, of patient ZQ-90417"),
        ("UPDATE baselines SET eye = 'OS' WHERE eye = 'OD'", "test of another eye"),
        ("""INSERT INTO documents VALUES ('default model', '{"model": "gone"}')""", "uses the model gone"),
        ("""INSERT INTO documents VALUES ('acuity-model', '{"name": "gone"}')""", "uses the model gone"),
    ]:
        change(library, statement)
        assert problem in " ".join(check_library(library).problems), statement
        library.close()
        library.file.write_bytes(whole)


def test_a_damaged_database_file_is_found(library, tmp_path):
    fill(library, tmp_path)
    library.close()
    with closing(sqlite3.connect(library.file)) as connection:
        [(page,)] = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = 'ix_audit_patient'")
    with library.file.open("r+b") as file:
        file.seek(4096 * (page - 1))
        file.write(b"\xff" * 4096)
    with Library() as damaged:
        assert "database file is damaged" in check_library(damaged).problems[0]


def test_records_that_cannot_be_read_refuse_the_backup_by_name(library, tmp_path):
    file_exam(library, library.patients.add(ADA))
    change(library, "UPDATE examinations SET content = 'x'")
    with pytest.raises(RefusalError, match="record of patient A17 cannot be read"):
        back_up(library, tmp_path / "backup.zip")


def old_library(location, revision):
    """Ada and one field, as the first release would have written them, migrated as far as `revision`."""
    url = str(location).replace("postgresql:", "postgresql+psycopg:")
    if not isinstance(location, Server):
        location.parent.mkdir()
        url = f"sqlite:///{location}"
    engine, first = sa.create_engine(url), sa.MetaData()
    with engine.begin() as connection:
        upgrade(connection, known_revisions()[0])
        first.reflect(connection)
        names = {
            "patient_id": "A17",
            "family_name": "Müller",
            "given_name": "Ada",
            "birth_date": ADA.birth_date,
        }
        marks = {"search_text": "", "sort_text": "", "demonstration": False, "simulated": False}
        connection.execute(first.tables["patients"].insert(), names | marks)
        exam = {
            "patient": 1,
            "kind": "field",
            "eye": "OS",
            "years": 0.5,
            "fingerprint": "f",
            "left_out": False,
        }
        source = {"original": ORIGINAL, "source_name": "a.csv", "source_place": ""}
        content = {"content": stored_form.field_test_json(flat_test(17))}
        connection.execute(first.tables["examinations"].insert(), exam | source | content)
        upgrade(connection, revision)
    engine.dispose()


@pytest.mark.parametrize(
    ("revision", "database"), [*((old, "sqlite") for old in known_revisions()[:-1]), ("0001", "postgresql")]
)
def test_each_migration_is_preceded_by_a_backup_that_restores(revision, database, tmp_path, request):
    where = locate(request.getfixturevalue("on_server") if database == "postgresql" else None)
    old_library(where, revision)
    with Library() as upgraded:
        upgraded.originals.put(ORIGINAL, [b"table"])
        rows = all_rows(upgraded)
    Library().close()
    [made] = backups_folder(where).iterdir()
    with zipfile.ZipFile(made) as archive:
        assert json.loads(archive.read(MANIFEST))["revision"] == revision
        # Revision 0004 drops this column.
        assert (b"search_text" in archive.read("tables/patients.jsonl")) == (revision < "0004")
    with pytest.raises(RefusalError, match="--originals-from"):
        restore(shutil.copy(made, tmp_path / "moved.zip"), locate(tmp_path / "new"))
    source = str(where) if database == "postgresql" else None
    assert restore(made, locate(tmp_path / "new"), originals_from=source).problems == []
    with Library(tmp_path / "new") as restored:
        assert all_rows(restored) | {"audit": []} == rows
        assert restored.chart(restored.patients.search("muller")[0].key).fields[0].test.field.db[0] == 17


def test_without_a_backup_there_is_no_migration():
    old_library(where := locate(), "0001")
    backups_folder(where).write_text("in the way")
    before = where.read_bytes()
    with pytest.raises(RefusalError, match="cannot be backed up first"):
        Library()
    assert where.read_bytes() == before
