"""What this subject adds to the window, the command line and the report."""

from vfdesk.declarations import Command, Declaration, ExamplePatient, ReportSection, Simulation, Tab

DECLARATION = Declaration(
    tabs=[
        Tab(
            "Ganglion cells",
            "vfdesk.subjects.macula.ui.tab:ClustersPage",
            lambda chart: chart.has_volumes,
            group="Macula",
        )
    ],
    example_patients=[
        ExamplePatient(
            "Open the simulated &macula",
            "vfdesk.subjects.macula.clinic.demonstration:add_simulated_macula",
            "These scans, fields and norms are made up. The Macula tab shows them.",
        )
    ],
    commands=[Command("vfdesk.subjects.macula.cli:macula")],
    simulations=[
        Simulation(
            "vfdesk.subjects.macula.training.simulator:write_macular_cohort",
            "macula",
            "Write GCIPL maps and repeated fields instead, of one eye each.",
        )
    ],
    report_sections=[
        ReportSection(
            "Macula",
            "vfdesk.subjects.macula.reports:macula_pages",
            "vfdesk.subjects.macula.reports:VALUE_ROWS",
        )
    ],
)
