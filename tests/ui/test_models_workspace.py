import threading

import pytest

from tests.charts import import_files
from tests.models import trained_here
from tests.photographs import as_new_patients, small_cohort
from tests.windows import click, open_patient, open_tab, open_workspace, settle
from vfdesk.clinic.adopting import adopt
from vfdesk.edition import torch_is_installed
from vfdesk.exams.identity import Eye
from vfdesk.library.library import Library


@pytest.fixture
def clinic(library, grape, tmp_path):
    """Ten patients that no model knows, each with a photograph and a field."""
    table = as_new_patients(small_cohort(grape, tmp_path / "cohort.csv", patients=10), tmp_path)
    table.to_csv(tmp_path / "cohort.csv", index=False)
    fields = table.assign(id=table.patient, years=table.visit_years)
    fields[["id", "eye", "years", "pattern", *fields.loc[:, "p1":"p59"]]].to_csv(
        tmp_path / "fields.csv", index=False
    )
    import_files(library, tmp_path / "cohort.csv", tmp_path / "fields.csv")
    return table


def open_models(qtbot, window, page, model=None):
    models = open_workspace(qtbot, window, "Models")
    models.tabs.setCurrentIndex(page)
    if model:
        models.list.setCurrentRow([bundle.card.name for bundle in models.bundles].index(model))
    return models


def test_cards_say_what_the_data_lacks(qtbot, window):
    assert "a normal field is an assumption" in open_models(qtbot, window, 0, "ensemble").card.toPlainText()
    assert "model-labelled" in open_models(qtbot, window, 0, "outlines").card.toPlainText()


def test_a_model_is_adopted_only_after_a_comparison(qtbot, window, library, clinic):
    patient_id, eye = clinic.patient.iloc[0], Eye(clinic.eye.iloc[0])
    open_patient(qtbot, window, patient_id)
    first = open_tab(qtbot, window, "Fields").rows[eye].result.estimate.model.name

    view = open_models(qtbot, window, 1, "disc").evaluation
    view.compare.setChecked(False)
    click(qtbot, window, view.start)
    assert view.validation.metrics["patients"] == 10 and not view.adopt.isEnabled()
    assert "ICC" in view.figures.toPlainText() and all(plot.plot for plot in view.plots)
    view.compare.setChecked(True)
    click(qtbot, window, view.start)
    assert "paired difference" in view.verdict.text()
    click(qtbot, window, view.adopt)

    window.switcher.setCurrentIndex(0)
    assert open_tab(qtbot, window, "Fields").rows[eye].result.estimate.model.name == "disc" != first
    stored = library.estimates.of(window.session.chart.photographs[0].key)
    assert {one.estimate.model.name for one in stored} == {first, "disc"}


def test_a_finder_is_compared_before_it_is_adopted(qtbot, window, library, grape, tmp_path):
    trained_here("finder")
    models = open_models(qtbot, window, 1, "ours")
    small_cohort(grape, tmp_path / "cohort.csv", "boxes", patients=6)
    models.evaluation.cohort.use_table(tmp_path / "cohort.csv")
    click(qtbot, window, models.evaluation.start)
    _, own, theirs = models.evaluation.verdict.text().splitlines()
    assert own.removeprefix("ours") == theirs.removeprefix("finder")
    click(qtbot, window, models.evaluation.adopt)
    assert "ours serves for finder" in models.in_use.text()
    click(qtbot, window, models.undo)
    assert "No model is adopted" in models.in_use.text()
    assert models.list.currentItem().text() == "ours\ntrained here · clinical"


def test_an_open_window_follows_an_adoption_made_elsewhere(qtbot, window, library, clinic):
    open_patient(qtbot, window, clinic.patient.iloc[0])
    row = open_tab(qtbot, window, "Fields").rows[Eye(clinic.eye.iloc[0])]
    with Library() as other:
        adopt(other, trained_here("disc"))
    window.accounts.watch.look()
    qtbot.waitUntil(lambda: row.result.estimate.model.name == "ours", timeout=60_000)


def test_an_empty_library_says_what_to_do(qtbot, window):
    view = open_models(qtbot, window, 1, "disc").evaluation
    click(qtbot, window, view.start)
    assert "choose a cohort table" in view.empty.text.text()


def test_a_cancelled_evaluation_that_ends_late_leaves_a_newer_one_alone(qtbot, window, monkeypatch):
    models = open_models(qtbot, window, 1, "disc")
    view, begun, may_end = models.evaluation, threading.Event(), threading.Event()
    with monkeypatch.context() as patch:
        patch.setattr(
            "vfdesk.ui.models.evaluation_view.validate", lambda *_, **__: begun.set() or may_end.wait(60)
        )
        view.start.click()
    qtbot.waitUntil(begun.is_set)
    models.list.setCurrentRow(0)
    view.start.click()
    qtbot.waitUntil(view.start.isEnabled, timeout=60_000)
    may_end.set()
    settle(qtbot, window)
    assert view.empty.heading.text() == "It could not be evaluated"


@pytest.mark.skipif(not torch_is_installed(), reason="training is not installed")
def test_training_on_the_library_can_be_stopped_and_resumed(qtbot, window, clinic):
    models = open_models(qtbot, window, 2)
    view, form = models.training, models.training.form
    form.name.setText("../ours")
    click(qtbot, window, view.start)
    assert "plain name" in view.status.text() and not view.process.is_running

    form.name.setText("ours")
    form.start_from.setCurrentIndex(form.start_from.findData("random"))
    form.backbone.setCurrentText("linear")
    form.epochs.setValue(60)
    click(qtbot, window, view.start)
    qtbot.waitUntil(lambda: "Fold 2" in view.losses, timeout=180_000)
    click(qtbot, window, view.stop)
    assert "Stopped" in view.status.text() and view.runs.currentText() == "ours"

    with qtbot.waitSignal(view.trained, timeout=180_000):
        click(qtbot, window, view.resume)
    settle(qtbot, window)
    assert len(view.losses["Fold 1"]) == 60 and view.runs.count() == 0
    assert models.card.toPlainText().startswith("ours") and "10 patients" in models.card.toPlainText()
