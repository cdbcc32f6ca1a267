import sqlite3
from contextlib import closing

import openpyxl
import pytest
from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QLineEdit, QMessageBox, QWidget
from sklearn.metrics import confusion_matrix

from tests.pdfs import pdf_pages
from tests.rounds import certification_table, grade_all, honest_grade, rnfl_cohort, start_round
from tests.windows import click, open_workspace, settle, type_passphrase
from vfdesk import RESEARCH_NOTICE
from vfdesk.exams.grading.scales import PAIRED, VORONOI, ScaleKind
from vfdesk.grading.clinic.packages import merge_results
from vfdesk.grading.clinic.scales import scales_in_use
from vfdesk.grading.reports.package_file import write_package
from vfdesk.grading.ui.package_window import PackageWindow, unlock_package
from vfdesk.grading.ui.results_view import ResultGrid

GRADERS = ("=1+1", "<b>Ωμέγα</b>", "Grader 3")


@pytest.fixture
def grading(qtbot, window):
    return open_workspace(qtbot, window, "Grading")


def wait(tasks):
    """Without the pauses of `qtbot.waitUntil`, which add up over a hundred keys."""
    while tasks.running:
        QApplication.processEvents()
        QApplication.instance().thread().usleep(300)


def press(qtbot, view, *keys):
    for key in keys:
        qtbot.keyClick(view.focusWidget(), key)
        wait(view._tasks)


def sit(qtbot, window, grading, seat):
    grading.masked.seats.selectRow(seat)
    click(qtbot, window, grading.masked.grade)
    return grading.sitting


def grade_rest(qtbot, view, grade_of):
    while picture := view.showing.picture:
        press(qtbot, view, "m" if len(set(picture[0])) % 2 else "e", str(grade_of(picture) + 1))


def answer_dialog(qtbot, window, file=None):
    """Names the file, or agrees. Gives what a question said."""
    dialog = QApplication.activeModalWidget()
    if file:
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(file))
        dialog.accept()
    else:
        text = dialog.text()
        next(b for b in dialog.buttons() if dialog.buttonRole(b) == QMessageBox.AcceptRole).click()
    settle(qtbot, window)
    return None if file else text


def all_words(view):
    words = [view.window().windowTitle()]
    for widget in view.findChildren(QWidget):
        words += [
            widget.toolTip(),
            widget.statusTip(),
            widget.accessibleName(),
            widget.accessibleDescription(),
        ]
        words += [widget.text()] if isinstance(widget, QLabel | QAbstractButton | QLineEdit) else []
    return words


def set_up(qtbot, window, grading, cohort):
    grading.new_round.trigger()
    settle(qtbot, window)
    dialog = QApplication.activeModalWidget()
    dialog.eyes.cohort.use_table(cohort)
    dialog.eyes.models.item([b.card.name for b in dialog.eyes.bundles].index("rnfl")).setCheckState(
        Qt.Checked
    )
    settle(qtbot, window)
    return dialog


def test_a_whole_round_with_three_graders(qtbot, window, grading, library, tmp_path):
    dialog = set_up(qtbot, window, grading, rnfl_cohort(tmp_path / "cohort.csv"))
    click(qtbot, window, dialog.check)
    assert "needs a name" in dialog.summary.text() and not dialog.start.isEnabled()
    dialog.name.setText("Spring")
    dialog.graders.setPlainText("\n".join(GRADERS))
    dialog.senior.setText(GRADERS[0])
    click(qtbot, window, dialog.check)
    assert dialog.summary.text() == (
        "8 cases of 8 patients: 18 items for each grader, 2 of them repeats. Estimates with a test's noise."
    )
    click(qtbot, window, dialog.start)

    # The first grader slips and undoes it, flags, comments, stops, and resumes.
    view = sit(qtbot, window, grading, 0)
    press(qtbot, view, "5", "u", "f", "c", *"=1+1 <b>", Qt.Key_Return)
    press(qtbot, view, str(honest_grade(view.showing.picture) + 1), Qt.Key_Escape)
    view = sit(qtbot, window, grading, 0)
    assert view.place.text() == "Item 2"
    grade_rest(qtbot, view, honest_grade)
    press(qtbot, view, Qt.Key_Escape)

    # The second calls every field clear.
    view = sit(qtbot, window, grading, 1)
    assert view.showing.done == view.showing.flagged == 0
    grade_rest(qtbot, view, lambda _: 0)
    press(qtbot, view, Qt.Key_Escape)

    # The third works on another machine, and never says severe.
    grading.masked.seats.selectRow(2)
    click(qtbot, window, grading.masked.export)
    answer_dialog(qtbot, window, tmp_path / "away.vfround")
    type_passphrase(qtbot, window, words := "lantern optic harbour nine", words)
    QTimer.singleShot(0, lambda: type_passphrase(qtbot, window, words))
    away = PackageWindow(tmp_path / "away.vfround", unlock_package(tmp_path / "away.vfround"))
    qtbot.addWidget(away)
    grade_rest(qtbot, away.view, lambda picture: min(honest_grade(picture), 3))
    for outcome in ("are now in Spring", "merged already"):
        grading.masked._ask_results()
        answer_dialog(qtbot, window, tmp_path / "away.vfgrades")
        type_passphrase(qtbot, window, words)
        assert outcome in window.notices.notice.text

    click(qtbot, window, grading.masked.adjudicate)
    answer_dialog(qtbot, window)
    view = sit(qtbot, window, grading, 3)
    assert {honest_grade(picture) for picture in view._sitting.assignment.pictures.values()} == {4}
    grade_rest(qtbot, view, honest_grade)
    press(qtbot, view, Qt.Key_Escape)
    click(qtbot, window, grading.masked.unmask)
    assert "dispute" not in answer_dialog(qtbot, window)

    items = sorted(library.rounds.record(grading.rounds[0].key).items, key=lambda item: item.case.number)
    honest = [
        [honest_grade(i.picture) for i in items if i.sources == (s,) and not i.is_repeat] for s in (0, 1)
    ]
    expected = confusion_matrix(*honest, labels=range(5))
    [matrix] = [
        g for g in grading.results.findChildren(ResultGrid) if g.table.title.startswith("Measured ag")
    ]
    assert [[int(matrix.item(i, j + 1).text()) for j in range(5)] for i in range(5)] == expected.tolist()
    cell = matrix.visualItemRect(matrix.item(4, int(expected[4].argmax()) + 1))
    qtbot.mouseClick(matrix.viewport(), Qt.LeftButton, pos=cell.center())
    cases = QApplication.activeModalWidget()
    assert len(cases.cases.rows.items) == expected[4].max()
    assert {case.patient_id for case in cases.cases.rows.items} <= {"Secret-7", "Secret-8"}
    assert [plot.panel.estimated for plot, _ in cases.canvas.plot.parts] == [False, True]
    cases.accept()

    for button, name in ((grading.results.workbook, "r.xlsx"), (grading.results.pdf, "r.pdf")):
        click(qtbot, window, button)
        answer_dialog(qtbot, window, tmp_path / name)
    workbook = openpyxl.load_workbook(tmp_path / "r.xlsx")
    assert not any(cell.data_type == "f" for sheet in workbook for row in sheet for cell in row)
    assert ("yes", "=1+1 <b>") in [row[-2:] for row in workbook["Answers"].values]
    overall = next(row for row in workbook["Models"].values if row[0] == "Overall")
    assert overall[1:3] == (8, expected.trace() / 8)
    text = " ".join(pdf_pages(tmp_path / "r.pdf"))
    assert all(words in text for words in (*GRADERS, "=1+1 <b>", f"Overall 8 {overall[2]:.2f}", "Fleiss"))
    assert text.count(RESEARCH_NOTICE) == 1 and "Secret" not in text
    assert window.size().toTuple() == (1366, 730)


def test_a_grader_is_replaced_a_senior_sees_the_answers_and_the_report_is_signed(
    qtbot, window, grading, library, tmp_path
):
    dialog = set_up(qtbot, window, grading, rnfl_cohort(tmp_path / "cohort.csv"))
    dialog.name.setText("Spring")
    dialog.graders.setPlainText("One\nTwo")
    dialog.senior.setText("Senior")
    dialog.repeats.setValue(0)
    dialog.sample.setValue(3)
    dialog.by_stage.setChecked(True)
    dialog.certification.use_table(certification_table(tmp_path / "set.csv"))
    click(qtbot, window, dialog.check)
    assert "1 mild, 1 moderate, 1 severe" in dialog.prepared.design.provenance.facts["Cohort"]
    click(qtbot, window, dialog.start)
    one, two = grading.rounds[0].seats
    grade_all(library, one)
    grade_all(library, two, lambda _: 0)
    grading.refresh.trigger()
    settle(qtbot, window)
    assert "Did not pass certification, with 1 of 5" in grading.masked.seats.rows.index(1, 3).data()
    grading.masked.seats.selectRow(1)
    click(qtbot, window, grading.masked.replace)
    replacing = QApplication.activeModalWidget()
    replacing.successor.setText("Three")
    click(qtbot, window, replacing.save_button)
    assert "needs a reason" in replacing.problem.text()
    replacing.reason.setText("Not certified")
    click(qtbot, window, replacing.save_button)

    view = sit(qtbot, window, grading, 2)
    while picture := view.showing.picture:
        is_reference = len(set(picture[0])) == 1
        press(
            qtbot,
            view,
            *([str(honest_grade(picture) + 1)] if is_reference else ["c", *"lid", Qt.Key_Return, "0"]),
        )
    assert view.opinions.isHidden()
    press(qtbot, view, Qt.Key_Escape)
    click(qtbot, window, grading.masked.adjudicate)
    answer_dialog(qtbot, window)
    view = sit(qtbot, window, grading, 3)
    said = VORONOI.names[honest_grade(view.showing.picture)]
    assert view.opinions.toPlainText() == f"A grader: Ungradable · lid\nA grader: {said}"
    press(qtbot, view, "1", Qt.Key_Escape)
    click(qtbot, window, grading.masked.unmask)
    assert "in dispute, without a final grade: 5" in answer_dialog(qtbot, window)

    click(qtbot, window, grading.results.sign)
    signing = QApplication.activeModalWidget()
    signing.signer.setText("Dr Signer")
    click(qtbot, window, signing.sign)
    answer_dialog(qtbot, window, tmp_path / "signed.pdf")
    text = " ".join(pdf_pages(tmp_path / "signed.pdf"))
    assert "Signed by Dr Signer" in text and "Two by Three" in text
    click(qtbot, window, grading.results.sign)
    click(qtbot, window, QApplication.activeModalWidget().copy)
    answer_dialog(qtbot, window, tmp_path / "copy.pdf")
    assert (tmp_path / "copy.pdf").read_bytes() == (tmp_path / "signed.pdf").read_bytes()


@pytest.mark.parametrize("accepts", [False, True])
def test_lone_grades_are_final_only_where_that_is_ticked(qtbot, window, grading, library, accepts):
    grade_all(library, start_round(library).seats[0])
    grading.refresh.trigger()
    settle(qtbot, window)
    click(qtbot, window, grading.masked.unmask)
    if accepts:
        QApplication.activeModalWidget().checkBox().click()
    assert "only one grader graded, without a final grade: 12" in answer_dialog(qtbot, window)
    assert grading.results.results.models[""][0].agreement.count == 6 * accepts


def test_only_the_picture_and_the_count_change_from_item_to_item(qtbot, window, grading, library):
    start_round(library, patients=3)
    grading.refresh.trigger()
    settle(qtbot, window)
    view, seen = sit(qtbot, window, grading, 0), set()
    while view.showing.picture:
        counts = (view.place.text(), view.count.text())
        [(plot, _)] = view.canvas.plot.parts
        seen.add(
            (*(words for words in all_words(view) if words not in counts), plot.panel, plot.eye, plot.tips)
        )
        done = view.showing.done
        press(qtbot, view, "1")
        with closing(sqlite3.connect(library.file)) as disk:
            assert disk.execute("SELECT count(*) FROM grading_answers").fetchone() == (done + 1,)
    assert len(seen) == 1 and view.showing.done == 8


def test_no_key_grades_an_item_that_was_not_seen_and_no_failure_advances(qtbot, window, grading, library):
    held = start_round(library)
    grading.refresh.trigger()
    settle(qtbot, window)
    view = sit(qtbot, window, grading, 0)
    qtbot.keyClicks(view, "m32")  # all before the next item can show
    wait(view._tasks)
    QApplication.sendEvent(view, QKeyEvent(QEvent.KeyPress, Qt.Key_2, Qt.NoModifier, "2", True))
    wait(view._tasks)
    [answer] = library.grading.assignment(held.seats[0].key).answers.values()
    assert (answer.guess, answer.grade) == ("measured", 2)
    library.rounds.unmask(held.key)
    press(qtbot, view, "1")
    assert view.place.text() == "Item 2" and view.problem.text().startswith(
        "Not saved. Spring has been unmasked"
    )


def test_a_paired_package_keeps_a_comment_that_is_still_being_typed(qtbot, library, tmp_path):
    held = start_round(library, scale=PAIRED)
    write_package(library, held.seats[0], tmp_path / "p.vfround")
    away = PackageWindow(tmp_path / "p.vfround", unlock_package(tmp_path / "p.vfround"))
    qtbot.addWidget(away)
    away.show()
    assert [plot.panel.title for plot, _ in away.view.canvas.plot.parts] == ["Field A", "Field B"]
    press(qtbot, away.view, "b", "c", *"rim 1")
    away.close()
    merge_results(library, tmp_path / "p.vfgrades", unfinished=True)
    [answer] = library.grading.assignment(held.seats[0].key).answers.values()
    assert (answer.grade, answer.guess, answer.comment) == (None, "estimated", "rim 1")


def test_edited_definitions_are_labelled_the_centres(qtbot, window, grading, library):
    grading.new_round.trigger()
    settle(qtbot, window)
    click(qtbot, window, QApplication.activeModalWidget().edit_scale)
    editor = QApplication.activeModalWidget()
    editor.grades.item(1, 1).setText("Ours")
    click(qtbot, window, editor.save_button)
    scale = scales_in_use(library)[ScaleKind.VORONOI]
    assert (scale.grades[1].definition, scale.origin) == ("Ours", "this centre's definitions")
    assert scale.grades[2].sketches == ("arcuate",)
