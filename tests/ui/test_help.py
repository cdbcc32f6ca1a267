import re
import tomllib

from PySide6.QtCore import QUrl
from PySide6.QtWidgets import QMenu

from tests.windows import choose, click, settle
from vfdesk.paths import DOCS
from vfdesk.ui.help_window import anchor_of


def test_the_manual_opens_with_its_pictures_and_its_links_work(qtbot, window):
    choose(qtbot, window, "Keys")
    manual = window.menus.help
    assert manual.contents.currentItem().text() == "Keys" and manual.page.verticalScrollBar().value() > 0
    assert manual.page.document().resource(2, QUrl("images/fields.png")).width() == 720
    manual.page.anchorClicked.emit(QUrl("forecast.md#worklist"))
    settle(qtbot, window)
    assert manual.contents.currentItem().text() == "Worklist"
    manual.page.anchorClicked.emit(QUrl("../pyproject.toml"))
    settle(qtbot, window)
    assert "not part of the manual" in manual.problem.text()
    click(qtbot, window, manual.back)
    manual.search.setText("typed RNFL or nothing like it")
    manual.search.returnPressed.emit()
    assert manual.problem.text() == "Not on this page."
    manual.search.setText("drop files")
    manual.search.returnPressed.emit()
    assert manual.page.textCursor().selectedText() == "Drop files"


def test_every_link_between_pages_leads_somewhere():
    for page in DOCS.glob("*.md"):
        for name, anchor in re.findall(r"]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = DOCS / (name or page.name)
            assert target.exists(), f"{page.name} links to {name}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in map(anchor_of, headings), f"{page.name} links to {name}#{anchor}"


def test_the_manual_lists_every_shortcut_of_the_menus(window):
    keys = (DOCS / "manual.md").read_text(encoding="utf-8").partition("## Keys")[2]
    listed = {each for cell in re.findall(r"^\| (.*?) \|", keys, re.MULTILINE) for each in cell.split(", ")}
    items = [item for entry in window.menuBar().actions() for item in QMenu.menuInAction(entry).actions()]
    used = {item.shortcut().toString() for item in items if item not in window.patients.commands.tabs}
    assert used - listed == {""}


def test_a_wheel_carries_the_manual():
    project = tomllib.loads((DOCS.parent / "pyproject.toml").read_text(encoding="utf-8"))
    assert (
        project["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]["docs"] == "vfdesk/_data/docs"
    )
