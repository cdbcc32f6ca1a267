"""Shows a printout, and files its values once a person has compared them with the page."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QWidget

from vfdesk.clinic.printouts import file_confirmed, identity_doubt, load_printout
from vfdesk.clinic.typed import typed_visit
from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.identity import Eye, Identity, VisitTime, one_eye
from vfdesk.exams.printout import PrintedLayer, Printout, PrintoutOrigin, Proposal, Thicknesses
from vfdesk.exams.reading import Reading
from vfdesk.importing.ui.page_view import PageView
from vfdesk.importing.ui.printed_forms import FieldForm, ThicknessForm, ValuesForm
from vfdesk.library.records import Chart, StoredPrintout
from vfdesk.perimetry.grids import GRID_24_2, Scale
from vfdesk.plots.translation import translated
from vfdesk.widgets.builders import button, column, container, label, row, tab_through
from vfdesk.widgets.file_dialogs import may_discard
from vfdesk.widgets.saving_dialog import SavingDialog
from vfdesk.widgets.session import Session

_ANY_PAGE = 0  # of values that are typed from nothing


class PrintoutDialog(SavingDialog):
    def __init__(self, session: Session, chart: Chart, stored: StoredPrintout, parent: QWidget) -> None:
        super().__init__(session, parent)
        self._chart, self._stored = chart, stored
        self._forms: dict[
            int, ValuesForm
        ] = {}  # by place in `what`, so that turning to another loses nothing
        self._edited: set[int] = set()
        self.form: ValuesForm | None = None
        self._notes: tuple[str, ...] = ()
        self._usual_date = str(stored.when)
        self.setWindowTitle(translated(stored.facts.label))
        self.resize(QSize(1330, 900).boundedTo(self.screen().availableSize() - QSize(30, 60)))
        self.pages, self.what = PageView(session), QComboBox()
        self.notes, self.doubts = label(role="muted", wrap=True), label(role="warning", wrap=True)
        self.compared = QCheckBox()
        self.save_button.setText(self.tr("File the values"))
        self.save_button.setShortcut(QKeySequence("Ctrl+S"))
        top, self._body = QFormLayout(), column()
        top.addRow(self.tr("V&alues"), self.what)
        self._taking = container(column(top, self._body, self.doubts, self.compared))
        who = (
            label(chart.patient.title, "heading", wrap=True),
            label(chart.patient.details, "muted", wrap=True),
        )
        self._close_button = button(self.tr("Close"), self.reject)
        side = column(*who, self.notes, self._taking, None, self.problem, spacing=4)
        side.setStretchFactor(self._taking, 100)
        side.addLayout(row(None, self._close_button, self.save_button))
        self._side = container(side)
        self.setLayout(row(self.pages, self._side, spacing=14, margin=12))
        self._taking.hide()
        self._choose()
        self.what.currentIndexChanged.connect(self._choose)
        work = partial(load_printout, session.library, stored)
        session.tasks.run(work, self._loaded, failed=self.pages.say, owner=self)

    def _loaded(self, printout: Printout) -> None:
        self._notes = printout.notes
        if len({each.reading.when for each in printout.proposals}) > 1:  # the PDF's date is only one page's
            self._usual_date = ""
        self.pages.show_printout(printout)
        self.notes.setText(" ".join(map(translated, printout.notes[:3])))
        if self._stored.facts.origin is PrintoutOrigin.VFDESK:
            return
        for proposal in printout.proposals:
            self.what.addItem(self.tr("Proposed: {0}").format(translated(proposal.label)), proposal)
        if not printout.proposals:
            self.what.addItem(self.tr("Only view the pages"))
        blanks: dict[str, FieldTest | Thicknesses] = {
            self.tr("Type a Humphrey field"): FieldTest(
                GRID_24_2, Scale.HUMPHREY, None, perimeter="Humphrey"
            ),
            self.tr("Type RNFL values"): Thicknesses(PrintedLayer.RNFL, "", {}),
            self.tr("Type GCIPL values"): Thicknesses(PrintedLayer.GCIPL, "", {}),
        }
        for text, values in blanks.items():
            self.what.addItem(text, Proposal(_ANY_PAGE, Reading(values, Identity(), None, None)))
        self._taking.show()
        self.what.setFocus()

    def _choose(self) -> None:
        proposal: Proposal | None = self.what.currentData()
        if self.form:
            self.form.hide()
        self.form = (
            (self._forms.get(self.what.currentIndex()) or self._new_form(proposal)) if proposal else None
        )
        self._side.setFixedWidth(760 if isinstance(self.form, FieldForm) else 400)
        for each in (self.compared, self.save_button):
            each.setVisible(self.form is not None)
        if proposal and self.form:
            self.form.show()
            self.pages.turn_to(proposal.page or self.pages.number)
            self.notes.setText(" ".join(map(translated, (*proposal.notes, *self._notes[:3]))))
            last = self.compared, self._close_button, self.save_button
            tab_through(self.what, *self.form.findChildren(QWidget), *last)
        self._check()

    def _new_form(self, proposal: Proposal) -> ValuesForm:
        reading, place = proposal.reading, self.what.currentIndex()
        values, eye = reading.content, reading.eye or one_eye(self._stored.eye)
        date = str(reading.when or self._usual_date)
        form = self._forms[place] = (
            FieldForm(self._session, values, proposal.printed_shares, eye, date)
            if isinstance(values, FieldTest)
            else ThicknessForm(values, eye, date)
        )
        form.edited.connect(partial(self._edited.add, place))
        form.edited.connect(self._check)
        self._body.addWidget(form)
        return form

    def _check(self) -> None:
        """Any change takes the confirmation back, since it was given to other values."""
        self.problem.clear()
        self.compared.setChecked(False)
        try:
            doubts = self.form.doubts() if self.form else []
        except RefusalError as refusal:
            doubts = [str(refusal)]
        if self.form and (whose := identity_doubt(self._chart, self.what.currentData().reading.identity)):
            doubts.insert(0, whose)
        self.doubts.setText("\n".join(map(translated, doubts)))
        self.compared.setText(
            self.tr("The page says so all the same: I have &compared it")
            if doubts
            else self.tr("I have &compared these values with the page")
        )

    def _change(self) -> Callable[[], tuple[Eye, VisitTime]]:
        assert self.form
        eye, when = self.form.eye.value(), typed_visit(self.form.visit.text())
        if eye is None or when is None:
            raise RefusalError(self.tr("The values need their date and eye"), self.tr("Give both at the top"))
        values, page = self.form.measured(), self.what.currentData().page or self.pages.number
        if not self.compared.isChecked():
            raise RefusalError(
                self.tr("The values are not confirmed"),
                self.tr("Compare them with the page, and tick the box"),
            )
        self._taking.setEnabled(False)
        filing = partial(
            file_confirmed, self._session.library, self._chart, self._stored, page, (eye, when), values
        )
        return lambda: (eye, filing())

    def _failed(self, message: str) -> None:
        self._taking.setEnabled(True)
        super()._failed(message)

    def _saved(self, filed: tuple[Eye, VisitTime]) -> None:
        """Stays open, since a page may hold more: the other eye, or another layer."""
        place, proposal = self.what.currentIndex(), self.what.currentData()
        self._session.select_when_loaded(*filed)
        self._edited.discard(place)
        self._taking.setEnabled(True)
        self.save_button.setEnabled(True)
        if proposal.page == _ANY_PAGE:
            self._forms.pop(place).deleteLater()
        else:
            self.what.setItemText(place, self.tr("Filed: {0}").format(translated(proposal.label)))
            if self.what.itemData(place + 1).page != _ANY_PAGE:
                self.what.setCurrentIndex(place + 1)
        self._choose()
        self.what.setFocus()
        self.notes.setText(
            self.tr("Filed under {0}, {1}.").format(filed[0].value, filed[1]) + f" {self.notes.text()}"
        )

    def _may_discard(self) -> bool:
        return not self._edited or may_discard(self, self.tr("Discard what you entered?"))
