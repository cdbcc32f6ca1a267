"""No report or export leaves a file that the audit trail lacks."""

import sqlite3
from contextlib import ExitStack, closing

import pytest

from tests.followed import file_series
from tests.rounds import GRADERS, case_fields, design, grade_all
from tests.servers import add_user
from vfdesk.library import audit, sqlite
from vfdesk.library.roles import Role

ADA = ("--patient", "A17")
EXPORTS = {
    "r.pdf": ("report", *ADA, "--section", "analysis"),
    "private.pdf": ("report", *ADA, "--section", "analysis", "--deidentify"),
    "new.pdf": ("report", *ADA, "--section", "analysis", "--sign", "One"),
    "r.csv": ("report", *ADA),
    "r.xlsx": ("report", *ADA),
    "signed.pdf": ("signed", *ADA, "--number", "1"),
    "round.pdf": ("report", "--round", "Spring"),
    "round.xlsx": ("report", "--round", "Spring"),
    "p.vfround": ("round", "export", "Autumn", "--grader", GRADERS[0]),
    "fields.csv": ("export", *ADA),
    "dicom": ("export", *ADA, "--dicom"),
    "research": ("export", *ADA, "--research"),
    "whole.zip": ("export-patient", *ADA, "--overwrite"),
}


@pytest.fixture
def out(vfdesk, library, tmp_path):
    """A folder in which each file that an export would replace is there already."""
    file_series(library, [2, 4])
    assert vfdesk(*EXPORTS["new.pdf"], "--out", tmp_path / "first.pdf")[0] == 0
    held = library.rounds.start(design(case_fields(2)))
    for seat in held.seats:
        grade_all(library, seat)
    library.rounds.unmask(held.key)
    library.rounds.start(design(case_fields(2), name="Autumn"))
    (folder := tmp_path / "out").mkdir()
    for name in EXPORTS:
        if "." in name:
            (folder / name).write_text("earlier")
    return folder


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def exports_in(library):
    return sum(entry.action == "exported" for entry in library.audit.entries())


def test_each_export_has_its_entry(vfdesk, library, out):
    for name, command in EXPORTS.items():
        before = contents(out), exports_in(library)
        assert vfdesk(*command, "--out", out / name)[0] == 0, name
        assert contents(out) != before[0] and exports_in(library) > before[1], name


@pytest.mark.parametrize(
    ("library", "trouble", "cause"),
    [
        ("sqlite", "read-only", "readonly"),
        ("sqlite", "locked", "busy"),
        ("sqlite", "no right", "grader"),
        ("postgresql", "server lost", "was lost"),
    ],
    indirect=["library"],
)
def test_without_its_entry_no_export_writes_anything(
    vfdesk, library, out, monkeypatch, request, trouble, cause
):
    """The trouble starts at the last moment, when the entry is written, unless it is a lock."""
    before, record = contents(out), audit.record_many

    def troubled(connection, action, entries):
        if action == "exported" and trouble == "read-only":
            connection.exec_driver_sql("PRAGMA query_only = ON")
        elif action == "exported" and trouble == "server lost":
            request.getfixturevalue("server").drop_connections(str(library.location))
        record(connection, action, entries)

    monkeypatch.setattr(audit, "record_many", troubled)
    with ExitStack() as stack:
        if trouble == "locked":
            monkeypatch.setattr(sqlite, "LOCK_WAIT_S", 0.01)
            stack.enter_context(closing(sqlite3.connect(library.file))).execute("BEGIN IMMEDIATE")
        elif trouble == "no right":
            add_user(library, "gil", Role.GRADER)
            monkeypatch.setenv("VFDESK_USER", "gil")
        for name, command in EXPORTS.items():
            status, [said] = vfdesk(*command, "--out", out / name)
            is_hidden = (trouble, name) == ("no right", "p.vfround")  # a grader sees no one else's seat
            assert status == 1 and ("nothing to grade" if is_hidden else cause) in said["error"], name
            assert contents(out) == before, name
