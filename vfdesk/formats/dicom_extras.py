"""A private DICOM element for what vfdesk knows of a test and the standard has no place for.

The standard takes deviations only with their probabilities, and fixation losses only as counts. Making those
up would mislead other programs, so the values travel here, where only vfdesk looks.
"""

import json
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from pydicom import Dataset

from vfdesk.exams.field_test import POINTWISE_FIGURES, DeviceFigures, FieldTest, Reliability
from vfdesk.formats.perimeters import index_level
from vfdesk.perimetry.grids import Floats

_GROUP, _CREATOR, _OFFSET = 0x0025, "vfdesk 1", 0x01
_PLAIN = ("age_years", "strategy", "perimeter")
_INDEX_LEVELS = ("mean_deviation_level", "psd_level")


def add_extras(dataset: Dataset, test: FieldTest) -> None:
    extras = {name: getattr(test, name) for name in _PLAIN} | {
        "reliability": asdict(test.reliability),
        "normal_db": test.normal_db,
        "device_figures": asdict(test.device_figures) if test.device_figures else None,
    }
    text = json.dumps(extras, default=np.ndarray.tolist)
    dataset.private_block(_GROUP, _CREATOR, create=True).add_new(_OFFSET, "UT", text)


def with_extras(test: FieldTest, dataset: Dataset) -> FieldTest:
    if _CREATOR not in dataset.private_creators(_GROUP):
        return test
    extras = json.loads(dataset.private_block(_GROUP, _CREATOR)[_OFFSET].value)

    def by_point(values: Any) -> Floats | None:
        return None if values is None else np.array(values, dtype=float).reshape(len(test.grid))

    figures = extras["device_figures"]
    texts = (extras["strategy"], extras["perimeter"], figures["hemifield"] if figures else "")
    "".join(texts).encode()  # raises unless all three are text
    if figures is not None:
        figures |= {name: by_point(figures.get(name)) for name in POINTWISE_FIGURES}
        figures |= {name: index_level(figures.get(name)) for name in _INDEX_LEVELS}
    return replace(
        test,
        **{name: extras[name] for name in _PLAIN},
        reliability=Reliability(**extras["reliability"]),
        normal_db=by_point(extras["normal_db"]),
        device_figures=None if figures is None else DeviceFigures(**figures),
    )
