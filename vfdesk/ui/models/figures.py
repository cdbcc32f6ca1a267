"""A model's figures as tables."""

from html import escape

from vfdesk.clinic.model_text.figure import Metrics, TextTable, all_tables
from vfdesk.clinic.model_text.sentences import scope
from vfdesk.modelling.model_kind import ModelKind


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def figures_html(kind: ModelKind, metrics: Metrics) -> str:
    return paragraph(scope(metrics)) + "<br>".join(map(table_html, all_tables(kind, metrics)))


def table_html(table: TextTable) -> str:
    def line(cells: tuple[str, ...], tag: str) -> str:
        style = "padding: 2px 20px 2px 0"
        return (
            "<tr>"
            + "".join(f"<{tag} align=left style='{style}'>{escape(cell)}</{tag}>" for cell in cells)
            + "</tr>"
        )

    return (
        "<table>" + line(table.headings, "th") + "".join(line(row, "td") for row in table.rows) + "</table>"
    )
