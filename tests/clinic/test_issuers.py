"""One ID from two issuers, through the commands and the window."""

import itertools
from dataclasses import replace

import pytest
from pydicom import dcmread
from PySide6.QtWidgets import QApplication

from tests import dicom_peers as peers
from tests.charts import ADA
from tests.scans import noise
from tests.servers import on_both
from tests.windows import choose, click, open_patient, settle
from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.exams.identity import Issuer
from vfdesk.formats.dicom import identity_of
from vfdesk.importing.ui.import_dialog import ImportDialog
from vfdesk.library.library import Library
from vfdesk.pacs.clinic.inbox import intake, watching
from vfdesk.pacs.clinic.inbox.inbox import Inbox
from vfdesk.safekeeping.clinic.erasing import erase
from vfdesk.safekeeping.clinic.merging import merge, plan_merge, unmerge
from vfdesk.widgets.builders import open_dialog

NORTH, SOUTH, WEST = Issuer("NORTH", "1.2.3", "ISO"), Issuer("SOUTH"), Issuer("WEST")
SAME, OTHER = ("--confirm", "same-patient"), ("--confirm", "other-patient")


@pytest.fixture
def photo(tmp_path, monkeypatch):
    """Makes another photograph each time, under Ada's name, birth date and ID."""
    monkeypatch.setattr(LibraryEstimator, "likely_eye", lambda *_: None)
    (folder := tmp_path / "camera").mkdir()
    seeds = itertools.count()

    def make(*issuers, **details):
        seed, who = next(seeds), replace(ADA, issuers=issuers, **details)
        return peers.photo_file(folder / f"{seed}.dcm", who, pixels=noise(64, 64, 3, seed=seed))

    return make


@pytest.fixture
def filed(vfdesk):
    """Gives the ID that each file went to, or None where it was held back."""
    return lambda *arguments: [line.get("patient") for line in vfdesk("import", *arguments)[1]]


def issuers(library, patient_id="A17"):
    return library.patients.with_id(patient_id).identity.issuers


@on_both
def test_another_issuer_is_asked_about_until_it_is_confirmed(vfdesk, filed, photo, library):
    south = photo(SOUTH)
    assert filed(photo(), photo(NORTH), photo(), south) == ["A17", "A17", "A17", None]
    status, [line] = vfdesk("import", south, "--patient", "A17", "--confirm-identity")
    assert status == 1 and issuers(library) == (NORTH,)
    assert all(words in line["error"] for words in ("by NORTH", "by SOUTH", "same-patient", "other-patient"))
    assert filed(south, *SAME) == ["A17"]
    assert filed(photo(SOUTH), photo(NORTH), photo(WEST)) == ["A17", "A17", None]
    assert issuers(library) == (NORTH, SOUTH) and vfdesk("check")[0] == 0


@pytest.mark.parametrize(
    ("second", "is_same"),
    [
        (Issuer("NORTH"), True),
        (Issuer("", "1.2.3", "ISO"), True),
        (Issuer("North Hospital", "1.2.3", "ISO"), True),
        (Issuer("NORTH", "1.2.4", "ISO"), False),
        (Issuer("", "1.2.4", "ISO"), False),
    ],
)
def test_universal_ids_decide_before_names(filed, photo, second, is_same):
    assert filed(photo(NORTH), photo(second)) == ["A17", "A17" if is_same else None]


def test_the_reply_is_remembered_even_for_a_repeat(filed, photo, library):
    path = photo(NORTH)
    filed(path)
    peers.filed_as(path, "OP", replace(ADA, issuers=(Issuer("SOUTH", "1.2.9", "ISO"),)))
    assert filed(path) == [None] and filed(path, *SAME) == filed(photo(SOUTH)) == ["A17"]


def test_the_same_issuer_does_not_excuse_another_name(filed, photo, library):
    filed(photo(NORTH))
    assert filed(photo(SOUTH, given_name="Bo"), *SAME) == [None] and issuers(library) == (NORTH,)


def test_another_person_gets_a_chart_and_keeps_their_id_in_dicom(vfdesk, filed, photo, library, tmp_path):
    bo = replace(ADA, given_name="Bo", issuers=(SOUTH,))
    assert filed(photo(NORTH), photo(SOUTH, given_name="Bo"), *OTHER) == ["A17", "A17@SOUTH"]
    assert filed(peers.field_file(tmp_path / "field", bo), photo(NORTH)) == ["A17@SOUTH", "A17"]
    assert vfdesk("export", "--patient", "A17@SOUTH", "--dicom", "--out", tmp_path / "out")[0] == 0
    assert [identity_of(dcmread(path)) for path in (tmp_path / "out").rglob("*.dcm")] == [bo]
    assert vfdesk("export-patient", "--patient", "A17@SOUTH", "--out", tmp_path / "bo.zip")[0] == 0
    assert vfdesk("restore", tmp_path / "bo.zip", "--library", tmp_path / "other")[0] == 0
    with Library(tmp_path / "other") as other:
        assert issuers(other, "A17@SOUTH") == (SOUTH,) and len(list(other.originals.names())) == 2


def test_an_issuer_does_not_pass_to_another_id(filed, photo, library):
    filed(photo(NORTH))
    assert filed(photo(SOUTH), "--patient", "B2", "--confirm-identity") == ["B2"]
    assert (issuers(library), issuers(library, "B2")) == ((NORTH,), ())


def test_an_id_spelled_alike_is_checked_too(filed, photo):
    assert filed(photo(NORTH), photo(NORTH, patient_id="a17"), *SAME) == ["A17", "A17"]
    assert filed(photo(SOUTH, patient_id="a17")) == [None]


@on_both
def test_a_merged_id_keeps_its_own_issuers(filed, photo, library):
    filed(photo(NORTH), photo(SOUTH, patient_id="B2"))
    merge(library, plan_merge(library, "B2", "A17"))
    west = photo(WEST, patient_id="B2")
    assert filed(photo(SOUTH, patient_id="B2"), west, photo(SOUTH)) == ["A17", None, None]
    assert filed(west, *SAME) == filed(photo(WEST, patient_id="B2")) == ["A17"]
    unmerge(library, "B2")
    assert (issuers(library), issuers(library, "B2")) == ((NORTH,), (SOUTH, WEST))


def test_a_merge_names_the_issuers_and_an_undo_parts_them(filed, photo, library):
    filed(photo(NORTH), photo(SOUTH), *OTHER)
    plan = plan_merge(library, "A17@SOUTH", "A17")
    assert plan.conflicts == ("The issuer differs: SOUTH in A17@SOUTH, NORTH 1.2.3 in A17.",)
    merge(library, plan)
    assert filed(photo(SOUTH)) == ["A17"] and issuers(library) == (NORTH, SOUTH)
    unmerge(library, "A17@SOUTH")
    assert filed(photo(SOUTH)) == ["A17@SOUTH"] and issuers(library) == (NORTH,)


@pytest.mark.parametrize(("erased", "kept"), [("A17", "A17@SOUTH"), ("A17@SOUTH", "A17")])
def test_erasing_one_leaves_the_other_whole(vfdesk, filed, photo, library, erased, kept):
    filed(photo(NORTH), photo(SOUTH), *OTHER)
    [stored] = library.examinations.filings(library.patients.with_id(kept).key)
    assert erase(library, library.patients.with_id(erased)).problems == []
    assert library.examinations.filings() == [stored]
    assert list(library.originals.names()) == [stored.source.original] and vfdesk("check")[0] == 0


def test_a_backup_holds_the_issuers(vfdesk, filed, photo, tmp_path):
    filed(photo(NORTH), photo(SOUTH), *SAME)
    assert vfdesk("backup", tmp_path / "all.zip")[0] == 0
    assert vfdesk("restore", tmp_path / "all.zip", "--library", tmp_path / "restored")[0] == 0
    with Library(tmp_path / "restored") as restored:
        assert issuers(restored) == (NORTH, SOUTH)


def test_an_arrival_waits_in_the_inbox_and_outlasts_the_others_erasure(
    vfdesk, filed, photo, library, monkeypatch
):
    monkeypatch.setattr(watching, "QUIET_S", 0)
    monkeypatch.setattr(intake, "_PAUSE_S", 0)
    filed(photo(NORTH))
    vfdesk("pacs", "setup", "--watch", photo(SOUTH).parent)
    photo(WEST)
    assert sorted(line["status"] for line in vfdesk("watch", "--once")[1]) == ["duplicate", "inbox", "inbox"]
    [south] = [line["id"] for line in vfdesk("inbox", "list")[1] if "SOUTH" in line["reason"]]
    assert vfdesk("inbox", "file", south, *OTHER)[1][0]["patient"] == "A17@SOUTH"
    erase(library, library.patients.with_id("A17"))
    [west] = Inbox().items()
    assert "NORTH" not in west.note.reason


def test_the_window_asks_and_can_forget(qtbot, window, filed, photo, library):
    filed(photo(NORTH))
    open_dialog(ImportDialog(window.session, [photo(SOUTH), photo(SOUTH)], window))
    settle(qtbot, window)
    review = QApplication.activeModalWidget()
    assert "issued by SOUTH" in review.panel.message.text()
    click(qtbot, window, review.panel.reply_buttons["same-patient"])
    click(qtbot, window, review.import_button)
    assert len(library.examinations.filings()) == 3
    open_patient(qtbot, window, "A17")
    for keep, left in ((True, (NORTH, SOUTH)), (False, ())):
        dialog = choose(qtbot, window, "Edit…")
        dialog.given_name.setText(f"Ada {keep}")
        dialog.issuers.setChecked(keep)
        click(qtbot, window, dialog.save_button)
        assert issuers(library) == left
