"""What this subject adds to the window, the command line and the report."""

from vfdesk.declarations import Command, Declaration, EntryForm, ExamplePatient, ReportSection, Tab

DECLARATION = Declaration(
    tabs=[
        Tab(
            "Acuity", "vfdesk.subjects.acuity.ui.tab:AcuityPage", lambda chart: chart.acuities, group="Macula"
        )
    ],
    entry_forms=[
        EntryForm("Type an ac&uity…", "vfdesk.subjects.acuity.ui.entry_dialog:AcuityDialog", "Ctrl+Shift+Y")
    ],
    example_patients=[
        ExamplePatient(
            "Open the simulated a&cuity",
            "vfdesk.subjects.acuity.clinic.demonstration:add_simulated_acuity",
            "These images are made up. The Macula tab's Acuity page shows the estimate.",
        )
    ],
    commands=[Command("vfdesk.subjects.acuity.cli:acuity")],
    report_sections=[
        ReportSection(
            "Acuity",
            "vfdesk.subjects.acuity.reports:acuity_pages",
            "vfdesk.subjects.acuity.reports:VALUE_ROWS",
        )
    ],
)
