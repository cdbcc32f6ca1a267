"""What this subject adds to the window, the command line and the report."""

from vfdesk.declarations import Declaration, EntryForm, ExamplePatient, Option, ReportSection, Simulation, Tab

DECLARATION = Declaration(
    tabs=[Tab("OCT", "vfdesk.subjects.oct.ui.tab:OctTab", lambda chart: chart.scans or chart.stated_rnfl)],
    entry_forms=[
        EntryForm("Type RNFL &values…", "vfdesk.subjects.oct.ui.entry_dialog:RnflDialog", "Ctrl+Shift+V"),
        EntryForm("Pair two &OCT images…", "vfdesk.subjects.oct.ui.entry_dialog:PairDialog", "Ctrl+Shift+I"),
    ],
    example_patients=[
        ExamplePatient(
            "Open the simulated &patient",
            "vfdesk.subjects.oct.clinic.demonstration:add_simulated_patient",
            "These scans and fields are made up. The Explain tab shows the ring-scan model's policy.",
            opens_on_overview=True,
        )
    ],
    simulations=[
        Simulation(
            "vfdesk.subjects.oct.training.simulator:write_cohort",
            options=[
                Option(
                    "visits",
                    "Yearly field tests. The first and every fourth have a scan.",
                    (1, 20),
                    default=5,
                )
            ],
        )
    ],
    papers={"policy-fusion": "vfdesk.subjects.oct.training.policy_fusion:comparison"},
    report_sections=[ReportSection("OCT", "vfdesk.subjects.oct.reports:oct_pages")],
)
