"""What this subject adds to the window, the command line and the report."""

from vfdesk.declarations import Command, Declaration, EntryForm, Option, ReportSection, Tab

DECLARATION = Declaration(
    tabs=[Tab("Screening", "vfdesk.subjects.screening.ui.tab:ScreeningTab", lambda chart: chart.screenings)],
    entry_forms=[
        EntryForm(
            "Enter a scree&ning test…",
            "vfdesk.subjects.screening.ui.entry_dialog:EntryDialog",
            "Ctrl+Shift+T",
            offered_when_empty=True,
        )
    ],
    commands=[Command("vfdesk.subjects.screening.cli:screen")],
    training_options=[
        Option("variant", "A screening task's answers: synthesised (the default), real or both.")
    ],
    papers={"deepisp": "vfdesk.subjects.screening.training.deepisp:comparison"},
    report_sections=[ReportSection("Screening", "vfdesk.subjects.screening.reports:screening_pages")],
)
