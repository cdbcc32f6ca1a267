"""The actions that write the open patient to files."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QDir, QObject
from PySide6.QtWidgets import QFileDialog, QWidget

from vfdesk.clinic.progress import Progress
from vfdesk.exams.reading import Rejected
from vfdesk.library.records import Chart
from vfdesk.reports.measured_export import export_dicom, export_table, file_stem
from vfdesk.reports.patient_report import write_report
from vfdesk.reports.subject import gather
from vfdesk.ui.session import Notice, Session
from vfdesk.ui.widgets import action, open_dialog

_TABLES = ("CSV (*.csv)", "Excel (*.xlsx)")


class Exports(QObject):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._parent = session, parent
        self._folder = QDir.homePath()
        self.pdf_action = action(self, self.tr("Save &PDF report…"), self._ask_pdf, "Ctrl+P")
        self.values_action = action(self, self.tr("Export the report's &values…"), self._ask_values, "Ctrl+E")
        self.table_action = action(self, self.tr("Export &measured fields as a table…"), self._ask_table)
        self.dicom_action = action(self, self.tr("Export measured fields as &DICOM…"), self._ask_dicom)
        self.actions = [self.pdf_action, self.values_action, self.table_action, self.dicom_action]
        session.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        chart = self._session.chart
        for each in (self.pdf_action, self.values_action):
            each.setEnabled(bool(chart and chart.examinations))
        for each in (self.table_action, self.dicom_action):
            each.setEnabled(bool(chart and chart.fields))

    def _ask_pdf(self) -> None:
        self._ask_file(self.tr("Save the report"), "report", ("PDF (*.pdf)",), self._write_report)

    def _ask_values(self) -> None:
        self._ask_file(self.tr("Export the report's values"), "values", _TABLES, self._write_report)

    def _ask_table(self) -> None:
        self._ask_file(self.tr("Export measured fields"), "fields", _TABLES, self._write_table)

    def _ask_dicom(self) -> None:
        dialog = QFileDialog(self._parent, self.tr("Choose a folder for the DICOM files"), self._folder)
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        self._open(dialog, self._write_dicom)

    def _ask_file(
        self, title: str, name: str, filters: tuple[str, ...], write: Callable[[Chart, Path], None]
    ) -> None:
        assert self._session.chart is not None
        dialog = QFileDialog(self._parent, title, self._folder)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setNameFilters(filters)
        dialog.setDefaultSuffix(_suffix(filters[0]))
        dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(_suffix(chosen)))
        dialog.selectFile(f"{file_stem(self._session.chart.patient)}_{name}.{_suffix(filters[0])}")
        self._open(dialog, write)

    def _open(self, dialog: QFileDialog, write: Callable[[Chart, Path], None]) -> None:
        def chosen(name: str) -> None:
            self._folder = str(Path(name).parent)
            if self._session.chart:
                write(self._session.chart, Path(name))

        dialog.fileSelected.connect(chosen)
        open_dialog(dialog)

    def _write_report(self, chart: Chart, path: Path) -> None:
        session = self._session
        shown = (chart, session.when, session.preferred, session.field_style)

        def work(progress: Progress) -> None:
            write_report(path, gather(session.library, session.estimating, *shown, progress))

        session.tasks.run_long(self.tr("Writing the report"), work, lambda _: self._saved(path))

    def _write_table(self, chart: Chart, path: Path) -> None:
        library = self._session.library
        self._session.tasks.run(
            lambda: export_table(library, chart, path), lambda _: self._saved(path), in_order=True
        )

    def _write_dicom(self, chart: Chart, folder: Path) -> None:
        def written(outcomes: list[Path | Rejected]) -> None:
            refused = [outcome.message for outcome in outcomes if isinstance(outcome, Rejected)]
            text = self.tr("{0} of {1} tests saved in {2}.").format(
                len(outcomes) - len(refused), len(outcomes), folder
            )
            if refused:
                self._session.complain(f"{text} {refused[0]}")
            else:
                self._session.tell(text)

        library = self._session.library
        self._session.tasks.run(lambda: export_dicom(library, chart, folder), written, in_order=True)

    def _saved(self, path: Path) -> None:
        self._session.noticed.emit(Notice(self.tr("Saved {0}").format(path), file=path))


def _suffix(name_filter: str) -> str:
    return name_filter.rpartition(".")[2].rstrip(")")
