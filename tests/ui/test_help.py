import re
import tomllib

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtWidgets import QMenu

from tests.windows import choose, click, settle
from vfdesk.paths import DOCS
from vfdesk.ui.help_window import anchor_of

README = DOCS.parent / "README.md"


@pytest.mark.parametrize(
    ("modifier", "heading"),
    [(Qt.KeyboardModifier.NoModifier, "Getting started"), (Qt.KeyboardModifier.ShiftModifier, "Keys")],
)
def test_f1_opens_the_guide_and_with_shift_its_keys(qtbot, window, modifier, heading):
    with qtbot.waitActive(window):
        window.activateWindow()
    qtbot.keyClick(window, Qt.Key.Key_F1, modifier)
    settle(qtbot, window)
    manual = window.menus.help
    assert manual.contents.currentItem().text() == heading
    assert (manual.page.verticalScrollBar().value() > 0) == (heading == "Keys")


def test_the_manual_opens_with_its_pictures_and_its_links_work(qtbot, window):
    choose(qtbot, window, "Manual")
    manual = window.menus.help
    assert manual.page.document().resource(2, QUrl("../images/import.png")).width() == 720
    for link, heading in [
        ("../evidence/fields.md#forecasts", "Forecasts"),
        ("#screening", "Screening"),
        ("grading.md", "Grading and masking"),
        ("../guide/start.md#keys", "Keys"),
        ("grading.md", "Masked grading"),
    ]:
        manual.page.anchorClicked.emit(QUrl(link))
        settle(qtbot, window)
        assert manual.contents.currentItem().text() == heading
    manual.page.anchorClicked.emit(QUrl("../../README.md"))
    settle(qtbot, window)
    assert "not part of the manual" in manual.problem.text()
    click(qtbot, window, manual.back)
    manual.search.setText("typed RNFL or nothing like it")
    manual.search.returnPressed.emit()
    assert manual.problem.text() == "Not on this page."
    manual.search.setText("drop files")
    manual.search.returnPressed.emit()
    assert manual.page.textCursor().selectedText() == "Drop files"


def test_every_link_leads_somewhere_and_every_page_and_picture_is_linked():
    reached = set()
    for page in [README, *DOCS.rglob("*.md")]:
        for name, anchor in re.findall(r"]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = (page.parent / (name or page.name)).resolve()
            assert target.is_file(), f"{page.name} links to {name}"
            assert page == README or target.is_relative_to(DOCS), f"the window cannot open {name}"
            reached.add(target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in map(anchor_of, headings), f"{page.name} links to {name}#{anchor}"
    assert {*DOCS.rglob("*.md"), *DOCS.rglob("*.png")} <= reached


def test_the_manual_lists_every_shortcut_of_the_menus(window):
    keys = (DOCS / "guide" / "start.md").read_text(encoding="utf-8").partition("## Keys")[2]
    listed = {each for cell in re.findall(r"^\| (.*?) \|", keys, re.MULTILINE) for each in cell.split(", ")}
    items = [item for entry in window.menuBar().actions() for item in QMenu.menuInAction(entry).actions()]
    used = {item.shortcut().toString() for item in items if item not in window.patients.commands.tabs}
    assert used - listed == {""}


def test_a_wheel_carries_the_manual():
    project = tomllib.loads((DOCS.parent / "pyproject.toml").read_text(encoding="utf-8"))
    assert (
        project["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]["docs"] == "vfdesk/_data/docs"
    )
