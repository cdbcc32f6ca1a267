"""The columns and sheets that an import does not use, and its other remarks on whole files."""

from collections.abc import Sequence

from PySide6.QtWidgets import QPlainTextEdit


class LeftOut(QPlainTextEdit):
    """A box of remarks, which is hidden while there are none."""

    def __init__(self) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self.setAccessibleName(self.tr("Left out of the import"))
        self.setFixedHeight(4 * self.fontMetrics().height() + 18)
        self.hide()

    def show_sentences(self, sentences: Sequence[str]) -> None:
        self.setPlainText("\n".join(sentences))
        self.setVisible(bool(sentences))
