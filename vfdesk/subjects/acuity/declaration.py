"""What this subject adds to the window, the command line and the report."""

from vfdesk.declarations import (
    Command,
    Declaration,
    EntryForm,
    ExamplePatient,
    Option,
    ReportSection,
    Simulation,
    Tab,
)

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
    training_options=[
        Option("inputs", "For acuity: any of macula,disc,image. By default all that the cohort has."),
        Option("fusion", "Of acuity's inputs: average (the default), concatenation or maximum."),
        Option("frame_fusion", "Of a scan's B-scans, for acuity: as --fusion, or 3d."),
        Option("side_px", "Of acuity's images; else the backbone's own.", bounds=(32, 512)),
    ],
    simulations=[
        Simulation(
            "vfdesk.subjects.acuity.training.simulator:write_acuity_cohort",
            "acuity",
            "Write macular and disc OCT, photographs and acuities instead.",
        )
    ],
    papers={"bcva": "vfdesk.subjects.acuity.training.bcva:comparison"},
    report_sections=[
        ReportSection(
            "Acuity",
            "vfdesk.subjects.acuity.reports:acuity_pages",
            "vfdesk.subjects.acuity.reports:VALUE_ROWS",
        )
    ],
)
