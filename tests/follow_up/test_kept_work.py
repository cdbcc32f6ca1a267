"""Estimates, verdicts and alerts are worked out on arrival, kept, and never shown out of date."""

import datetime as dt
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
import sqlalchemy as sa
from PIL import Image, ImageFilter, ImageOps

from tests.charts import ADA, file_exam, flat_test, import_files, on
from tests.clinic.test_clinic_terms import file_clinic, rnfl
from tests.field_tables import normal_24_2, write_rows
from tests.followed import file_series
from tests.full_library import all_rows, row_of
from tests.models import trained_here
from tests.pdfs import pdf_pages
from tests.photographs import left_fundus
from tests.safekeeping.test_released import RELEASED
from tests.servers import on_both
from tests.windows import open_patient, settle
from vfdesk.clinic.adopting import adopt
from vfdesk.clinic.norms import keep_norms
from vfdesk.errors import RefusalError
from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.exams.field_test import Reliability
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye, Identity
from vfdesk.exams.photograph import MendableError
from vfdesk.follow_up.clinic.overview.charts import overview_tracks
from vfdesk.follow_up.clinic.overview.eyes import measured_overview, whole_overview
from vfdesk.follow_up.clinic.overview.wording import eye_lines
from vfdesk.follow_up.clinic.worklist.attention import listed_patients
from vfdesk.follow_up.clinic.worklist.catching_up import catch_up
from vfdesk.follow_up.clinic.worklist.filters import Filter
from vfdesk.library import made_up_patients, schema
from vfdesk.library.figures import KeptFigure
from vfdesk.library.library import Library
from vfdesk.library.merging import merge_charts, undo_merge
from vfdesk.library.search import PAGE
from vfdesk.modelling.backend import OnnxBackend
from vfdesk.modelling.bundle import Bundle, find_bundle
from vfdesk.perimetry.grids import GRID_24_2
from vfdesk.perimetry.norms import shipped_norms
from vfdesk.phrases import Phrase
from vfdesk.safekeeping.clinic.moving import carry_out, plan_move
from vfdesk.subjects.forecast.clinic.charts import LibraryForecaster
from vfdesk.subjects.oct.clinic.demonstration import add_simulated_patient

TODAY, LAST = dt.date(2021, 1, 1), "2020-06-01"


@pytest.fixture
def no_model(monkeypatch):
    """Inside it, every run of a model fails. It checks that none was tried, should the failure be caught."""

    @contextmanager
    def forbidden():
        tried = []

        def run(_backend, part, *_inputs):
            tried.append(part)
            raise AssertionError(part)

        with monkeypatch.context() as patch:
            patch.setattr(OnnxBackend, "run", run)
            yield
        assert tried == []

    return forbidden


def file_photograph(library, folder, picture=None, eye=Eye.LEFT):
    (picture or left_fundus()).save(path := folder / f"{eye.value}.jpg")
    import_files(library, path, patient_id=ADA.patient_id, eye=eye, when=on(LAST))
    return next(each for each in library.chart(1).photographs if each.eye is eye)


@pytest.fixture
def ada(library, tmp_path):
    """Both eyes worsen. The left has a photograph and RNFL values, and the right RNFL values alone."""
    patient, _ = file_series(library, 2.0 * np.arange(6))
    file_series(library, 3.0 * np.arange(6), patient, Eye.LEFT)
    file_photograph(library, tmp_path)
    for eye in Eye:
        file_exam(library, patient, rnfl(95), LAST, eye)
    library.follow_up.set_history(patient.key, Eye.LEFT, on(LAST), History(iop_mmhg=20))
    return patient


def overview(library, key=1):
    chart = library.chart(key)
    measured = measured_overview(library, chart, TODAY)
    return whole_overview(LibraryEstimator(library), LibraryForecaster(library), chart, measured)


def listed(library, wanted=Filter.ALL, by_urgency=True, limit=None):
    found = listed_patients(library, TODAY, wanted, by_urgency, limit)
    return {patient.identity.patient_id: attention for patient, attention in found}


def shown(library):
    """What the list and the Overview show of Ada."""
    eyes = overview(library)
    fields = [
        (estimate.field.db.tobytes(), estimate.low_db.tobytes(), estimate.model, estimate.notes)
        for each in eyes
        for estimate in (each.result and each.result.estimate, each.outlook and each.outlook.main.estimate)
        if estimate
    ]
    fans = [
        track.band.tolist()
        for each in overview_tracks(eyes)
        for track in each.tracks[:1]
        if track.band is not None
    ]
    return listed(library)["A17"], [eye_lines(each) for each in eyes], fields, fans


def afresh(library):
    with library.database.writing() as connection:
        for table in (schema.answers, schema.figures, schema.sweeps):
            connection.execute(table.delete())
    catch_up(LibraryEstimator(library))
    return shown(library)


def photograph(library):
    return library.chart(1).photographs[0]


def correct_box(library):
    box = photograph(library).found_box
    library.examinations.set_corrected_box(photograph(library).key, replace(box, side=1.1 * box.side))


def merge(library):
    other = library.patients.add(replace(ADA, patient_id="B"))
    file_exam(library, other, rnfl(55), "2020-08-01")
    merge_charts(library.database, other.key, 1)


def move(library):
    chart = library.chart(1)
    library.patients.add(replace(ADA, patient_id="B"))
    carry_out(library, plan_move(library, chart, chart.stated_rnfl[1], "B", Eye.LEFT))


def change_norms(library):
    norms = shipped_norms(GRID_24_2, GRID_24_2.usual_scale)
    keep_norms(library, replace(norms, name="Ours", intercept_db=norms.intercept_db - 3))


def history(**items):
    return lambda library: library.follow_up.set_history(1, Eye.LEFT, on(LAST), History(**items))


CHANGES = {
    "new test": lambda library: file_exam(
        library, library.chart(1).patient, flat_test(3, GRID_24_2), "2020-12-01"
    ),
    "disc box": correct_box,
    "birth date": lambda library: library.patients.edit(1, replace(ADA, birth_date=dt.date(1975, 1, 1))),
    "merge": merge,
    "move": move,
    "test left out": lambda library: library.examinations.set_left_out(library.chart(1).fields[4].key, True),
    "RNFL left out": lambda library: library.examinations.set_left_out(library.chart(1).rnfl[1].key, True),
    "removal": lambda library: library.examinations.remove(photograph(library).key),
    "baseline": lambda library: library.follow_up.set_baseline(
        1, (field := library.chart(1).fields[2]).series, field.key
    ),
    "adoption": lambda library: adopt(library, find_bundle("disc")),
    "adopted forecast": lambda library: adopt(library, trained_here("forecast-24-2")),
    "norms": change_norms,
    "history": history(iop_mmhg=20, age_years=45),
    "target": history(iop_mmhg=20, target_iop_mmhg=15),
}


@pytest.mark.parametrize("change", CHANGES)
def test_nothing_kept_outlives_a_change_on_another_workstation(library, ada, no_model, change):
    catch_up(estimator := LibraryEstimator(library))
    before = shown(library)
    with Library() as elsewhere:
        CHANGES[change](elsewhere)
    assert listed(library)["A17"] is None
    catch_up(estimator)
    with no_model():
        after = shown(library)
    assert after != before and after == afresh(library)


def test_an_image_that_is_left_out_has_no_part_in_the_overview(library, ada):
    for exam in (photograph(library), library.chart(1).stated_rnfl[0]):
        library.examinations.set_left_out(exam.key, True)
    right, left = overview(library)
    assert right.result is None and right.summary.verdict is None
    assert "image" not in left.result.estimate.inputs_used
    assert left.summary.verdict == left.result.compared.verdict
    library.examinations.remove(photograph(library).key)
    assert overview(library)[1].summary.verdict == left.summary.verdict


def test_an_undone_correction_brings_back_the_first_answer(library, ada, no_model):
    catch_up(LibraryEstimator(library))
    before = shown(library)
    correct_box(library)
    catch_up(LibraryEstimator(library))
    library.examinations.set_corrected_box(photograph(library).key, None)
    with no_model():
        catch_up(LibraryEstimator(library))
        assert shown(library) == before


def test_a_recalibration_changes_the_kept_alerts(library, vfdesk):
    file_clinic(library)
    for loss_db in range(11, 17):
        patient = library.patients.add(replace(ADA, patient_id=f"worse {loss_db}"))
        file_exam(library, patient, replace(rnfl(95), device="Cirrus"))
        file_exam(library, patient, flat_test(normal_24_2(64) - loss_db, GRID_24_2))

    def mismatches():
        catch_up(LibraryEstimator(library))
        alerts = [each.alert.code for attention in listed(library).values() for each in attention.alerts]
        return alerts.count("structure_mismatch")

    before = mismatches()
    assert vfdesk("recalibrate", "--adopt")[0] == 0 and set(listed(library).values()) == {None}
    assert mismatches() < before


@on_both
def test_after_an_import_the_window_opens_the_patient_with_no_model(
    request, qtbot, library, ada, vfdesk, tmp_path, no_model
):
    table = write_rows(tmp_path / "new.csv", [row_of(ADA, "2020-09-01", 13)])
    assert vfdesk("import", table)[0] == 0
    with no_model():
        window = request.getfixturevalue("window")
        assert window.patients.list.attention(ada).unseen[0].alert.code == "confirmed_loss"
        open_patient(qtbot, window, "A17")
        right, left = window.patients.view.tabs.currentWidget().eyes
        assert vfdesk("summary", "--all")[0] == 0
    assert right.result.rnfl and left.result.fusion and right.outlook and left.outlook
    assert right.summary.verdict and left.summary.verdict


NEW_PROCESS = """
import sys
sys.modules["onnxruntime"] = sys.modules["torch"] = None  # so that no model can run
from PySide6.QtWidgets import QApplication
from vfdesk.library.library import Library
from vfdesk.ui.main_window import MainWindow

application, window = QApplication([]), MainWindow(Library())
window.show()
window.session.open_patient(1)
while window.session.tasks.running:
    application.processEvents()
for each in window.patients.view.tabs.currentWidget().eyes:
    print(each.result.analysed.analysis.md_db, each.summary.verdict.gap_db, each.outlook.change_db)
"""


def test_a_new_process_opens_the_patient_with_no_back_end(library, ada):
    eyes = overview(library)
    printed = subprocess.check_output([sys.executable, "-c", NEW_PROCESS], text=True)
    assert list(map(float, printed.split())) == pytest.approx(
        [
            figure
            for each in eyes
            for figure in (
                each.result.analysed.analysis.md_db,
                each.summary.verdict.gap_db,
                each.outlook.change_db,
            )
        ]
    )


def test_a_library_of_the_first_release_is_worked_out_once(tmp_path, no_model):
    shutil.unpack_archive(RELEASED / "library.zip", tmp_path / "old")
    with Library(tmp_path / "old") as library:
        assert set(listed(library).values()) == {None}
        catch_up(LibraryEstimator(library))
        assert all(each and not each.problem for each in listed(library).values())
        with no_model():
            assert any(each.result for each in overview(library, library.patients.with_id("A17").key))


def test_the_window_works_out_what_it_finds_and_what_others_change(request, qtbot, library, ada, no_model):
    window = request.getfixturevalue("window")
    with no_model():
        assert overview(library)[1].result.fusion
    CHANGES["target"](library)
    window.patients.list.watch.look()
    settle(qtbot, window)
    assert "above the target of 15" in window.patients.list.rows.index(0, 0).data()
    window.session.change(lambda: CHANGES["disc box"](library))  # as every dialog does
    settle(qtbot, window)
    with no_model():
        assert overview(library)[1].result.box == photograph(library).corrected_box


def poll(qtbot, window):
    """What the window's clocks do every few seconds."""
    for watch in (window.accounts.watch, window.patients.list.watch):
        watch.look()
        settle(qtbot, window)


def test_the_open_patient_follows_the_same_user_s_commands(qtbot, window, library, vfdesk, tmp_path):
    file_series(library, np.zeros(3))
    open_patient(qtbot, window, "A17")
    chart, tab = window.session.chart, window.patients.view.tabs.currentWidget()
    poll(qtbot, window)
    assert window.session.chart is chart  # the window's own changes are no news to it
    assert vfdesk("import", write_rows(tmp_path / "new.csv", [row_of(ADA, "2020-09-01", 13)]))[0] == 0
    poll(qtbot, window)
    assert (summary := tab.eyes[0].summary).latest_field.when == on("2020-09-01")
    with Library() as command:
        change_norms(command)
        poll(qtbot, window)
        assert tab.eyes[0].summary.md_db > summary.md_db + 2
        merge_charts(command.database, 1, command.patients.add(replace(ADA, patient_id="B")).key)
    poll(qtbot, window)
    assert window.session.chart is None


def test_an_order_by_a_figure_follows_what_others_change(qtbot, window, library):
    patient, _ = file_series(library, 2.0 * np.arange(6))
    window.patients.list.order.setCurrentText("By measured rate")
    settle(qtbot, window)
    before = window.patients.list.standing(patient)
    with Library() as elsewhere:
        CHANGES["new test"](elsewhere)
    poll(qtbot, window)
    assert window.patients.list.standing(patient).concern_db > before.concern_db


def test_a_ring_scan_s_fusion_is_kept_whole(library, no_model):
    patient = add_simulated_patient(library)
    first = overview(library, patient.key)[0].result
    with no_model():
        again = overview(library, patient.key)[0].result
    for part in ("soft", "hard", "image", "oct"):
        np.testing.assert_array_equal(*(getattr(each.fusion, part).field.db for each in (first, again)))
    np.testing.assert_array_equal(first.fusion.choice, again.fusion.choice)


def test_refusals_are_kept_with_their_remedies_and_can_still_be_translated(library, tmp_path, no_model):
    library.patients.add(ADA)
    file_photograph(library, tmp_path, left_fundus().filter(ImageFilter.GaussianBlur(14)))
    pair = Image.fromarray(np.hstack([ImageOps.mirror(left_fundus())] * 2))
    stereo = file_photograph(library, tmp_path, pair, Eye.RIGHT)
    refusals = [each.refusal for each in overview(library)]
    with no_model():
        assert [each.refusal for each in overview(library)] == refusals and "blurred" in refusals[1]
        with pytest.raises(MendableError) as mendable:
            LibraryEstimator(library).estimate(library.chart(1), stereo)
    assert mendable.value.mends == ("left-half", "right-half") and isinstance(mendable.value.cause, Phrase)


@pytest.mark.parametrize("fault", ["policy", "rnfl", "finder", "forecast-24-2", "original"])
def test_what_a_passing_fault_spoiled_is_not_kept(library, ada, monkeypatch, fault):
    verified, path = Bundle.verified, library.originals.path(photograph(library).source.original)
    content = path.read_bytes()

    def damaged(bundle, name):
        if bundle.card.name == fault:
            raise bundle.unusable(name)
        return verified(bundle, name)

    with monkeypatch.context() as patch:
        patch.setattr(Bundle, "verified", damaged)
        if fault == "original":
            path.unlink()
        catch_up(LibraryEstimator(library))
        spoiled = shown(library)
    path.write_bytes(content)
    catch_up(LibraryEstimator(library))
    assert spoiled != shown(library) == afresh(library)


def test_a_chart_that_cannot_be_judged_comes_first_and_is_tried_again(library, monkeypatch):
    file_series(library, [0, 0, 8, 8])
    broken, chart = library.patients.add(Identity("Z")), Library.chart

    def failing(self, key):
        if key == broken.key:
            raise RefusalError("It is locked", "Wait")
        return chart(self, key)

    with monkeypatch.context() as patch:
        patch.setattr(Library, "chart", failing)
        catch_up(LibraryEstimator(library))
    assert [each.problem for each in listed(library, Filter.ALERTS).values()] == ["It is locked. Wait.", ""]
    catch_up(LibraryEstimator(library))
    assert list(listed(library, Filter.ALERTS)) == ["A17"]


def test_a_large_import_leaves_the_rest_for_later_and_hides_nobody(library, vfdesk, tmp_path, monkeypatch):
    monkeypatch.setattr("vfdesk.importing.cli.WORKING_OUT_S", 0)
    rows = [
        row_of(Identity(name, birth_date=ADA.birth_date), "2020-03-01", n) for n, name in enumerate("ABC")
    ]
    assert vfdesk("import", write_rows(tmp_path / "all.csv", rows))[0] == 0
    assert {name: bool(each) for name, each in listed(library).items()} == {"A": False, "B": False, "C": True}
    assert list(listed(library, Filter.ALERTS)) == ["A", "B"]
    assert catch_up(LibraryEstimator(library)) == 0 and not listed(library, Filter.ALERTS)


@on_both
def test_a_figure_of_a_chart_that_changed_meanwhile_is_not_kept(library):
    patient = library.patients.add(ADA)
    slow = library.figures.begin_sweep("test", "settings")
    file_exam(library, patient, flat_test())
    library.figures.keep(
        library.figures.begin_sweep("test", "settings"), {1: KeptFigure({"of": "new"})}, True
    )
    library.figures.keep(slow, {1: KeptFigure({"of": "old"})}, True)
    assert library.figures.of("test", "settings") == {1: {"of": "new"}}
    assert library.figures.of("test", "other settings") == {}


def test_nothing_worked_out_from_two_charts_stays_when_they_part(library, ada):
    merge(library)
    catch_up(LibraryEstimator(library))
    assert all(all_rows(library)[name] for name in ("answers", "figures"))
    undo_merge(library.database, "B")
    assert not any(all_rows(library)[name] for name in ("answers", "figures"))


def test_a_deidentified_report_takes_no_kept_date(library, vfdesk, tmp_path):
    file_series(library, 2.0 * np.arange(6), reliability=Reliability(fixation_losses=0.5))
    catch_up(LibraryEstimator(library))
    assert LAST in "".join(overview(library)[0].outlook.main.estimate.notes)
    assert vfdesk("report", "--patient", "A17", "--deidentify", "--out", tmp_path / "coded.pdf")[0] == 0
    text = "".join(pdf_pages(tmp_path / "coded.pdf"))
    assert "Used although unreliable" in text and "2020-" not in text
    assert LAST in "".join(overview(library)[0].outlook.main.estimate.notes)


def test_sqlite_works_little_harder_for_the_list_in_a_library_ten_times_the_size(tmp_path):
    def steps(size):
        counted = []
        with Library(tmp_path / str(size)) as library:
            made_up_patients.fill(library.database, size)
            for key in range(1, 5):
                review = History(next_review=dt.date(2024 if key % 2 else 2099, 1, 1), iop_mmhg=35)
                library.follow_up.set_history(key, Eye.RIGHT, on("2023-01-01"), review)
            catch_up(estimator := LibraryEstimator(library), only=range(1, 6))
            made_up_patients.copy_figures(library.database, 5)
            catch_up(estimator)
            made_up_patients.add_test(library, [7, 8], 0)
            sa.event.listen(
                library.database.backend.engine,
                "checkout",
                lambda driver, *_: driver.set_progress_handler(lambda: counted.append(1), 10),
            )
            for _ in ("before", "after"):
                for wanted in Filter:
                    for by_urgency in (True, False):
                        assert listed_patients(library, dt.date.today(), wanted, by_urgency, PAGE)
                catch_up(estimator)
        return len(counted)

    assert 0 < steps(5000) < 2 * steps(500)
