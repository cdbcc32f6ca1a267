"""`vfdesk agreement`: graders against a reference, from a table."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vfdesk.cli.output import JsonOption, Output
from vfdesk.errors import RefusalError

if TYPE_CHECKING:
    from vfdesk.clinic.grading.figures import Agreement, Figure

_NO_ORDER = "The order of these grades is not known, so there is no weighted kappa. Give it with --order."


def agreement(
    table: Annotated[
        Path, typer.Argument(help="With item, grader, grade; patient adds intervals.", readable=False)
    ],
    reference: Annotated[str, typer.Option(help="The grader whom the others are compared with.")],
    order: Annotated[
        str, typer.Option(help="The grades, mildest first, with commas.", show_default=False)
    ] = "",
    as_json: JsonOption = False,
) -> None:
    """Compare each grader with one of them: accuracy, kappa and quadratically weighted kappa."""
    from vfdesk.clinic.grading.figures import UNDEFINED_KAPPA
    from vfdesk.clinic.grading.table_agreement import table_agreement
    from vfdesk.formats.grade_table import read_grade_table

    with Output(as_json) as output:
        try:
            grades = read_grade_table(table, order.split(",") if order else ())
            for row in grades.rejected:
                output.refusal(row.place, row.message)
            found = table_agreement(grades, reference)
        except RefusalError as refusal:
            output.refusal(table.name, refusal)
            return
        for grader, each in found.graders.items():
            notes = [UNDEFINED_KAPPA] * (each.kappa.value is None) + [_NO_ORDER] * (grades.levels is None)
            record = {"id": grader, "grader": grader, "reference": found.reference, **agreement_json(each)}
            text = (
                f"{grader} against {found.reference}, {each.count} items: accuracy {each.accuracy}, "
                f"kappa {each.kappa}, weighted kappa {each.weighted_kappa}."
            )
            record |= figure_json("fleiss_kappa", found.fleiss_kappa) | {"notes": notes}
            output.case(record, " ".join([text, *notes]))
        if not as_json:
            print(f"Fleiss' kappa of all graders: {found.fleiss_kappa}.")


def figure_json(name: str, figure: "Figure") -> dict[str, Any]:
    value = None if figure.value is None else round(figure.value, 10)
    return {name: value, f"{name}_interval": figure.interval}


def agreement_json(found: "Agreement") -> dict[str, Any]:
    figures = figure_json("accuracy", found.accuracy) | figure_json("kappa", found.kappa)
    return {"items": found.count} | figures | figure_json("weighted_kappa", found.weighted_kappa)
