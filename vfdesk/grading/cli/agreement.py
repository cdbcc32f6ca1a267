"""`vfdesk agreement`: compares the graders in a table with a reference grader."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vfdesk.console.output import JsonOption, Output

if TYPE_CHECKING:
    from vfdesk.grading.clinic.statistics import Agreement, GroupAgreement, Statistic

_NO_ORDER = "No order is known for {}, so there is no weighted kappa. Correct any slip, or give --order."
_NO_PATIENTS = (
    "Without a patient column, a kappa has no interval, and accuracy's takes the items as independent."
)


def agreement(
    table: Annotated[
        Path, typer.Argument(help="With item, grader, grade, and best with patient.", readable=False)
    ],
    reference: Annotated[str, typer.Option(help="The grader whom the others are compared with.")],
    order: Annotated[
        str, typer.Option(help="The grades, mildest first, with commas.", show_default=False)
    ] = "",
    as_json: JsonOption = False,
) -> None:
    """Compare each grader with one of them: accuracy, kappa and quadratically weighted kappa."""
    from vfdesk.formats.grade_table import read_grade_table
    from vfdesk.grading.clinic.statistics import UNDEFINED_KAPPA
    from vfdesk.grading.clinic.table_agreement import table_agreement

    with Output(as_json) as output, output.refusing(table.name):
        grades = read_grade_table(table, order.split(",") if order else ())
        for row in grades.rejected:
            output.refusal(row.place, row.message)
        found = table_agreement(grades, reference)
        no_order = [_NO_ORDER.format(", ".join(map(repr, grades.names)))] * (grades.levels is None)
        counts = "; ".join(f"{why}: {count}" for why, count in grades.left_out.items())
        of_table = [f"Rows left out: {counts}."] * bool(counts) + [_NO_PATIENTS] * (not grades.patients)
        for grader, each in found.graders.items():
            notes = [UNDEFINED_KAPPA] * (each.kappa.value is None) + no_order
            if unmatched := found.unmatched[grader]:
                notes.append(f"Items left out, as only one of the two has graded them: {unmatched}.")
            record = {"id": grader, "grader": grader, "reference": found.reference, **agreement_json(each)}
            text = (
                f"{grader} against {found.reference}, {each.count} items: accuracy {each.accuracy}, "
                f"kappa {each.kappa}, weighted kappa {each.weighted_kappa}."
            )
            record |= group_json(found.group) | {"unmatched": unmatched, "left_out": grades.left_out}
            output.case(record | {"notes": notes + of_table}, " ".join([text, *notes]))
        if not as_json:
            print(found.group, *of_table, sep="\n")


def group_json(group: "GroupAgreement") -> dict[str, Any]:
    basis = {"fleiss_items": group.items, "fleiss_graders": group.graders}
    return figure_json("fleiss_kappa", group.kappa) | basis


def figure_json(name: str, figure: "Statistic | None") -> dict[str, Any]:
    value = None if figure is None or figure.value is None else round(figure.value, 10)
    return {name: value, f"{name}_interval": figure and figure.interval}


def agreement_json(found: "Agreement") -> dict[str, Any]:
    figures = figure_json("accuracy", found.accuracy) | figure_json("kappa", found.kappa)
    return {"items": found.count} | figures | figure_json("weighted_kappa", found.weighted_kappa)
