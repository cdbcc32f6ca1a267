import datetime as dt
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from tests.charts import ADA, import_files, on
from tests.field_tables import table_row, write_rows
from vfdesk.clinic.importing.candidates import ImportAnswer
from vfdesk.clinic.importing.draft import ImportDraft
from vfdesk.clinic.importing.equal_tests import is_rare, is_unique
from vfdesk.clinic.importing.scanning import scan
from vfdesk.exams.acuity import Acuity
from vfdesk.exams.identity import Eye, Identity
from vfdesk.exams.identity_match import plain_id
from vfdesk.exams.screening import ScreeningTest
from vfdesk.library.schema import likenesses

VISIT = {"eye": Eye.RIGHT, "when": on("2024-01-15")}


def values(seed):
    return np.random.default_rng(seed).integers(18, 33, 54).astype(float)


def row(seed=0, db=None, **columns):
    return table_row(values(seed) if db is None else db, **{"id": "007123", "date": "2024-01-15"} | columns)


@pytest.fixture
def imported(library, tmp_path):
    """Imports rows, each time from a file of another name, and gives the statuses or the replies offered."""

    def run(*rows, name="", confirm=(), **answer):
        path = write_rows(tmp_path / (name or f"{len(list(tmp_path.glob('*.csv')))}.csv"), rows)
        return told(import_files(library, path, confirm=confirm, **answer))

    return run


def told(outcomes):
    return [" or ".join(each.replies) or each.status.value for each in outcomes]


def charts(library):
    return {p.identity.patient_id: len(library.chart(p.key).examinations) for p in library.patients.search()}


def fields(library):
    return library.chart(library.patients.with_id("007123").key).fields


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        ("007123", "7123", True),
        ("RX001234", "rx 1234", True),
        ("943 476 5919", "943\xa04765919", True),
        ("100", "10", False),
        ("1007", "17", False),
        ("A0", "A", False),
    ],
)
def test_which_ids_are_spelled_alike(one, other, alike):
    assert (plain_id(one) == plain_id(other)) is alike


@pytest.mark.parametrize(
    ("reply", "right"), [("same-patient", {"007123": 3}), ("other-patient", {"007123": 1, "7123": 2})]
)
def test_an_id_spelled_like_a_known_one_is_asked_about_once(library, imported, reply, right):
    later = row(1, id="7123", date="2024-06-15")
    assert imported(row(), later) == ["added", "same-patient or other-patient"]  # in one batch
    assert imported(later) == ["same-patient or other-patient"]
    assert charts(library) == {"007123": 1}
    assert imported(later, confirm=[reply]) == ["added"]
    assert imported(row(2, id="7123", date="2024-12-15")) == ["added"]
    assert charts(library) == right


def test_a_spelling_is_remembered_though_all_its_tests_were_on_file(imported):
    imported(row())
    assert imported(row(id="7123"), confirm=["same-patient"]) == ["duplicate"]
    assert imported(row(id="7123")) == ["duplicate"]


def test_saying_same_patient_does_not_join_two_names_or_guess_between_two_charts(library, imported):
    library.patients.add(Identity("007123", "Müller"))
    assert imported(row(id="7123", family_name="Jones"), confirm=["same-patient"]) == ["identity"]
    library.patients.add(Identity("07123", "Smith"))
    assert imported(row(id="7123"), confirm=["same-patient"]) == ["other-patient"]
    assert imported(row(id="7123", family_name="Smith"), confirm=["same-patient"]) == ["added"]
    assert charts(library) == {"007123": 0, "07123": 1}


def test_one_test_under_a_second_patient_is_asked_about_once(imported):
    copy = row(id="B", date="2023-02-20", eye="OS")
    assert imported(row(), copy) == ["added", "second-patient"]
    assert imported(copy) == ["second-patient"]
    assert imported(copy, confirm=["second-patient"]) == ["added"]
    assert imported(row(), copy) == ["duplicate", "duplicate"]


def test_values_that_coincide_innocently_are_not_asked_about(imported):
    nearly_blind = np.where(np.arange(54) < 3, 4.0, -1.0)
    for day, db in enumerate((np.zeros(54), np.full(54, -1.0), nearly_blind), 15):
        rows = (row(db=db, id=each, date=f"2024-01-{day}") for each in "AB")
        assert imported(*rows) == ["added", "added"]
    for content in (Acuity(0.0, "6/6"), ScreeningTest(np.ones(28, bool)), ScreeningTest(np.zeros(28, bool))):
        assert not is_unique(content) and not is_rare(content)


def test_equal_rnfl_is_asked_about_only_in_the_same_eye_on_the_same_day(imported):
    um = {"rnfl_superior": 110, "rnfl_nasal": 70, "rnfl_inferior": 120, "rnfl_temporal": 60, "rnfl_mean": 90}
    visits = (("A", "2024-01-15"), ("B", "2024-01-16"), ("C", "2024-01-15"))
    rows = [{"id": patient, "eye": "OD", "date": date} | um for patient, date in visits]
    assert imported(*rows) == ["added", "added", "second-patient"]


def test_a_correction_replaces_the_test_and_can_be_taken_back(library, imported):
    typo = row() | {"p1": 3}
    imported(typo)
    [old] = fields(library)
    patient = library.patients.with_id("007123")
    library.follow_up.set_baseline(patient.key, old.series, old.key)
    assert imported(row()) == ["correction or retest"]
    assert imported(row(), confirm=["correction"]) == ["added"]
    [new] = fields(library)
    assert (new.test.field.db[0], library.chart(patient.key).baselines) == (
        values(0)[0],
        {old.series: new.key},
    )
    [entry] = [each for each in library.audit.entries() if each.action == "corrected examination"]
    assert f"p1 3 dB → {values(0)[0]:g} dB" in entry.detail
    assert imported(typo, confirm=["correction"]) == ["duplicate"]  # the old file does not undo it
    library.examinations.restore(old.key)
    assert fields(library)[0].test.field.db[0] == 3


def test_a_correction_may_come_in_the_same_batch(library, imported):
    assert imported(row() | {"p1": 3}, row(), confirm=["correction"]) == ["added", "added"]
    assert [each.test.field.db[0] for each in fields(library)] == [values(0)[0]]


@pytest.mark.parametrize("change", [{"date": "2024-02-15"}, {"eye": "OS"}, {"false_pos": "40%"}])
def test_a_corrected_date_eye_or_reliability_is_offered_too(library, imported, change):
    imported(row(false_pos="4%"))
    corrected = row(**{"false_pos": "4%"} | change)
    assert imported(corrected)[0].startswith("correction")
    assert imported(corrected, confirm=["correction"]) == ["added"]
    assert [each.source.name for each in fields(library)] == ["2.csv"]


def test_a_table_that_was_saved_again_with_a_whole_row_retyped_is_offered_as_a_correction(imported):
    imported(row(), name="clinic.csv")
    assert imported(row(1), name="clinic.csv") == ["correction or retest"]


def test_a_retest_on_the_same_day_is_kept(library, imported):
    assert imported(row(), row(1)) + imported(row(2)) == ["added"] * 3
    assert imported(row() | {"p1": 3}, confirm=["retest"]) == ["added"]
    assert imported(row() | {"p1": 3}) == ["duplicate"]
    assert len(fields(library)) == 4


@pytest.mark.parametrize("stored_without_code", [False, True])
def test_a_resaved_photograph_under_a_second_patient_is_asked_about(
    library, public_data, tmp_path, stored_without_code
):
    photos = public_data / "grape" / "photos"
    import_files(library, photos / "100_OD_1.jpg", patient_id="A", **VISIT)
    if stored_without_code:
        with library.database.writing() as connection:
            assert connection.execute(likenesses.delete()).rowcount == 1
    with Image.open(photos / "100_OD_1.jpg") as image:
        image.reduce(2).save(tmp_path / "copy.jpg", quality=60)
    files = (tmp_path / "copy.jpg", photos / "1_OD_1.jpg")
    assert told(import_files(library, *files, patient_id="B", **VISIT)) == ["second-patient", "added"]
    assert told(import_files(library, files[0], patient_id="B", confirm=["second-patient"], **VISIT)) == [
        "added"
    ]
    assert told(import_files(library, *files, patient_id="B", **VISIT)) == ["duplicate"] * 2


@pytest.fixture
def her_folder(tmp_path):
    folder = tmp_path / "folder"
    folder.mkdir()
    Image.new("RGB", (300, 300), "red").save(folder / "a.png")
    write_rows(folder / "b.csv", [row(id="B2", family_name="Jones", birth_date="1963-06-20")])
    return folder


def test_an_unnamed_photograph_is_not_filed_against_the_files_beside_it(library, her_folder):
    library.patients.add(ADA)
    assert told(import_files(library, her_folder, patient_id="A17", **VISIT)) == ["unnamed", "identity"]
    assert told(import_files(library, her_folder, patient_id="B2", **VISIT)) == ["added", "added"]


def test_the_patient_is_suggested_from_the_batch_and_apart_from_the_eye(her_folder):
    photo, field = scan([her_folder], lambda _: Eye.LEFT).candidates
    draft = ImportDraft([photo, field], ADA)
    assert draft.suggested_patient(0) == Identity("B2", "Jones", birth_date=dt.date(1963, 6, 20))
    draft.accept_eyes_and_dates([0, 1])
    assert draft.answers == [ImportAnswer(eye=Eye.LEFT), ImportAnswer()]
    third = replace(field, reading=replace(field.reading, identity=Identity("C3")))
    assert ImportDraft([photo, field, third], ADA).suggested_patient(0) is None
    assert ImportDraft([photo], ADA).suggested_patient(0) == ADA
