"""Maculae drawn by hand, with nothing of the product's geometry in them."""

import json

import numpy as np
from typer.testing import CliRunner

from vfdesk.cli.app import app
from vfdesk.exams.scan import Infrared, Layer, Scan, ScanPattern, line_path_mm

FOVEA_MM = 4.2 + 4.6j  # on a volume's infrared image


def run(*arguments):
    """The exit status, and the JSON lines."""
    result = CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False)
    return result.exit_code, [json.loads(line) for line in result.stdout.splitlines()]


def gcipl_um(nasal_mm, superior_mm):
    """90 µm round a pit, but 50 in the lower temporal retina, which sees the upper nasal field."""
    plateau_um = np.where((nasal_mm < 0) & (superior_mm < 0), 50, 90)
    return 1 + (plateau_um - 1) * (1 - np.exp(-((np.hypot(nasal_mm, superior_mm) / 0.35) ** 2)))


def map_text(eye="OD", first_row="superior", first_column="temporal", um=gcipl_um, side_mm=7.2, **lines):
    steps_mm = (np.arange(72) - 35.5) * side_mm / 72
    nasal_mm = steps_mm if first_column == "temporal" else -steps_mm
    superior_mm = -steps_mm if first_row == "superior" else steps_mm
    named = {"eye": eye, "first_row": first_row, "first_column": first_column}
    named |= {"width_mm": side_mm, "height_mm": side_mm} | lines
    rows = [",".join(f"{value:.0f}" for value in row) for row in um(*np.meshgrid(nasal_mm, superior_mm))]
    return (
        "\n".join(["GCIPL thickness map", *(f"{key},{value}" for key, value in named.items()), *rows]) + "\n"
    )


def map_file(folder, name="map.csv", **options):
    (folder / name).write_text(map_text(**options))
    return folder / name


def volume(nasal_is_right=True, slant_deg=0, rows=1, columns=1, um=gcipl_um, rnfl_um=25, height_mm=7.0):
    """`rows` and `columns` of −1 scan it upward and leftward. The disc is 0.6 mm above the fovea's level."""
    side = 1 if nasal_is_right else -1
    ends = 1j * np.linspace(-height_mm / 2, height_mm / 2, 49)[::rows, None] + np.array([-4, 4])[::columns]
    ends = 4.4 + 4.4j + ends * np.exp(1j * np.radians(slant_deg))
    paths_mm = np.array([line_path_mm(*np.column_stack([end.real, end.imag]), 128) for end in ends])
    right_mm, down_mm = paths_mm[..., 0] - FOVEA_MM.real, paths_mm[..., 1] - FOVEA_MM.imag
    ilm = np.zeros(right_mm.shape)
    layers = {Layer.ILM: ilm, Layer.RNFL: ilm + rnfl_um / 20}
    layers[Layer.IPL] = layers[Layer.RNFL] + um(side * right_mm, -down_mm) / 20
    y_mm, x_mm = (np.indices((176, 176)) + 0.5) * 0.05
    in_disc = np.hypot(x_mm - FOVEA_MM.real - side * 4.2, y_mm - FOVEA_MM.imag + 0.6) < 0.85
    infrared = Infrared(np.where(in_disc, 50, 150).astype(np.uint8), (0.05, 0.05))
    bscans = np.zeros((49, 12, 128), np.uint8)
    return Scan(ScanPattern.VOLUME, bscans, infrared, 8 / 128, 0.02, paths_mm, layers)
