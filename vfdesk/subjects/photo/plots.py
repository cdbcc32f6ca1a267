"""The MLEDL paper's Fig. 3f: where the history lowers the error."""

import numpy as np

from vfdesk.exams.identity import Eye
from vfdesk.modelling.training.field_pairs import FieldPairs
from vfdesk.modelling.training.reproduction import Reproduction
from vfdesk.perimetry.grids import Floats
from vfdesk.plots.colour_scale import DIFFERENCE, ColourScale
from vfdesk.plots.grid_plot import GridPlot
from vfdesk.plots.layers import cells, numbers
from vfdesk.plots.panel import Panel
from vfdesk.plots.reproduction import SizedPlots, data_caption
from vfdesk.plots.text import signed
from vfdesk.subjects.photo.training.mledl import CROP, WITH_HISTORY

# It reaches half a decibel, since the paper's history gains a third of one.
_SMALL_DIFFERENCE = ColourScale(tuple((db / 30, colour) for db, colour in DIFFERENCE.stops), (-0.5, 0, 0.5))


def mledl_plots(result: Reproduction) -> SizedPlots:
    if WITH_HISTORY not in result.answers:
        return {}

    def mae_db(arm: str) -> Floats:
        errors_db = [FieldPairs.of(result.examples, each).errors_db() for each in result.answers[arm]]
        return np.abs(errors_db).mean(axis=(0, 1))

    grid, gains_db = result.examples[0].complete_field().grid, mae_db(WITH_HISTORY) - mae_db(CROP)
    captions = (
        f"The history lowers the error at {(gains_db < 0).sum()} of {len(gains_db)} points",
        "Numbers are hundredths of a dB. Both eyes are drawn as OD",
    )
    panel = Panel("MAE with the history, less without", None, data_caption(result), captions)
    colours = _SMALL_DIFFERENCE.colours(on_grid_db := grid.with_blind_spot(gains_db))
    texts = ["" if np.isnan(db) else signed(100 * db) for db in on_grid_db]
    plot = GridPlot(panel, grid, Eye.RIGHT, (cells(colours),), (numbers(texts, colours),), _SMALL_DIFFERENCE)
    return {"mledl-3f": (plot, (440, 440))}
