import datetime as dt

import numpy as np
import pytest
from PIL import Image

from tests.charts import ADA, import_files, on
from tests.field_tables import table_row, write_rows
from vfdesk.clinic.demonstration import add_demonstration
from vfdesk.clinic.importing.candidates import ImportAnswer
from vfdesk.clinic.importing.filing import file_candidates
from vfdesk.clinic.importing.scanning import scan
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye, Identity, VisitTime
from vfdesk.exams.identity_match import differences

FILED = {"patient_id": "A17", "eye": Eye.RIGHT, "when": on("2024-01-15")}


def picture(path, seed=0):
    Image.fromarray(np.random.default_rng(seed).integers(0, 255, (300, 300, 3), dtype=np.uint8)).save(path)
    return path


def table(path, *rows):
    common = {"id": "A17", "eye": "OD", "date": "2024-01-15"}
    write_rows(path, [table_row(np.full(54, 20.0), **common | row) for row in rows])
    return path


def statuses(outcomes):
    return [outcome.status.value for outcome in outcomes]


def test_nothing_is_filed_without_patient_eye_and_date(library, tmp_path):
    [outcome] = import_files(library, picture(tmp_path / "A17_OD_2024-01-15.png"), patient_id="A17")
    assert (outcome.status, outcome.message) == ("incomplete", "The file does not give the eye and date.")
    assert library.patients.search() == []


def test_a_photograph_is_known_again_in_any_file_and_under_any_patient(library, tmp_path):
    first, resaved = picture(tmp_path / "a.png"), picture(tmp_path / "b.bmp")
    assert statuses(import_files(library, first, resaved, **FILED)) == ["added", "duplicate"]
    assert statuses(import_files(library, resaved)) == ["duplicate"]
    for elsewhere, status in (({"patient_id": "B"}, "conflict"), ({"eye": Eye.LEFT}, "refused")):
        [outcome] = import_files(library, first, **FILED | elsewhere)
        assert outcome.status == status
        assert "patient A17, OD, 2024-01-15" in outcome.message
    [filing] = library.examinations.filings()
    assert library.originals.path(filing.source.original).read_bytes() == first.read_bytes()
    library.examinations.remove(filing.key)
    assert statuses(import_files(library, first, **FILED | {"patient_id": "B"})) == ["added"]


def test_equal_values_are_one_test_only_within_a_visit(library, tmp_path):
    assert statuses(import_files(library, table(tmp_path / "a.csv", {}))) == ["added"]
    again = table(tmp_path / "b.csv", {"date": "2024-07-01"}, {}, {"id": "B"})
    assert statuses(import_files(library, again)) == ["added", "duplicate", "added"]


def test_a_file_without_an_id_is_asked_about_under_a_second_patient(library, tmp_path):
    path = table(tmp_path / "a.csv", {"id": ""})
    assert statuses(import_files(library, path, patient_id="A")) == ["added"]
    assert statuses(import_files(library, path, patient_id="B")) == ["conflict"]


def test_one_id_with_two_names_in_one_file_is_not_merged(library, tmp_path):
    rows = [
        {"family_name": name, "date": f"202{i}-01-15"}
        for i, name in enumerate(("", "Müller", "MULLER", "Jones"))
    ]
    outcomes = import_files(library, table(tmp_path / "a.csv", *rows))
    assert statuses(outcomes) == ["added", "added", "added", "conflict"]
    assert library.patients.with_id("A17").identity.family_name == "Müller"


def test_a_field_listed_beside_a_photograph_keeps_its_reliability_and_may_be_absent(library, tmp_path):
    rows = [{"image": picture(tmp_path / f"{i}.png", i).name, "false_pos": "40%"} for i in range(2)]
    path = table(tmp_path / "cohort.csv", *rows)
    *lines, last = path.read_text().splitlines()
    path.write_text("\n".join([*lines, last.replace("20.0", "NA")]))  # as R writes a visit without a field
    import_files(library, path)
    chart = library.chart(library.patients.with_id("A17").key)
    assert ([f.test.reliability.false_positives for f in chart.fields], len(chart.photographs)) == ([0.4], 2)


def test_a_different_birth_date_is_filed_only_when_confirmed_and_changes_nothing(library, tmp_path):
    library.patients.add(ADA)
    path = table(tmp_path / "a.csv", {"birth_date": "1961-03-14"})
    [outcome] = import_files(library, path)
    assert outcome.status == "conflict"
    assert "1960-03-14" in outcome.message and "1961-03-14" in outcome.message
    assert statuses(import_files(library, path, confirm=["identity"])) == ["added"]
    assert library.patients.with_id("A17").identity == ADA


@pytest.mark.parametrize(
    ("other", "found"),
    [
        (Identity("", "Ada Müller"), []),
        (Identity("", "muller"), []),
        (Identity("", "Müller", "Eva"), ["name"]),
        (Identity("", "Ada"), ["name"]),
        (Identity("", birth_date=dt.date(1960, 3, 15)), ["birth date"]),
    ],
)
def test_which_identities_differ(other, found):
    assert differences(ADA, other) == differences(other, ADA) == found


@pytest.mark.parametrize(("one", "other"), [("रीना", "राना"), ("ゴトウ", "コトウ"), ("มีนา", "มานา")])
def test_names_that_differ_only_in_a_vowel_sign_or_voicing_mark_are_two_names(one, other):
    assert differences(Identity("", one), Identity("", other)) == ["name"]


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ({"eye": Eye.LEFT}, "says OD"),
        ({"when": on("2024-01-16")}, "dated 2024-01-15"),
        ({"patient_id": "B"}, "of patient A17"),
    ],
)
def test_an_answer_that_contradicts_the_file_is_not_filed(library, tmp_path, answer, words):
    [outcome] = import_files(library, table(tmp_path / "a.csv", {}), **answer)
    assert words in outcome.message
    assert library.examinations.filings() == []


def test_impossible_dates_and_closed_patients_are_refused(library, tmp_path):
    library.patients.add(ADA)
    library.patients.remove(library.patients.add(Identity("gone")).key)
    demonstration = add_demonstration(library).identity.patient_id
    rows = {"date": "2099-01-01"}, {"date": "1959-01-01"}, {"id": "gone"}, {"id": demonstration}
    assert statuses(import_files(library, table(tmp_path / "a.csv", *rows))) == ["refused"] * 4


def test_bad_files_are_listed_and_clutter_is_passed_over(library, tmp_path):
    folder = tmp_path / "card"
    (folder / "DCIM").mkdir(parents=True)
    good = picture(folder / "DCIM" / "good.jpg")
    (folder / "cut.jpg").write_bytes(good.read_bytes()[:2000])
    for name in ("empty.png", "Thumbs.db", "._good.jpg"):
        (folder / name).touch()
    found = scan([folder, tmp_path / "absent.jpg", good], lambda photo: None)
    assert [candidate.path for candidate in found.candidates] == [good]
    assert [bad.label for bad in found.unreadable] == ["cut.jpg", "empty.png", "absent.jpg"]


def test_a_file_that_vanished_after_the_preview_stops_nothing(library, tmp_path):
    found = scan([picture(tmp_path / "a.png", 1), picture(tmp_path / "b.png", 2)], lambda photo: None)
    (tmp_path / "a.png").unlink()
    assert statuses(file_candidates(library, found.candidates, [ImportAnswer(**FILED)] * 2)) == [
        "refused",
        "added",
    ]


def test_a_cohort_table_brings_its_photographs_fields_and_histories(library, tmp_path):
    folder = tmp_path / "study"
    folder.mkdir()
    picture(folder / "1.png")
    visit = {"id": "case 1", "patient": "P1", "eye": "OS", "image": "1.png", "visit_years": 0.838, "iop": 17}
    write_rows(folder / "cohort.csv", [table_row(np.full(54, 20.0), **visit, camera="CR-2")])
    assert statuses(import_files(library, folder)) == ["added"] * 3
    chart = library.chart(library.patients.with_id("P1").key)
    assert chart.visits(Eye.LEFT) == [VisitTime(years=0.838)]
    assert (chart.photographs[0].facts.camera, len(chart.fields)) == ("CR-2", 1)
    assert list(chart.histories.values()) == [History(age_years=60, iop_mmhg=17)]


def test_years_ahead_in_a_cases_table_date_nothing_and_a_file_name_is_no_patient(library, tmp_path):
    picture(tmp_path / "1.png")
    (tmp_path / "cases.csv").write_text("id,image,eye,years\n1.png,1.png,OD,2\n")
    [outcome] = import_files(library, tmp_path / "cases.csv")
    assert outcome.message == "The file does not give the patient and date."


def test_a_history_table_adds_answers_and_overwrites_none(library, tmp_path):
    patient = library.patients.add(ADA)
    library.follow_up.set_history(patient.key, Eye.RIGHT, on("2024-01-15"), History(iop_mmhg=18))
    rows = "".join(f"A17,OD,2024-01-15,{items}\n" for items in ("25,", ",yes", "18,yes"))
    (tmp_path / "history.csv").write_text(f"id,eye,date,iop,floaters\n{rows}")
    assert statuses(import_files(library, tmp_path / "history.csv")) == ["refused", "added", "duplicate"]
    assert list(library.chart(patient.key).histories.values()) == [
        History(iop_mmhg=18, findings={"floaters": True})
    ]
