"""A model's figures as two tables: overall, and by group."""

from html import escape

from vfdesk.clinic.model_text import Metrics, TextTable, figures_table, groups_table, scope


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def figures_html(metrics: Metrics) -> str:
    tables = (_table(table) for table in (figures_table(metrics), groups_table(metrics)) if table.rows)
    return paragraph(scope(metrics)) + "<br>".join(tables)


def _table(table: TextTable) -> str:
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
