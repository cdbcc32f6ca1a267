import datetime as dt
from dataclasses import replace

import numpy as np
import pytest

from tests.charts import ADA, file_exam, flat_test, import_files, on
from tests.field_tables import write_rows
from tests.followed import file_series
from vfdesk.clinic.summary import summarise
from vfdesk.clinic.typed_care import typed_review
from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.exams.history import Diagnosis, History, IopMethod
from vfdesk.exams.identity import Eye
from vfdesk.exams.scan import Rnfl, RnflOrigin
from vfdesk.follow_up.clinic.worklist.attention import listed_patients, mark_seen
from vfdesk.follow_up.clinic.worklist.catching_up import catch_up
from vfdesk.follow_up.clinic.worklist.filters import Filter
from vfdesk.library.library import Library
from vfdesk.perimetry.grids import GRID_10_2, GRID_24_2
from vfdesk.reports.research_folder import export_research_folder

TODAY = dt.date(2020, 1, 1)


def right_eye(library, patient, today=TODAY):
    return summarise(library, library.chart(patient.key), today)[Eye.RIGHT]


def codes(library, patient, today=TODAY):
    return [alert.code for alert in right_eye(library, patient, today).alerts]


def record(library, patient, when, **items):
    library.follow_up.set_history(patient.key, Eye.RIGHT, on(when), History(**items))


def test_a_10_2_does_not_displace_the_24_2_but_raises_its_alerts(library):
    patient, _ = file_series(library, 0.5 * np.arange(5))
    file_exam(library, patient, flat_test(10, GRID_10_2), "2019-07-01")
    eye = right_eye(library, patient)
    assert (eye.main_series.grid, eye.md_db) == (GRID_24_2, pytest.approx(-2, abs=0.01))
    assert (eye.md_rate.per_year, codes(library, patient)) == (
        pytest.approx(-0.5, abs=0.01),
        ["fixation_threat"],
    )


def test_the_latest_pressure_is_judged_by_the_latest_target(library):
    patient = library.patients.add(ADA)
    steps = [{"iop_mmhg": 26}, {"iop_mmhg": 32}, {"iop_mmhg": 16, "target_iop_mmhg": 16}, {"iop_mmhg": 17}]
    found = []
    for month, items in enumerate(steps, 1):
        record(library, patient, f"2019-0{month}-01", **items)
        found.append(codes(library, patient) == ["iop_above_target"])
    assert found == [False, True, False, True]


def test_rnfl_is_followed_on_one_device(library):
    patient = library.patients.add(ADA)

    def scan(year, um, device):
        file_exam(library, patient, Rnfl(um, um, um, um, um, RnflOrigin.TABLE, device), f"{year}-06-01")
        return "rnfl_thinning" in codes(library, patient)

    assert [scan(2014, 82, "Spectralis"), scan(2015, 71, "Cirrus"), scan(2016, 67, "Cirrus")] == [False] * 3
    assert (scan(2017, 61, "Cirrus"), right_eye(library, patient).rnfl_rate) == (True, None)
    assert scan(2018, 57, "Cirrus") and scan(2019, 52, "Cirrus")
    assert right_eye(library, patient).rnfl_rate.per_year == pytest.approx(-4.8, abs=0.01)


def test_a_review_is_overdue_until_the_patient_comes(library):
    patient = library.patients.add(ADA)
    record(library, patient, "2019-01-01", iop_mmhg=15, next_review=dt.date(2019, 7, 1))
    assert [codes(library, patient, dt.date(2019, 7, day)) for day in (1, 2)] == [[], ["overdue"]]
    record(library, patient, "2019-02-01", iop_mmhg=15)  # a pressure check is not that review
    assert codes(library, patient) == ["overdue"]
    record(library, patient, "2019-06-20", iop_mmhg=15)
    assert (codes(library, patient), codes(library, patient, dt.date(2021, 7, 1))) == ([], ["overdue"])


def test_a_review_can_be_typed_as_a_time_from_the_visit():
    typed = [typed_review(text, on("2023-08-31")) for text in ("6 months", "2w", "1 year", "2024-05-01", "")]
    assert list(map(str, typed)) == ["2024-02-29", "2023-09-14", "2024-08-31", "2024-05-01", "None"]


def test_the_list_puts_loss_first_and_a_seen_alert_returns_with_new_data(library):
    calm, high, falling = (library.patients.add(replace(ADA, patient_id=name)) for name in "ABC")
    file_series(library, [0] * 5, calm)
    record(library, high, "2019-12-01", iop_mmhg=35, next_review=dt.date(2020, 2, 1))
    file_series(library, [0, 0, 0, 7, 7], falling)

    def listed(wanted=Filter.ALL, today=TODAY):
        catch_up(LibraryEstimator(library))
        return listed_patients(library, today, wanted, by_urgency=True)

    def shown(*asked):
        return "".join(patient.identity.patient_id for patient, _ in listed(*asked))

    assert (shown(), shown(Filter.ALERTS), shown(Filter.OVERDUE), shown(Filter.TODAY)) == (
        "CBA",
        "CB",
        "",
        "",
    )
    assert (shown(Filter.OVERDUE, dt.date(2020, 2, 2)), shown(Filter.TODAY, dt.date(2019, 12, 1))) == (
        "B",
        "B",
    )
    assert set(shown(Filter.TODAY, dt.date.today())) == {"A", "C"}  # their tests were filed just now
    mark_seen(library, falling.key, listed()[0][1].alerts)
    record(library, falling, "2019-12-01", iop_mmhg=12)
    assert shown() == "BAC"
    file_exam(library, falling, flat_test(21, GRID_24_2), "2019-12-01")
    assert shown() == "CBA"


def test_the_command_gives_each_eye_and_marks_an_alert(vfdesk, library):
    file_series(library, [0] * 2, library.patients.add(replace(ADA, patient_id="A")))
    file_series(library, 1.5 * np.arange(5), library.patients.add(replace(ADA, patient_id="B")))
    where = ("--library", library.folder)
    _, [falling, short] = vfdesk("summary", "--all", *where)
    assert (falling["patient"], falling["md_slope"]) == ("B", pytest.approx(-1.5, abs=0.01))
    assert (short["md"], short["md_slope"], short["iop"]) == (pytest.approx(0, abs=0.01), None, None)
    assert vfdesk("summary", "--all", *where)[1] == [falling, short]  # now ordered from the cache
    _, [marked] = vfdesk("summary", "--patient", "B", "--seen", "fast", *where)
    assert [alert["code"] for alert in marked["alerts"] if alert["seen"]] == ["fast"]
    assert (vfdesk("summary", "--patient", "Z", *where)[0], vfdesk("summary", *where)[0]) == (1, 2)


def test_care_is_imported_and_leaves_without_free_text_or_true_dates(library, tmp_path):
    patient, _ = file_series(library, [0])
    visit = {"id": ADA.patient_id, "date": "2015-06-01", "eye": "OU", "IOP (GAT)": 24, "Target IOP": 18}
    visit |= {"dx": "PXG", "next_review": "2015-12-01", "drops_started": "Timolol; Dr Xylo's drops"}
    later = {
        "id": ADA.patient_id,
        "date": "2015-07-01",
        "eye": "OD",
        "drops_stopped": "timolol",
        "laser_done": "slt",
    }
    table = write_rows(tmp_path / "care.csv", [visit, later])
    assert [{each.status for each in import_files(library, table)} for _ in "12"] == [
        {"added"},
        {"duplicate"},
    ]
    eye = right_eye(library, patient)
    assert (eye.iop.method, eye.target_iop_mmhg, eye.diagnosis) == (
        IopMethod.GOLDMANN,
        18,
        Diagnosis.EXFOLIATIVE,
    )
    assert (eye.current_drops, eye.next_review) == (("Dr Xylo's drops",), dt.date(2015, 12, 1))
    assert (
        library.chart(patient.key).histories[Eye.LEFT, on("2015-06-01")].known_items()["diagnosis"] == "other"
    )

    folder, _ = export_research_folder(library, library.chart(patient.key), tmp_path, with_images=False)
    written = "".join(path.read_text("utf-8") for path in folder.rglob("*.csv"))
    assert "Xylo" not in written and "2015-" not in written
    with Library(tmp_path / "other") as other:
        import_files(other, folder / "examinations", folder / "treatments.csv")
        [coded] = other.patients.search()
        copy = right_eye(other, coded, None)
    assert (copy.next_review, copy.target_iop_mmhg, copy.iop.method) == (
        dt.date(1950, 7, 3),
        18,
        eye.iop.method,
    )
    assert [each.label for each in copy.treatments][-2:] == ["timolol stopped", "SLT"]
