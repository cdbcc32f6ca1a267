"""Scores the chosen model on a cohort, and lets it be adopted only after a comparison."""

from functools import partial
from itertools import chain, repeat

from PySide6.QtWidgets import QCheckBox, QTextBrowser, QWidget

from vfdesk import SIMULATED_NOTICE
from vfdesk.clinic.adopting import adopt
from vfdesk.clinic.installed_models import Validation, validate
from vfdesk.clinic.model_text.sentences import comparison_text
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.serving import is_simulated
from vfdesk.plots.evaluation import agreement_plots, marked_simulated
from vfdesk.ui.models.figures import figures_html, paragraph
from vfdesk.widgets.builders import EmptyView, button, column, container, label, named, row, stacked
from vfdesk.widgets.cohort_picker import CohortPicker, LimitsPicker
from vfdesk.widgets.plot_view import PlotView
from vfdesk.widgets.session import Session

_REFUSALS_SHOWN = 50


class EvaluationView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._bundle: Bundle | None = None
        self._runs = 0
        self.validation: Validation | None = None
        self.cohort, self.limits = CohortPicker(), LimitsPicker()
        self.compare = QCheckBox(self.tr("Compare &with the model in use"))
        self.compare.setChecked(True)
        self.start = button(self.tr("Ev&aluate"), self._evaluate, primary=True)
        self.adopt = button(self.tr("A&dopt"), self._adopt)
        self.adopt.setToolTip(self.tr("Possible once it has been compared with the model in use"))
        self.verdict = label(role="strong", wrap=True)
        self.plots = [PlotView(session) for _ in range(3)]
        self.figures = named(QTextBrowser(), self.tr("Figures"))
        self._plot_row = container(row(*self.plots))
        self._plot_row.setFixedHeight(280)
        self.empty = EmptyView("", "")
        self._pages = stacked(self.empty, container(column(self.verdict, self._plot_row, self.figures)))
        steps = row(self.cohort, self.limits, self.compare, self.start, None, self.adopt)
        self.setLayout(column(steps, self._pages, margin=6))

    def show_model(self, bundle: Bundle) -> None:
        if self._bundle is None or bundle.stamp != self._bundle.stamp:
            self._session.tasks.cancel("evaluation")
            self.compare.setEnabled(not is_simulated(bundle))
            self._invite()
        self._bundle = bundle  # the library's copy, once it is adopted

    def _invite(self) -> None:
        text = self.tr(
            "Choose the library or a cohort table, and press Evaluate. "
            "Patients that the model was trained on are left out."
        )
        self._say(self.tr("How does it do on your patients?"), text)

    def _say(self, heading: str, text: str, busy: bool = False) -> None:
        self.validation = None
        self.empty.say(heading, text)
        self._pages.setCurrentIndex(0)
        self.start.setEnabled(not busy)
        self.adopt.setEnabled(False)

    def _evaluate(self) -> None:
        if self._bundle is None:
            return
        self._runs += 1
        with_comparison = self.compare.isEnabled() and self.compare.isChecked()
        heading = self.tr("Evaluating {0}").format(self._bundle.card.name)
        self._say(heading, self.tr("You can go on working. The top bar shows the progress."), busy=True)
        work = partial(validate, self._session.library, self._bundle, self.cohort.table, with_comparison)
        self._session.tasks.run_long(
            heading,
            partial(work, device=self._session.device, limits=self.limits.limits),
            self._show,
            failed=partial(self._say, self.tr("It could not be evaluated")),
            cancelled=partial(self._stopped, self._runs),
            owner=self,
            channel="evaluation",
        )

    def _stopped(self, run: int) -> None:
        if run == self._runs:  # a cancelled run can end after a newer one has begun
            self._invite()

    def _show(self, validation: Validation) -> None:
        self.validation, bundle, comparison = validation, validation.evaluation.bundle, validation.comparison
        plots = agreement_plots(validation.evaluation, validation.metrics)
        self._plot_row.setVisible(bool(plots))
        for view, plot in zip(self.plots, chain(plots.values(), repeat(None)), strict=False):
            view.set_plot(marked_simulated(plot) if plot and validation.evaluation.simulated else plot)
        notice = f"{SIMULATED_NOTICE}. " * validation.evaluation.simulated
        verdict = notice + (comparison_text(bundle.kind, bundle.card.name, comparison) if comparison else "")
        self.verdict.setText(verdict)
        self.verdict.setVisible(bool(verdict))
        refusals = [paragraph(rejected.message) for rejected in validation.rejected[:_REFUSALS_SHOWN]]
        title = self.tr("Rows not scored")
        heading = f"<h4>{title} ({len(validation.rejected)})</h4>" if refusals else ""
        self.figures.setHtml(figures_html(bundle.kind, validation.metrics) + heading + "".join(refusals))
        self._pages.setCurrentIndex(1)
        self.start.setEnabled(True)
        self.adopt.setEnabled(comparison is not None)

    def _adopt(self) -> None:
        if self.validation:
            bundle = self.validation.evaluation.bundle
            self.adopt.setEnabled(False)
            work = partial(adopt, self._session.library, bundle, self.validation.in_use)
            self._session.change(work, partial(self._adopted, bundle))

    def _adopted(self, bundle: Bundle, replaced: list[Bundle]) -> None:
        text = self.tr("{0} now serves for {1}, on every workstation. Stored estimates keep their model.")
        text = text.format(bundle.card.name, bundle.card.duty)
        if replaced:
            names = ", ".join(each.card.name for each in replaced)
            text += " " + self.tr("No longer serving: {0}.").format(names)
        self._session.tell(text)
