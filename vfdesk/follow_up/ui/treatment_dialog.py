"""A patient's drops, laser and surgery: the list so far, and one more."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QWidget

from vfdesk.clinic.care import current_drops
from vfdesk.clinic.typed_care import add_treatment, care_visit
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.exams.treatment import USUAL_NAMES, Therapy, TreatmentKind
from vfdesk.follow_up.ui.pressure_dialog import usual_visit_text
from vfdesk.library.records import Chart, Treatment
from vfdesk.plots.translation import translated
from vfdesk.widgets.builders import button, column, label, row
from vfdesk.widgets.saving_dialog import SavingDialog
from vfdesk.widgets.session import Session
from vfdesk.widgets.tables import Rows, RowsView


class TreatmentDialog(SavingDialog):
    """Adds and removes treatments. It stays open after an entry, since a visit often has several."""

    def __init__(self, session: Session, chart: Chart, parent: QWidget) -> None:
        super().__init__(session, parent)
        self._chart = chart
        self.setWindowTitle(self.tr("Treatments"))
        self.resize(560, 500)
        rows = Rows[Treatment](
            {
                self.tr("When"): lambda each: str(each.when),
                self.tr("Eye"): lambda each: each.eye.value,
                self.tr("Kind"): lambda each: translated(each.therapy.kind.label),
                self.tr("What"): lambda each: each.therapy.name,
            }
        )
        self.table = RowsView(self.tr("Treatments so far"), rows, (100, 46, 130))
        self._drops = label(role="muted", wrap=True)
        self.remove_button = button(self.tr("&Remove"), self._remove)
        self.table.selectionModel().selectionChanged.connect(self._offer_removal)
        self.when = QLineEdit(usual_visit_text(chart))
        self._eyes: list[tuple[Eye, ...]] = [(), (Eye.RIGHT,), (Eye.LEFT,), tuple(Eye)]
        self.eyes, self.kind, self.what = QComboBox(), QComboBox(), QComboBox(editable=True)
        self.eyes.addItems(
            [self.tr("Choose…"), *(translated(eye.label) for eye in Eye), self.tr("Both eyes")]
        )
        self.kind.addItems([translated(kind.label) for kind in TreatmentKind])
        self.kind.currentIndexChanged.connect(self._offer_names)
        form = QFormLayout()
        form.addRow(self.tr("&When"), self.when)
        form.addRow(self.tr("&Eye"), self.eyes)
        form.addRow(self.tr("&Kind"), self.kind)
        form.addRow(self.tr("W&hat"), self.what)
        self.save_button.setText(self.tr("&Add"))
        who = label(chart.patient.name_and_details, "strong", wrap=True)
        foot = row(None, button(self.tr("Close"), self.reject), self.save_button)
        above = row(self._drops, self.remove_button)
        above.setStretch(0, 1)
        self.setLayout(column(who, self.table, above, form, self.problem, foot, margin=16))
        self.save_button.setDefault(True)
        session.changed.connect(self._follow_session)
        self._list()
        self._offer_names()
        self.eyes.setFocus()

    def _follow_session(self) -> None:
        if (chart := self._session.chart) and chart.patient.key == self._chart.patient.key:
            self._chart = chart
            self._list()

    def _list(self) -> None:
        self.table.rows.set_items(self._chart.treatments[::-1])
        drops = (
            f"{eye.value}: {', '.join(current_drops(self._chart, eye)) or self.tr('none')}" for eye in Eye
        )
        self._drops.setText(self.tr("Drops now. {0}. {1}.").format(*drops))
        self._offer_removal()

    def _offer_removal(self) -> None:
        self.remove_button.setEnabled(bool(self.table.selected()))

    def _offer_names(self) -> None:
        kind = list(TreatmentKind)[self.kind.currentIndex()]
        in_use = [name for eye in Eye for name in current_drops(self._chart, eye)]
        self.what.clear()
        stopping = kind is TreatmentKind.DROPS_STOPPED
        self.what.addItems(list(dict.fromkeys(in_use if stopping and in_use else USUAL_NAMES[kind])))
        self.what.setCurrentIndex(-1)

    def _change(self) -> Callable[[], object]:
        when = care_visit(self._chart, self.when.text())
        if not (eyes := self._eyes[self.eyes.currentIndex()]):
            raise RefusalError("The treatment needs an eye", "Choose OD, OS or both")
        therapy = Therapy.named(list(TreatmentKind)[self.kind.currentIndex()], self.what.currentText())
        return partial(add_treatment, self._session.library, self._chart, eyes, when, therapy)

    def _saved(self, _result: object) -> None:
        self.problem.clear()
        self.what.setCurrentIndex(-1)
        self.what.clearEditText()
        self.save_button.setEnabled(True)

    def _remove(self) -> None:
        session, chart, chosen = self._session, self._chart, self.table.selected()

        def remove() -> None:
            with session.library.as_one_change():
                for each in chosen:
                    session.library.follow_up.remove_treatment(each.key)

        def undo() -> None:
            for each in chosen:
                add_treatment(session.library, chart, [each.eye], each.when, each.therapy)

        text = self.tr("Treatments removed: {0}.").format(len(chosen))
        session.change(remove, lambda _: session.tell(text, undo))
