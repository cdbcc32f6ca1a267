import io
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import sqlalchemy as sa

from tests.charts import ADA, import_files
from tests.field_tables import write_rows
from tests.formats.samples import eyesuite_row, humphrey_xml, saved
from tests.full_library import MARKED, PDF, all_originals, all_rows, fields_db, fill, photograph_file, row_of
from tests.servers import on_both
from vfdesk.clinic.importing.candidates import ImportAnswer
from vfdesk.clinic.importing.filing import file_candidates
from vfdesk.clinic.importing.scanning import scan
from vfdesk.clinic.oct.stored import load_scan
from vfdesk.errors import RefusalError
from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.exams.identity import Identity
from vfdesk.follow_up.clinic.worklist.standings import Order, all_standings
from vfdesk.formats.checksums import file_checksum
from vfdesk.formats.detect import read_file
from vfdesk.formats.table_extracts import owned_rows
from vfdesk.library import schema
from vfdesk.library.archive import reading_archive, writing_archive
from vfdesk.library.archived_rows import stored_rows
from vfdesk.library.archived_tables import backups_folder, write_tables
from vfdesk.library.library import Library
from vfdesk.library.merging import merge_charts
from vfdesk.library.patient_rows import patients_rows
from vfdesk.pacs.clinic.inbox import inbox
from vfdesk.pacs.clinic.inbox.inbox import Inbox, Note
from vfdesk.pacs.clinic.inbox.intake import library_name
from vfdesk.pacs.clinic.places import arrivals_folder
from vfdesk.pacs.clinic.settings import Settings, store_settings
from vfdesk.paper.spreadsheet import write_workbook
from vfdesk.progress import unwatched
from vfdesk.safekeeping.clinic.checking import check_library
from vfdesk.safekeeping.clinic.erasing import erase
from vfdesk.safekeeping.clinic.moving import carry_out, plan_move
from vfdesk.safekeeping.clinic.restoring import restore
from vfdesk.safekeeping.reports import export_patient

pytestmark = pytest.mark.usefixtures("own_models_only")
MARKS = (b"xylomarker", b"quintessa", b"zq-90417", b"1947-11-23", b"19471123")
# A new table goes here only if nothing in it can tell of a patient. Else give it a foreign key that leads
# to `patients`, and a row in `full_library.fill`.
OF_NO_PATIENT = {
    "documents",
    "sweeps",
    "users",
    "grading_rounds",
    "grading_seats",
    "grading_provenances",
    "grading_packages",
    "original_parts",  # erased as originals
}


def unpacked(content):
    if not content.startswith(b"PK"):
        return content
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return b"".join(unpacked(archive.read(name)) for name in archive.namelist())


def traces(library, marks=MARKS):
    """Where a mark is: in the rows and originals, and in the bytes and names of the library's files."""
    places = {name: repr(rows).encode() for name, rows in all_rows(library).items()} | all_originals(library)
    files = (path for path in library.folder.rglob("*") if path.is_file())
    places |= {str(path): path.read_bytes() + path.name.encode() for path in files}
    return [place for place, content in places.items() if any(m in unpacked(content).lower() for m in marks)]


def rows_of(library, patient):
    with library.database.reading() as connection:
        theirs = patients_rows(connection, patient.key)
        return {table.name: list(stored_rows(connection, table, where)) for table, where in theirs.items()}


def moved(library, source, exam, target):
    carry_out(
        library, plan_move(library, library.chart(source.key), exam, target.identity.patient_id, exam.eye)
    )


def test_erasure_reaches_every_table_that_can_tell_of_a_patient(library, tmp_path):
    marked, _ = fill(library, tmp_path)
    merge_charts(library.database, library.patients.add(Identity("second chart")).key, marked.key)
    with library.database.reading() as connection:
        tables = set(sa.inspect(connection).get_table_names()) - {"alembic_version", "seals"}
    assert {name for name, rows in rows_of(library, marked).items() if rows} == tables - OF_NO_PATIENT
    for name in OF_NO_PATIENT:
        assert not [
            c for c in schema.metadata.tables[name].c if "patient" in c.name or "examination" in c.name
        ]


@on_both
def test_no_trace_is_left_and_nobody_else_loses_anything(library, tmp_path, request):
    marked, ada = fill(library, tmp_path)
    library.patients.edit(
        marked.key, Identity(MARKED.patient_id, "Xylomarker", "Quintessa May", MARKED.birth_date)
    )
    all_standings(library, LibraryEstimator(library), Order.RATE)
    library.folder.mkdir(parents=True, exist_ok=True)
    (library.folder / "library.worklist-rate.json").write_text("Xylomarker")  # as 0.1.0 left it
    stopped_import = photograph_file(tmp_path / "stopped.dcm", MARKED, seed=9)
    library.originals.keep(stopped_import, file_checksum(stopped_import))
    if isinstance(library.location, Path):
        next(library.folder.glob("originals/??")).joinpath(".1.partial").write_bytes(b"Xylomarker")
    theirs, adas, fields = rows_of(library, marked), rows_of(library, ada), fields_db(library, ada)
    assert len(traces(library)) > 8

    assert erase(library, marked).problems == []
    assert traces(library) == [] and not list(library.folder.glob("*worklist*"))
    left = all_rows(library)
    assert not [row for name, rows in theirs.items() for row in rows if row in left[name]]
    assert len(library.originals.names()) == 2 and check_library(library).problems == []
    assert adas.pop("grading_reports") == theirs["grading_reports"] != []  # their round's, which shows both
    changed = {"audit": [], "examinations": [], "grading_reports": []}
    assert rows_of(library, ada) | changed == adas | changed
    np.testing.assert_array_equal(fields_db(library, ada), fields)
    stored = library.chart(ada.key).fields
    readings = read_file(library.originals.path(stored[0].source.original))
    assert [(r.place, r.identity, r.when) for r in readings] == [
        (f.source.place, ADA, f.when) for f in stored
    ]
    np.testing.assert_array_equal([reading.content.field.db for reading in readings], fields)
    if not isinstance(library.location, Path):
        server = request.getfixturevalue("server")
        server.execute("CHECKPOINT")
        query = f"SELECT pg_relation_filepath(name) FROM unnest(ARRAY{sorted(theirs)}) name"
        files = server.execute(query, library.location.database)
        assert not [file for (file,) in files if b"Xylomarker" in (server.folder / file).read_bytes()]


@pytest.mark.parametrize("where", ["row", "title", "other sheet"])
def test_a_workbook_is_cleared_of_what_was_never_imported(library, tmp_path, where):
    marked, rows = library.patients.add(MARKED), [row_of(ADA, "2024-01-15"), row_of(MARKED, "2024-01-15")]
    book = openpyxl.Workbook()
    book.active.append(["Exported with Quintessa Xylomarker" if where == "title" else "Exported"])
    for cells in (rows[0], *(row.values() for row in rows[: 1 + (where == "row")])):
        book.active.append(list(cells))
    book.create_sheet().append(["Xylomarker, Quintessa" if where == "other sheet" else "notes"])
    book.save(tmp_path / "all.xlsx")
    found = scan([tmp_path / "all.xlsx"], lambda photo: None, only=["A17"]).candidates
    list(file_candidates(library, found, [ImportAnswer()] * len(found)))
    erase(library, marked)
    assert traces(library) == []
    [original] = library.originals.names()
    assert [(r.place, r.identity) for r in read_file(library.originals.path(original))] == [("row 3", ADA)]


@pytest.mark.parametrize(
    "stray",
    [
        replace(MARKED, patient_id=""),
        replace(MARKED, patient_id="zq-90417"),
        Identity("zq-090417"),
        replace(MARKED, patient_id="ZQ-90471", given_name="Q."),
        replace(MARKED, patient_id=ADA.patient_id),
        Identity("OLD1", "Maidenname", "Quintessa"),
    ],
    ids=["no ID", "lower case", "a zero and no name", "mistyped", "another's ID", "before an edit"],
)
def test_a_row_that_was_never_filed_goes_whatever_its_id(library, tmp_path, stray):
    marked = library.patients.add(Identity("OLD1", "Maidenname", "Quintessa"))
    library.patients.edit(marked.key, MARKED)
    rows = [row_of(ADA, "2024-01-15"), row_of(stray, "2024-02-15", 1) | {"birth_date": ""}]
    found = scan([write_rows(tmp_path / "all.csv", rows)], lambda photo: None).candidates[:1]
    list(file_candidates(library, found, [ImportAnswer()]))
    marks = (*MARKS, b"maidenname", b"090417")
    assert library.originals.names()[0] in traces(library, marks)
    assert erase(library, marked).problems == traces(library, marks) == []
    [stored] = library.chart(library.patients.with_id(ADA.patient_id).key).fields
    reading = read_file(library.originals.path(stored.source.original))[0]
    assert (reading.place, reading.identity) == (stored.source.place, ADA)
    np.testing.assert_array_equal(reading.content.field.db, stored.test.field.db)


def test_a_backup_from_before_an_upgrade_is_rewritten_and_a_killed_ones_draft_goes(library, tmp_path):
    marked, ada = fill(library, tmp_path)
    misfiled = photograph_file(tmp_path / "misfiled.dcm", ADA, seed=7)
    import_files(library, misfiled)
    (folder := backups_folder(library.location)).mkdir()
    path = folder / "before-upgrade-0004-20250101.zip"
    with (
        library.database.reading() as connection,
        writing_archive(path, "records", "0004", unwatched) as archive,
    ):
        write_tables(archive, connection, unwatched)
    (folder / ".vfdesk-killed").mkdir()
    (folder / ".vfdesk-killed" / path.name).write_bytes(b"cut short: Xylomarker")
    moved(library, ada, library.chart(ada.key).photographs[-1], marked)
    library.patients.edit(marked.key, replace(MARKED, patient_id="renumbered"))
    assert str(path) in traces(library)

    assert erase(library, marked).problems == traces(library) == []
    with reading_archive(path) as rewritten:
        assert (rewritten.manifest.revision, rewritten.manifest.made_at) == ("0004", archive.manifest.made_at)
    with Library(tmp_path / "restored") as restored:
        assert restore(path, restored).problems == []
        assert restored.patients.search() == [ada]
        kept = ("examinations", "estimates", "histories", "baselines", "grading_answers")
        assert restored.chart(ada.key).treatments == library.chart(ada.key).treatments != ()
        assert [rows_of(restored, ada)[name] for name in kept] == [
            rows_of(library, ada)[name] for name in kept
        ]


def test_a_table_of_others_alone_is_left_as_it_is(library, tmp_path):
    marked = library.patients.add(MARKED)
    namesake = Identity("N1", MARKED.family_name, MARKED.given_name)
    rows = [row_of(who, "2024-01-15", n) for n, who in enumerate((ADA, namesake))]
    import_files(library, write_rows(tmp_path / "others.csv", rows))
    before = all_originals(library)
    erase(library, marked)
    assert all_originals(library) == before


def test_a_workbook_loses_their_rows_on_every_sheet_and_keeps_the_others(library, tmp_path):
    fields = [row_of(ADA, "2024-01-15")]
    sheets = {
        "Fields": [list(fields[0]), [str(cell) for cell in fields[0].values()]],
        "Acuity": [["id", "eye", "date", "letters"]]
        + [[who.patient_id, "OD", "2024-01-15", 70 + n] for n, who in enumerate((MARKED, ADA))],
    }
    write_workbook(tmp_path / "clinic.xlsx", sheets)
    assert [each.status for each in import_files(library, tmp_path / "clinic.xlsx")] == ["added"] * 3
    assert erase(library, library.patients.with_id(MARKED.patient_id)).problems == []
    [original] = library.originals.names()
    left = owned_rows(library.originals.path(original)).rows
    assert {place: row.owner for place, row in left.items()} == {"row 2": "A17", "row 3 of sheet 2": "A17"}
    assert check_library(library).problems == []


def test_what_was_moved_to_another_patient_loses_the_name_or_is_reported(library, tmp_path):
    marked, ada = fill(library, tmp_path)
    chart = library.chart(marked.key)
    for exam in (*chart.fields, chart.photographs[0]):
        moved(library, marked, exam, ada)
    fields, photo = fields_db(library, ada), chart.photographs[0].source.original
    [problem] = erase(library, marked).problems
    assert photo in problem and "patient A17" in problem
    assert traces(library) == [photo, str(library.originals.path(photo))]
    np.testing.assert_array_equal(fields_db(library, ada), fields)
    assert check_library(library).problems == []


def test_an_eyesuite_export_keeps_only_the_others_rows(library, tmp_path):
    marks = {1: MARKED.patient_id, 2: MARKED.family_name, 3: MARKED.given_name, 4: "23.11.1947"}
    rows = ["Exported with Quintessa Xylomarker", eyesuite_row(marks), eyesuite_row({27: "03.01.2020"})]
    import_files(library, saved(tmp_path, "\r\n".join(rows), encoding="cp1252"), confirm=["second-patient"])
    other = library.patients.with_id("A1")
    assert erase(library, library.patients.with_id(MARKED.patient_id)).problems == []
    assert traces(library) == []
    [stored] = library.chart(other.key).fields
    [reading] = read_file(library.originals.path(stored.source.original))
    assert (reading.place, reading.identity, reading.when) == ("row 3", other.identity, stored.when)
    np.testing.assert_array_equal(reading.content.field.db, stored.test.field.db)


@pytest.mark.parametrize("imported", [["007", MARKED.patient_id], ["007"]])
def test_an_xml_export_of_several_goes_and_the_others_keep_their_values(library, tmp_path, imported):
    first, _, end = humphrey_xml().rpartition("</HFA_EXPORT>")
    theirs = first[first.index("<PATIENT>") :].replace("Dü, Anne", "Xylomarker, Quintessa")
    theirs = theirs.replace(">007<", f">{MARKED.patient_id}<").replace("1950-03-04", "1947-11-23")
    marked, path = (
        library.patients.add(MARKED),
        saved(tmp_path, f"{first}{theirs}</HFA_EXPORT>{end}", "a.xml"),
    )
    found = scan([path], lambda photo: None, only=imported).candidates
    assert len(list(file_candidates(library, found, [ImportAnswer()] * len(found)))) == len(imported)
    other = library.patients.with_id("007")
    fields = fields_db(library, other)
    assert erase(library, marked).problems == []
    assert traces(library) == library.originals.names() == check_library(library).problems == []
    assert len(fields) == 1
    np.testing.assert_array_equal(fields_db(library, other), fields)


def test_what_is_filed_while_the_originals_are_searched_goes_too(library, tmp_path):
    import_files(library, photograph_file(tmp_path / "first.dcm", MARKED))
    late = photograph_file(tmp_path / "late.dcm", MARKED, seed=2)
    erase(library, library.patients.with_id(MARKED.patient_id), lambda *_: import_files(library, late))
    assert traces(library) == []


def test_the_inbox_loses_what_is_surely_theirs_and_nothing_else(library, tmp_path, monkeypatch):
    stranger = Identity(MARKED.patient_id, "Weber", "Bo")
    conflict = f"ID {MARKED.patient_id} is Xylomarker, Quintessa, but this file says Weber, Bo"
    for path, reason in {
        photograph_file(tmp_path / "theirs.dcm", MARKED): "No eye",
        photograph_file(tmp_path / "ada.dcm", ADA): "No eye",
        photograph_file(tmp_path / "same id.dcm", stranger): conflict,
        write_rows(tmp_path / "both.csv", [row_of(who, "") for who in (MARKED, ADA)]): "Xylomarker: no date",
    }.items():
        Inbox().hold(path, [], Note(path.name, "camera", reason))
    monkeypatch.setattr(inbox, "MOST_HELD_MB", 0)
    Inbox().hold(tmp_path / "ada.dcm", [], Note("not copied", "camera", "No eye"))

    with Library(tmp_path / "research") as research:
        store_settings(Settings(library=library_name(library)))
        assert len(erase(research, research.patients.add(MARKED)).problems) == 3 and Inbox().count() == 5
    [problem] = erase(library, library.patients.add(MARKED)).problems
    assert "The inbox holds same id.dcm" in problem
    left = {item.note.name: item.file for item in Inbox().items()}
    assert left.keys() == {"ada.dcm", "same id.dcm", "both.csv", "not copied"}
    assert [reading.identity for reading in read_file(left["both.csv"])] == [ADA]
    assert not [file for file in arrivals_folder().rglob("*.*") if b"Xylomarker" in file.read_bytes()]


def test_an_erasure_that_fails_halfway_can_be_finished(library, tmp_path, monkeypatch):
    marked, ada = fill(library, tmp_path)
    delete, deleted = library.originals.delete, []

    def delete_two(name):
        if len(deleted) == 2:
            raise PermissionError(13, "Permission denied")
        deleted.append(delete(name))

    with monkeypatch.context() as patch, pytest.raises(RefusalError, match="only hidden"):
        patch.setattr(library.originals, "delete", delete_two)
        erase(library, marked)
    assert all(
        library.originals.is_intact(exam.source.original) for exam in library.chart(ada.key).examinations
    )
    backups_folder(library.location).mkdir()
    (old := backups_folder(library.location) / "before-upgrade-0001.zip").touch()
    [problem] = erase(library, marked).problems
    assert f"{old} could not be rewritten" in problem
    assert traces(library) == []


@on_both
def test_an_exported_patient_is_readable_and_arrives_whole(library, tmp_path):
    marked, ada = fill(library, tmp_path)
    moved(library, ada, library.chart(ada.key).fields[0], marked)
    library.rounds.unmask(library.grading.rounds()[0].key, accept_lone_grades=True)
    before = rows_of(library, marked)
    export_patient(library, marked.key, path := tmp_path / "marked.zip")
    assert not [
        mark for mark in ("Müller".encode(), b"1960-03-14", b"A17,") if mark in unpacked(path.read_bytes())
    ]
    with zipfile.ZipFile(path) as archive:
        summary = archive.read("README.txt").decode()
        assert all(text in summary for text in ("born 1947-11-23", "iop=21", "Drops", "removed", "(Spring"))
        assert archive.read("report-1-version-1.pdf") == PDF
        assert archive.read(f"originals/{file_checksum(tmp_path / 'marked.dcm')}.dcm")
        assert len(read_file(Path(archive.extract("fields.csv", tmp_path)))) == 3
    assert "vfdesk restore" in scan([path], lambda photo: None).unreadable[0].message

    with Library(tmp_path / "elsewhere") as other:
        import_files(other, photograph_file(tmp_path / "first.dcm", Identity("first"), seed=5))
        restore(path, other)
        [arrived] = other.patients.search("xylo")
        chart, after = other.chart(arrived.key), rows_of(other, arrived)
        assert {name: len(rows) for name, rows in after.items() if rows} == {
            name: len(rows) + (name == "audit")
            for name, rows in before.items()
            if rows and "grading" not in name and name not in ("answers", "figures")
        }
        np.testing.assert_array_equal(fields_db(other, arrived), fields_db(library, marked))
        assert list(chart.baselines.values()) == [f.key for f in chart.fields if str(f.when) == "2022-03-01"]
        assert other.estimates.of(chart.photographs[0].key) and all(load_scan(other, s) for s in chart.scans)
        assert check_library(other).problems == []
        with pytest.raises(RefusalError, match="already has a patient"):
            restore(path, other)
        other.patients.edit(arrived.key, Identity("renamed"))
        with pytest.raises(RefusalError, match="already filed under patient renamed"):
            restore(path, other)
