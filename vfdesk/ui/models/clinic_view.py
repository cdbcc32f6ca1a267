"""How the estimates have done against this clinic's own fields, with the recalibration on offer."""

from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QTextBrowser, QWidget

from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.estimates.clinic.track_record.recalibration import (
    RecalibrationOffer,
    adopt_recalibration,
    undo_recalibrations,
)
from vfdesk.estimates.clinic.track_record.record import TrackRecord, track_record
from vfdesk.ui.models.figures import paragraph, table_html
from vfdesk.widgets.builders import button, column, named, row
from vfdesk.widgets.session import Session


class ClinicView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._asked = False
        self.record: TrackRecord | None = None
        self.text = named(QTextBrowser(), self.tr("Figures of this clinic"))
        self.again = button(self.tr("Work out again"), self._work_out)
        self.undo = button(self.tr("Undo the recalibration"), self._undo)
        self.adopt = button(self.tr("Adopt the recalibration"), self._adopt, primary=True)
        self.setLayout(column(row(self.again, None, self.undo, self.adopt), self.text, margin=6))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not self._asked:
            self._work_out()

    def _say(self, text: str) -> None:
        self.record = None
        self.text.setHtml(paragraph(text))
        self.adopt.hide()
        self.undo.hide()

    def _work_out(self, _: object = None) -> None:
        self._asked = True
        self._say(self.tr("Comparing the estimates with this clinic's fields. You can go on working."))
        self._session.tasks.run_long(
            self.tr("Comparing estimates with fields"),
            partial(track_record, self._session.models.get(LibraryEstimator)),
            self._show,
            failed=self._say,
            cancelled=partial(self._say, self.tr("It was stopped.")),
            owner=self,
            channel="track record",
        )

    def _show(self, record: TrackRecord) -> None:
        self.record = record
        sections = (
            paragraph(text) + (table_html(table) if table else "") for text, table in record.sections()
        )
        self.text.setHtml("".join(sections))
        self.adopt.setVisible(bool(self._on_offer()))
        self.undo.setVisible(bool(record.adopted))

    def _on_offer(self) -> list[RecalibrationOffer]:
        offers, adopted = (self.record.offers, self.record.adopted) if self.record else ([], ())
        return [each for each in offers if not each.objection and each.recalibration not in adopted]

    def _adopt(self) -> None:
        library, offers = self._session.library, self._on_offer()

        def adopt() -> None:
            for offer in offers:
                adopt_recalibration(library, offer)

        self._session.change(adopt, self._work_out)

    def _undo(self) -> None:
        self._session.change(partial(undo_recalibrations, self._session.library), self._work_out)
