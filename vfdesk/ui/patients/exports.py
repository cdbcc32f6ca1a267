"""Writing the open patient to files, or to paper."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from vfdesk.clinic.deidentifying.charts import Disguise, disguise_of
from vfdesk.clinic.deidentifying.privacy import Privacy
from vfdesk.exams.reading import Rejected
from vfdesk.library.records import Chart
from vfdesk.paper.scope import report_scope
from vfdesk.plots.glyphs import missing_font_notes, watching_for_missing
from vfdesk.progress import Progress
from vfdesk.reports.choices import OVERVIEW, ReportChoices
from vfdesk.reports.measured_export import export_dicom, export_table, file_stem
from vfdesk.reports.patient_report import write_report
from vfdesk.ui.reports.deidentify_dialog import DeidentifyDialog, Export
from vfdesk.ui.reports.report_dialog import ReportDialog, usual_paper
from vfdesk.ui.reports.signed_dialog import SignedDialog
from vfdesk.widgets.builders import open_dialog
from vfdesk.widgets.file_dialogs import PDF, TABLES, ask_folder, ask_to_save
from vfdesk.widgets.session import Notice, Session


class Exports(QObject):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._parent = session, parent

    @property
    def _chart(self) -> Chart:
        assert self._session.chart is not None  # the actions are off without one
        return self._session.chart

    def open_report(self, then_print: bool = False) -> None:
        open_dialog(ReportDialog(self._session, self._chart, self._parent, then_print=then_print))

    def open_signed(self) -> None:
        open_dialog(SignedDialog(self._session, self._chart, self._parent))

    def save_pdf(self) -> None:
        write, stem = (
            partial(self._write_report, self._chart, Privacy.IDENTIFIED),
            file_stem(self._chart.patient),
        )
        ask_to_save(self._parent, self.tr("Save the report"), f"{stem}_report.pdf", write, PDF)

    def save_values(self) -> None:
        self._ask(Export.VALUES, self._chart)

    def save_table(self) -> None:
        self._ask(Export.TABLE, self._chart)

    def save_dicom(self) -> None:
        self._ask(Export.DICOM, self._chart)

    def deidentify(self) -> None:
        chart = self._chart

        def coded(disguise: Disguise) -> None:
            def chosen(kind: Export, privacy: Privacy) -> None:
                self._ask(kind, chart, privacy, disguise.code)

            open_dialog(DeidentifyDialog(chart, disguise.code, chosen, self._parent))

        self._session.tasks.run(partial(disguise_of, self._session.library, chart), coded, in_order=True)

    def _ask(self, kind: Export, chart: Chart, privacy: Privacy = Privacy.IDENTIFIED, code: str = "") -> None:
        parent, stem = self._parent, code or file_stem(chart.patient)
        match kind:
            case Export.VALUES:
                write = partial(self._write_report, chart, privacy)
                ask_to_save(
                    parent, self.tr("Export the report's values"), f"{stem}_values.csv", write, TABLES
                )
            case Export.TABLE:
                write = partial(self._write_table, chart, privacy)
                ask_to_save(parent, self.tr("Export measured fields"), f"{stem}_fields.csv", write, TABLES)
            case Export.DICOM:
                write = partial(self._write_dicom, chart, privacy)
                ask_folder(parent, self.tr("Choose a folder for the DICOM files"), write)
            case Export.FOLDER:
                write = partial(self._write_folder, chart, privacy)
                ask_folder(parent, self.tr("Choose where the research folder goes"), write)

    def _write_report(self, chart: Chart, privacy: Privacy, path: Path) -> None:
        session, choices = self._session, ReportChoices((OVERVIEW,), usual_paper())
        shown = (chart, session.when, session.preferred, session.field_style)

        def work(progress: Progress) -> list[str]:
            scope = report_scope(session.models, *shown, progress, privacy)
            with watching_for_missing() as spelt:
                write_report(path, scope, choices)
            return missing_font_notes(spelt)

        session.tasks.run_long(self.tr("Writing the report"), work, partial(self._saved, path))

    def _write_table(self, chart: Chart, privacy: Privacy, path: Path) -> None:
        work = partial(export_table, self._session.library, chart, path, privacy)
        self._session.tasks.run(work, lambda _: self._saved(path), in_order=True)

    def _write_dicom(self, chart: Chart, privacy: Privacy, folder: Path) -> None:
        def written(outcomes: list[Path | Rejected]) -> None:
            refused = [outcome.message for outcome in outcomes if isinstance(outcome, Rejected)]
            text = self.tr("{0} of {1} tests saved in {2}.").format(
                len(outcomes) - len(refused), len(outcomes), folder
            )
            if refused:
                self._session.complain(f"{text} {refused[0]}")
            else:
                self._session.tell(text)

        work = partial(export_dicom, self._session.library, chart, folder, privacy)
        self._session.tasks.run(work, written, in_order=True)

    def _write_folder(self, chart: Chart, privacy: Privacy, parent: Path) -> None:
        def work(progress: Progress) -> tuple[Path, list[str]]:
            from vfdesk.reports.research_folder import export_research_folder

            return export_research_folder(
                self._session.library, chart, parent, privacy.shows_images, progress
            )

        self._session.tasks.run_long(self.tr("Writing the folder"), work, lambda made: self._saved(*made))

    def _saved(self, path: Path, problems: Sequence[str] = ()) -> None:
        text = "\n".join((self.tr("Saved {0}").format(path), *problems))
        self._session.noticed.emit(Notice(text, problem=bool(problems), file=path))
