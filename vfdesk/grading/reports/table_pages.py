"""Tables on pages. Text wraps and is never cut; a long table goes on overleaf, under its header."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from vfdesk.grading.clinic.tables import Cell, ResultTable
from vfdesk.paper.pages import BODY_HEIGHT, BODY_WIDTH
from vfdesk.paper.text_flow import Text
from vfdesk.plots.palette import Palette, faded
from vfdesk.plots.panel import Plot
from vfdesk.plots.text import LEFT, font, text_width

_SIZE, _PADDING, _GAP = 11, 4, 16


@dataclass(frozen=True, slots=True)
class Strip:
    """One row of plots."""

    parts: Sequence[tuple[Plot, float, float]]  # each with its width and its shade
    height: float
    ruled: bool = True

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        x = rect.x()
        for plot, width, shade in self.parts:
            box = QRectF(x, rect.y(), width, self.height)
            if shade:
                painter.fillRect(box, faded(palette.accent, 0.35 * shade))
            plot.paint(painter, box.adjusted(_PADDING, _PADDING, -_PADDING, -_PADDING), palette)
            x += width
        if self.ruled:
            painter.fillRect(QRectF(rect.x(), rect.y() + self.height, x - rect.x(), 0.6), palette.line)


@dataclass(frozen=True, slots=True)
class Block:
    head: Sequence[Strip]  # repeated on each page that the block reaches
    rows: Sequence[Strip]


@dataclass(frozen=True, slots=True)
class _Sheet:
    placed: list[tuple[Strip, float]]

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        for strip, top in self.placed:
            strip.paint(painter, rect.translated(0, top), palette)


def strip(cells: Sequence[Cell], widths: Sequence[float], size: float = _SIZE, ruled: bool = True) -> Strip:
    texts = [
        Text(str(c.value), w - 2 * _PADDING, size, c.strong, LEFT) for c, w in zip(cells, widths, strict=True)
    ]
    parts = list(zip(texts, widths, (cell.shade for cell in cells), strict=True))
    return Strip(parts, max(text.height for text in texts) + 2 * _PADDING, ruled)


def title_strip(title: str) -> Strip:
    return strip([Cell(title, strong=True)], [BODY_WIDTH], 13, ruled=False)


def table_block(table: ResultTable) -> Block:
    header = [Cell(name, strong=True) for name in table.header]
    widths = _widths([header, *table.rows])
    note = [strip([Cell(table.note)], [BODY_WIDTH], 10, ruled=False)] if table.note else []
    rows = [strip(row, widths) for row in table.rows]
    return Block([title_strip(table.title), strip(header, widths)], rows + note)


def _widths(rows: Sequence[Sequence[Cell]]) -> list[float]:
    """Narrow columns get what they need; the wide ones share the rest, and wrap."""
    typeface = font(_SIZE, bold=True)
    wanted = [
        max(text_width(str(cell.value), typeface) for cell in column) + 3 * _PADDING
        for column in zip(*rows, strict=True)
    ]
    spare = max(BODY_WIDTH - sum(wanted), 0) / len(wanted)
    widths, left = [0.0] * len(wanted), BODY_WIDTH
    for done, column in enumerate(sorted(range(len(wanted)), key=wanted.__getitem__)):
        widths[column] = min(wanted[column] + spare, left / (len(wanted) - done))
        left -= widths[column]
    return widths


def paginated(blocks: Sequence[Block]) -> list[Plot]:
    sheets, top = [_Sheet([])], 0.0
    for block in blocks:
        height = sum(each.height for each in (*block.head, *block.rows))
        keep_together = height if height < BODY_HEIGHT / 2 else 0
        head = block.head
        for row in block.rows:
            needed = max(sum(each.height for each in (*head, row)), keep_together)
            if top and top + needed > BODY_HEIGHT:
                sheets.append(_Sheet([]))
                top, head = 0.0, block.head
            for each in (*head, row):
                sheets[-1].placed.append((each, top))
                top += each.height
            head, keep_together = (), 0
        top += _GAP
    return [*sheets]
