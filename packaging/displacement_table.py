"""Writes `resources/grids/displacement.json` from the Drasdo tables of the R package visualFields.

    python packaging/displacement_table.py DATA

Cells move along their meridian only, so the package's square table reduces to a small polar one.
"""

import json
import sys
from pathlib import Path

import numpy as np
from scipy.interpolate import RegularGridInterpolator

from vfdesk.perimetry.displacement import ECCENTRICITIES_DEG, MERIDIANS_DEG, TABLE_FILE

SOURCE = (
    "Drasdo et al., Vision Research 47:2901 (2007), as revised by Montesano et al., TVST 9(10):15 (2020); "
    "computed from the R package visualFields 1.0.7 (Apache-2.0), for an eye 24 mm long"
)


def main(folder: Path) -> None:
    degrees, mm = np.loadtxt(folder / "drasdo_degrees_mm.csv", delimiter=",", skiprows=1).T
    table = np.loadtxt(folder / "drasdo_lut.csv", delimiter=",", skiprows=1)
    steps_mm = np.unique(table[:, 0])
    cells = RegularGridInterpolator((steps_mm, steps_mm), table[:, 2:].reshape(len(steps_mm), -1, 2))
    radii_mm = np.interp(ECCENTRICITIES_DEG, degrees, mm)
    cones_mm = np.outer(np.exp(1j * np.radians(MERIDIANS_DEG)), radii_mm)
    shifts_mm = np.linalg.norm(cells((cones_mm.real, cones_mm.imag)), axis=-1) - radii_mm
    entries = {"source": SOURCE, "cones_mm": radii_mm.round(4).tolist()}
    text = json.dumps(entries | {"shifts_um": (shifts_mm * 1000).round().astype(int).tolist()})
    TABLE_FILE.write_text(text.replace("], ", "],\n") + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "visualfields")
