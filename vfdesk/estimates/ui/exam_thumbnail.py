"""A small picture of any examination, by which it can be recognised."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage

from vfdesk.clinic.oct.visits import OctExam
from vfdesk.clinic.visits import EyeVisit
from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.estimates.reports.eye_panels import measured_plot
from vfdesk.exams.identity import one_eye
from vfdesk.library.kinds.table import exam_label
from vfdesk.library.records import (
    Filed,
    StoredAcuity,
    StoredField,
    StoredGcipl,
    StoredPhotograph,
    StoredPrintout,
    StoredScreening,
)
from vfdesk.paper.oct_panels import oct_summary
from vfdesk.phrases import joined, phrase
from vfdesk.plots.panel import Message, Panel
from vfdesk.plots.photograph import PhotographPlot, to_image
from vfdesk.plots.screening_points import stored_answers_plot
from vfdesk.widgets.plot_view import PlotView

_SIDE_PX = 400


class ExamThumbnail(PlotView):
    _loaded: tuple[int, QImage] | None = None  # with its examination's key

    def show_exam(self, exam: Filed) -> None:
        self._session.tasks.cancel(self)
        panel = Panel(exam_label(exam), one_eye(exam.eye), str(exam.when))
        if isinstance(exam, StoredField):
            self.set_plot(measured_plot(EyeVisit(exam.eye, exam.when, None, exam), self._session.field_style))
        elif isinstance(exam, StoredAcuity):
            self.set_plot(Message(panel, exam.acuity.equivalents))
        elif isinstance(exam, StoredGcipl):
            parts = (phrase("{} {:g} µm", name, um) for name, um in exam.gcipl.values_um.items())
            self.set_plot(Message(panel, joined("\n", parts)))
        elif isinstance(exam, StoredScreening):
            self.set_plot(stored_answers_plot(exam.test, exam.eye, exam.when, exam.left_out))
        elif isinstance(exam, OctExam):
            self.set_plot(oct_summary(exam))
        else:
            self._show_picture(exam, panel)

    def _show_picture(self, exam: StoredPhotograph | StoredPrintout, panel: Panel) -> None:
        def load() -> QImage:
            if isinstance(exam, StoredPrintout):
                from vfdesk.formats.pdf.printout import first_page

                return to_image(
                    first_page(self._session.library.originals.path(exam.source.needed_original()))
                )
            pixels = self._session.models.get(LibraryEstimator).picture(exam).pixels
            step = max(1, pixels.shape[1] // (2 * _SIDE_PX))  # Qt's scaling keeps the window from drawing
            image = to_image(pixels[::step, ::step])
            return image.scaledToWidth(_SIDE_PX, Qt.TransformationMode.SmoothTransformation)

        def show(image: QImage) -> None:
            self._loaded = exam.key, image
            self.set_plot(PhotographPlot(panel, image, None))

        def say(text: str) -> None:
            self.set_plot(Message(panel, text))

        if self._loaded and self._loaded[0] == exam.key:
            show(self._loaded[1])
        else:
            say("")
            self._session.tasks.run(load, show, failed=say, owner=self, channel=self)
