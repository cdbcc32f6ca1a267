"""Acuity in the Macula tab, the report and the training form, as a clinician uses them."""

import numpy as np

from tests.followed import file_series
from tests.pdfs import pdf_pages
from tests.windows import choose, click, open_patient, open_tab, settle
from vfdesk.clinic.acuity.charts import measured_visit
from vfdesk.clinic.estimating import Estimating
from vfdesk.clinic.training_runs import plan_run
from vfdesk.exams.identity import Eye
from vfdesk.reports.patient_report import write_report
from vfdesk.reports.subject import gather
from vfdesk.ui.acuity.acuity_page import AcuityPage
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
    write_report(tmp_path / "r.pdf", gather(library, Estimating(library), chart))
    [text] = (text for text in pdf_pages(tmp_path / "r.pdf") if "visual acuity" in text)
    assert visit.estimate.summary in text and visit.measured.acuity.written in text and "SIMULATED" in text


def test_the_training_form_passes_its_choices_for_acuity_alone(qtbot, library):
    qtbot.addWidget(form := TrainingForm())
    form.name.setText("ours")
    form.task.setCurrentText("acuity")
    form.backbone.setCurrentText("resnet-50")
    form.acuity.inputs.setCurrentText("Macular OCT + Photograph")
    form.acuity.frame_fusion.setCurrentText("3d")
    arguments = plan_run(library, form.choices()).arguments
    assert {"--inputs=macula,image", "--frame-fusion=3d", "--backbone=resnet-50"} <= set(arguments)
    form.task.setCurrentText("photo")
    assert not any("fusion" in each for each in plan_run(library, form.choices()).arguments)
