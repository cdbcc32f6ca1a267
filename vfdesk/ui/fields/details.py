"""What stands under an eye's estimate: its chances and how it was made, in two panels or in one line."""

from PySide6.QtCore import QObject

from vfdesk.exams.identity import Eye
from vfdesk.exams.wording import percent
from vfdesk.plots.chances import ChanceBars
from vfdesk.plots.facts import Facts
from vfdesk.plots.panel import Panel
from vfdesk.plots.translation import translated
from vfdesk.ui.plot_view import PlotView
from vfdesk.ui.session import Session
from vfdesk.ui.widgets import label, say

_HEIGHT = 132


class EstimateDetails(QObject):
    """The row lays out its three widgets, so that they line up with the fields above."""

    def __init__(self, session: Session, eye: Eye) -> None:
        super().__init__()
        self._eye = eye
        self.chances, self.facts = PlotView(session), PlotView(session)
        for view in (self.chances, self.facts):
            view.setFixedHeight(_HEIGHT)
        self.summary = label(role="muted", wrap=True)
        self.summary.setProperty("small", True)

    def set_detailed(self, detailed: bool) -> None:
        for view in (self.chances, self.facts):
            view.setVisible(detailed)
        self.summary.setVisible(not detailed)

    def clear(self) -> None:
        """The room for them stays, so that the fields do not jump when an estimate arrives."""
        for view in (self.chances, self.facts):
            view.set_plot(None)
        self.summary.setText(" ")

    def show(self, facts: dict[str, str], bars: ChanceBars, notes: tuple[str, ...]) -> None:
        self.chances.set_plot(bars)
        self.facts.set_plot(Facts(Panel(self.tr("How it was made"), self._eye, estimated=True), facts))
        chances = ", ".join(f"{name.partition(' (')[0]} {percent(p)}" for name, p in bars.chances.items())
        said = [*notes, f"{bars.panel.title}: {chances}"]
        said += [
            f"{name}: {facts[name]}" for name in ("Inputs used", "Not used", "Stands for") if name in facts
        ]
        text = f"{self._eye.value}  {'  ·  '.join(map(translated, said))}"
        say(self.summary, text, "warning" if notes else "muted")
        self.facts.setAccessibleDescription(text)
