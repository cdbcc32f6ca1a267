"""Writing, printing, signing and correcting a report in the window."""

from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices, QPageRanges
from PySide6.QtPrintSupport import QPrinter
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit, QMessageBox

from tests.followed import file_series
from tests.pdfs import pdf_facts, pdf_pages
from tests.privacy.marked import traces
from tests.windows import choose, click, open_patient, settle
from vfdesk.clinic.letterhead import Letterhead, store_letterhead
from vfdesk.exams.identity import Eye
from vfdesk.paper.sizes import Paper
from vfdesk.ui.reports.deidentify_dialog import Export

ADA = ("Müller", "ID A17", "2015-06-01", "1960-03-14")


@pytest.fixture(autouse=True)
def ada(qtbot, window, library, tmp_path, monkeypatch):
    monkeypatch.setenv("CUPS_SERVER", str(tmp_path / "no-printers"))
    file_series(library, [3])
    open_patient(qtbot, window, "A17")


def press(qtbot, window, button):
    """Gives the dialog that is then on top."""
    click(qtbot, window, button)
    return QApplication.activeModalWidget()


def answer(qtbot, window, file_dialog, path):
    file_dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    file_dialog.accept()
    settle(qtbot, window)
    return path


def test_a_report_is_previewed_signed_reopened_and_corrected(qtbot, window, tmp_path, monkeypatch):
    dialog = choose(qtbot, window, "Report…")
    form, preview = dialog.form, dialog.preview
    assert [name for name, box in form.sections.items() if box.isEnabled()] == ["Overview", "Analysis"]
    assert len(preview.document.pages) == 1
    qtbot.waitUntil(lambda: 0 in preview.pictures, timeout=60_000)
    before = preview.pictures[0]
    form.everything.click()
    form.sections["Overview"].click()
    form.grades[Eye.RIGHT].setCurrentText("Mild")
    form.comment.setPlainText("<b>=1+1")
    form.paper.buttons[Paper.LETTER].click()
    qtbot.waitUntil(lambda: preview.pictures[0] != before, timeout=60_000)
    assert preview.accessibleDescription().startswith("Summary; OD")
    letterhead = press(qtbot, window, form.edit_letterhead)
    letterhead.text.setPlainText("Eye Clinic")
    store_letterhead(window.session.library, Letterhead("Theirs"))
    click(qtbot, window, letterhead.save_button)
    assert "theirs: Theirs" in letterhead.problem.text()
    click(qtbot, window, letterhead.save_button)
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.Cancel)
    qtbot.keyClick(dialog, Qt.Key_Escape)
    click(qtbot, window, dialog.sign_button)
    assert "signer's name" in dialog.message.text()
    qtbot.keyClicks(dialog.signer, "Signer One")
    click(qtbot, window, dialog.sign_button)
    assert not (form.isEnabled() or dialog.sign_button.isEnabled())
    saved = answer(qtbot, window, press(qtbot, window, dialog.save_button), tmp_path / "signed.pdf")
    assert all(
        part in pdf_pages(saved)[0] for part in ("Eye Clinic", ": Mild", "<b>=1+1", "Signed by Signer One")
    )
    assert "(letter)" in pdf_facts(saved, "pdfinfo")
    qtbot.keyClick(dialog, Qt.Key_Escape)

    listing, opened = choose(qtbot, window, "Signed reports…"), []
    monkeypatch.setattr(
        QDesktopServices, "openUrl", lambda url: opened.append(Path(url.toLocalFile())) or True
    )
    correction = press(qtbot, window, listing.correct_button)
    assert correction.form.comment.toPlainText() == "<b>=1+1" and not correction.save_button.isEnabled()
    correction.reason.setText("Wrong grade")
    correction.signer.setText("Signer Two")
    click(qtbot, window, correction.sign_button)
    correction.reject()
    settle(qtbot, window)
    click(qtbot, window, listing.open_button)
    listing.table.selectRow(1)
    click(qtbot, window, listing.open_button)
    assert "replaces report 1, version 1" in pdf_pages(opened[0])[0]
    assert opened[1].read_bytes() == saved.read_bytes() and not listing.correct_button.isEnabled()


def test_ctrl_p_prints_the_pages_and_copies_asked_for(qtbot, window, library, tmp_path):
    file_series(library, [4], window.session.chart.patient, Eye.LEFT)
    window.session.reload()
    settle(qtbot, window)
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    qtbot.keyClick(window, Qt.Key_P, Qt.ControlModifier)
    settle(qtbot, window)
    asking = QApplication.activeModalWidget()
    printer = asking.printer()
    printer.setOutputFileName(str(tmp_path / "printed.pdf"))
    printer.setPrintRange(QPrinter.PageRange)
    printer.setPageRanges(QPageRanges.fromString("1"))
    printer.setCopyCount(2)
    QDialog.accept(asking)  # its own would read the form's defaults back into the printer
    settle(qtbot, window)
    pages = pdf_pages(tmp_path / "printed.pdf")
    assert len(pages) == 2 and all("OS (left eye)" in page and "Page 1 of 1" in page for page in pages)
    assert "printed" in library.audit.entries()[0].detail


def test_deidentified_exports_are_named_by_the_code_and_hold_no_comment(qtbot, window, tmp_path):
    (out := tmp_path / "out").mkdir()
    dialog = choose(qtbot, window, "Report…")
    dialog.form.comment.setPlainText("Mrs Müller")
    dialog.form.deidentify.click()
    assert not dialog.save_button.isEnabled()  # until the pages without the name are there
    settle(qtbot, window)
    assert not dialog.sign_button.isEnabled()
    asking = press(qtbot, window, dialog.save_button)
    answer(qtbot, window, asking, out / Path(asking.selectedFiles()[0]).name)
    dialog.done(0)
    for kind, path in ((Export.TABLE, out / "t.xlsx"), (Export.FOLDER, out)):
        chooser = choose(qtbot, window, "Export de-identified…")
        chooser.kinds[kind].click()
        answer(qtbot, window, press(qtbot, window, chooser.export_button), path)
    assert sorted(path.name[:3] + path.suffix for path in out.iterdir()) == ["VF-", "VF-.pdf", "t.x.xlsx"]
    code = next(path.name for path in out.iterdir() if path.is_dir())
    assert traces(out, markers=ADA) == set()
    assert len({name for name, _ in traces(out, markers=[code])}) >= 4
