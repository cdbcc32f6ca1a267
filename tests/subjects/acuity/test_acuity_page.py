"""Acuity in the Macula tab, the report and the training form, as a clinician uses them."""

import csv

import numpy as np
import pytest

from tests.followed import file_series
from tests.pdfs import pdf_pages
from tests.ui.test_models_workspace import open_models
from tests.windows import choose, click, compute_on_the_cpu, devices_opened_by, open_patient, open_tab, settle
from vfdesk.clinic.loaded_models import LoadedModels
from vfdesk.clinic.serving import serving_in
from vfdesk.clinic.training_runs import plan_run
from vfdesk.edition import torch_is_installed
from vfdesk.exams.identity import Eye
from vfdesk.paper.scope import report_scope
from vfdesk.reports.patient_report import write_report
from vfdesk.subjects.acuity.clinic.charts import measured_visit
from vfdesk.subjects.acuity.inference import model as acuity_model
from vfdesk.subjects.acuity.ui.tab import AcuityPage
from vfdesk.ui.models.training_form import TrainingForm


def acuity_page(qtbot, window):
    tab = open_tab(qtbot, window, "Macula")
    tab.pages.setCurrentWidget(page := tab.findChild(AcuityPage))
    settle(qtbot, window)
    return page


def test_a_typed_acuity_is_kept_and_without_a_model_the_page_says_how_to_train(qtbot, window, library):
    patient, _ = file_series(library, range(2))
    open_patient(qtbot, window, patient.identity.patient_id)
    page, (first, last) = acuity_page(qtbot, window), library.chart(patient.key).visits()
    dialog = choose(qtbot, window, "Type an acuity…")
    dialog.visit.setText(str(last))
    qtbot.keyClicks(dialog.acuity, "0,5")
    click(qtbot, window, dialog.save_button)
    assert "does not say whether" in dialog.problem.text()
    dialog.notation.setCurrentText("Decimal")
    assert "70 letters" in dialog.equivalents.text()
    click(qtbot, window, dialog.save_button)
    assert "6/12 · 20/40" in page.measured.plot.text
    assert page.untrained.isVisible() and "task acuity" in page.untrained.text.text()
    a_year_before = measured_visit(library.chart(patient.key), Eye.RIGHT, first)
    assert a_year_before.measured.when == last and a_year_before.compared_letters is None


def test_the_simulated_patient_gets_an_estimate_whose_heatmap_finds_the_fluid(
    qtbot, window, library, tmp_path
):
    open_patient(qtbot, window, file_series(library, range(1))[0].identity.patient_id)
    page = acuity_page(qtbot, window)
    click(qtbot, window, page.simulate_button)
    visit = page.shown
    assert visit.estimate.low <= visit.compared_letters <= visit.estimate.high < 80
    assert page.estimate.plot.panel.estimated and not page.measured.plot.panel.estimated
    by_column = visit.heatmaps[0].pull_letters.mean(axis=(0, 1))
    assert np.argmin(by_column) in (3, 4)  # of eight: the fovea
    page.sliders["macula"].setValue(3)
    assert "B-scan 4 of 4" in page.maps["macula"].accessibleName()

    chart = window.session.chart
    photograph = next(each for each in chart.photographs if each.eye is Eye.RIGHT)
    window.session.change(lambda: library.examinations.set_left_out(photograph.key, True))
    settle(qtbot, window)
    assert page.shown.estimate.inputs_used == ("macula", "disc")
    write_report(tmp_path / "r.pdf", report_scope(LoadedModels(library), chart))
    [text] = (text for text in pdf_pages(tmp_path / "r.pdf") if "visual acuity" in text)
    assert visit.estimate.summary in text and visit.measured.acuity.written in text and "SIMULATED" in text
    write_report(tmp_path / "r.csv", report_scope(LoadedModels(library), chart))
    rows = csv.DictReader((tmp_path / "r.csv").read_text("utf-8-sig").splitlines())
    measured, estimated = (row for row in rows if row["eye"] == "OD" and "acuity" in row["source"])
    assert (float(measured["measured_letters"]), measured["estimated_letters"]) == (
        visit.compared_letters,
        "",
    )
    assert float(estimated["estimated_letters"]) == round(visit.estimate.letters, 1)


def test_the_page_and_the_report_share_one_model_on_the_chosen_device(qtbot, window, library, monkeypatch):
    devices = devices_opened_by(monkeypatch, acuity_model)
    compute_on_the_cpu(qtbot, window)
    open_patient(qtbot, window, file_series(library, range(1))[0].identity.patient_id)
    page = acuity_page(qtbot, window)
    click(qtbot, window, page.simulate_button)
    choose(qtbot, window, "OS (left eye)")
    assert page.shown.eye is Eye.LEFT and page.shown.estimate
    dialog = choose(qtbot, window, "Report…")
    assert dialog.form.sections["Acuity"].isEnabled()
    assert devices == ["cpu"]


def test_the_training_form_passes_its_choices_for_acuity_alone(qtbot, library):
    qtbot.addWidget(form := TrainingForm())
    form.name.setText("ours")
    form.task.setCurrentText("acuity")
    form.backbone.setCurrentText("resnet-50")
    form.options["inputs"].setCurrentText("Macular OCT + Photograph")
    form.options["frame_fusion"].setCurrentText("3d")
    arguments = plan_run(library, form.choices()).arguments
    assert {"--inputs=macula,image", "--frame-fusion=3d", "--backbone=resnet-50"} <= set(arguments)
    form.task.setCurrentText("photo")
    assert not any("fusion" in each for each in plan_run(library, form.choices()).arguments)


@pytest.mark.skipif(not torch_is_installed(), reason="training is not installed")
def test_real_bscans_train_offline_from_the_button_and_the_model_is_adopted(
    qtbot, window, library, public_data, tmp_path
):
    source = public_data / "macular-hole"
    cases = list(csv.DictReader((source / "cases.csv").read_text().splitlines()))[:12]
    lines = [
        f"{case['patient']},OD,{source / case['image']},{case['acuity_letters']},{n % 2}"
        for n, case in enumerate(cases)
    ]
    (table := tmp_path / "t.csv").write_text("\n".join(["patient,eye,image,letters,fold", *lines]))
    models = open_models(qtbot, window, 2)
    view, form = models.training, models.training.form
    form.name.setText("ours")
    form.task.setCurrentText("acuity")
    form.cohort.use_table(table)
    form.epochs.setValue(1)
    with qtbot.waitSignal(view.process.ended, timeout=240_000):
        click(qtbot, window, view.start)
    assert "ours is ready" in view.status.text()

    open_models(qtbot, window, 1, "ours").evaluation.cohort.use_table(table)
    click(qtbot, window, models.evaluation.start)
    assert "No other model is in use" in models.evaluation.verdict.text()
    click(qtbot, window, models.evaluation.adopt)
    assert models.list.currentItem().text() == "ours\nadopted · clinical · serves"
    assert serving_in(library).model("acuity").card.architecture.backbone == "tiny"
