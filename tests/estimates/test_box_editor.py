import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from vfdesk.estimates.ui.box_editor import BoxEditor
from vfdesk.imaging.disc_box import DiscBox
from vfdesk.plots.photograph import box_rect, to_image


def test_a_corner_resizes_the_box_and_the_rest_of_the_photograph_pans(qtbot, window):
    editor, edits = BoxEditor(window.session), []
    qtbot.addWidget(editor)
    editor.resize(400, 400)
    editor.show()
    editor.box_edited.connect(edits.append)
    editor.set_image(to_image(np.zeros((100, 100, 3), np.uint8)))
    editor.set_box(DiscBox(0.5, 0.5, 0.2))

    def drag(start, by):
        qtbot.mousePress(editor.viewport(), Qt.LeftButton, pos=start)
        qtbot.mouseMove(editor.viewport(), start + by)
        qtbot.mouseRelease(editor.viewport(), Qt.LeftButton, pos=start + by)

    drag(box_rect(editor.box, editor.image_rect()).bottomRight().toPoint(), QPoint(20, 20))
    [box] = edits
    assert (box.centre_x, box.centre_y) == (0.5, 0.5)
    assert box.side == pytest.approx(0.2 + 40 / editor.image_rect().width(), abs=0.005)

    qtbot.keyClick(editor, "+")
    left = editor.image_rect().left()
    drag(QPoint(40, 60), QPoint(10, 0))
    assert editor.image_rect().left() == pytest.approx(left + 10) and edits == [box] == [editor.box]

    with qtbot.waitSignal(editor.box_edited):
        qtbot.keyClick(editor, "]")
    assert edits[-1].side > box.side
