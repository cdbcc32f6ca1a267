"""A made-up language, which puts ⟦brackets⟧ round every string, goes the way that a real one would."""

import runpy
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PySide6.QtWidgets import QMenu

from tests.charts import file_exam, flat_test
from tests.pdfs import pdf_pages
from tests.windows import choose, open_patient, open_tab, settle
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Identity
from vfdesk.phrases import joined, phrase
from vfdesk.plots.translation import Verbatim, translated
from vfdesk.ui.language import load_language, own_translations_folder

DROPS_ITS_VALUE = "Measured {0} dB"


@pytest.fixture
def bracketed(qapp, private_home):
    """Gives the contexts of the catalogue."""
    script = runpy.run_path(str(Path(__file__).parents[2] / "packaging" / "extract_strings.py"))
    script["extract"](catalogue := own_translations_folder() / "vfdesk_de.ts")
    tree = ElementTree.parse(catalogue)
    for message in tree.iter("message"):
        source, translation = message.findtext("source"), message.find("translation")
        translation.text = "Gemessen" if source == DROPS_ITS_VALUE else f"⟦{source}⟧"
        translation.attrib.clear()
    tree.write(catalogue, encoding="utf-8")
    subprocess.run([script["qt_tool"]("lrelease"), "-silent", str(catalogue)], check=True)
    load_language("de_AT")
    yield [context.findtext("name") for context in tree.iter("context")]
    load_language("en")


def test_widgets_plots_reports_and_refusals_are_all_translated(bracketed, qtbot, window, library, tmp_path):
    from vfdesk.paper.scope import report_scope
    from vfdesk.reports.choices import ReportChoices
    from vfdesk.reports.patient_report import write_report

    assert all(name.lstrip("_")[:1].isupper() for name in bracketed)  # else Qt would look in another context
    items = [item for entry in window.menuBar().actions() for item in QMenu.menuInAction(entry).actions()]
    assert [item.text() for item in items if item.text() and not item.text().startswith("⟦")] == []
    file_exam(library, library.patients.add(Identity("A17", "Forecast")), flat_test())
    open_patient(qtbot, window, "A17")
    assert open_tab(qtbot, window, "⟦Fields⟧").styles.currentText() == "⟦Shaded⟧"
    dialog = choose(qtbot, window, "⟦Type a field…⟧")
    assert dialog.save_button.text() == "⟦Save⟧"  # a string of a base class
    dialog.visit.setText("some day")
    dialog.save_button.click()
    assert dialog.problem.text().count("⟦") >= 2 and "some day" in dialog.problem.text()
    dialog.reject()
    assert choose(qtbot, window, "⟦Settings…⟧").language.findData("de") >= 0

    def refuse():
        raise RefusalError("The library holds no file for this photograph", "Import it again")

    window.session.tasks.run(refuse)
    settle(qtbot, window)
    assert window.notices.notice.text == "⟦The library holds no file for this photograph⟧. ⟦Import it again⟧."
    inside = phrase("{} of {} points within the interval", 57, 59)
    assert translated(inside) == "⟦57 of 59 points within the interval⟧"
    assert translated("Forecast" + joined(" · ", ["", inside])) == f"⟦Forecast⟧ · {translated(inside)}"
    assert translated(phrase("Measured {:.0f} dB", 25.2)) == "Measured 25 dB"
    assert translated(phrase("Rate {}", Verbatim("{0} Forecast"))) == "⟦Rate {0} Forecast⟧"
    assert (translated("Forecast"), translated(Verbatim("Forecast"))) == ("⟦Forecast⟧", "Forecast")

    session = window.session
    subject = report_scope(session.models, session.chart, session.when, frozenset(), session.field_style)
    catalogue = own_translations_folder() / "vfdesk_de.ts"
    catalogue.unlink()  # the compiled file is enough
    load_language("de")
    write_report(tmp_path / "r.pdf", subject, ReportChoices(comment="Forecast"))
    text = "".join(pdf_pages(tmp_path / "r.pdf"))
    assert "⟦Values, dB⟧" in text and "⟦Comment⟧ Forecast " in text and text.startswith("Forecast ID A17")
