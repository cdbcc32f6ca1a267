"""A private DICOM element for what vfdesk knows of a test and the standard has no place for.

The standard takes deviations only with their probabilities, and fixation losses only as counts. Making those
up would mislead other programs, so the values travel here, where only vfdesk looks.
"""

import json
from dataclasses import asdict, fields, replace
from typing import Any

import numpy as np
from pydicom import Dataset

from vfdesk.exams.field_test import POINTWISE_FIGURES, DeviceFigures, FieldTest, Reliability
from vfdesk.formats.files import of_type
from vfdesk.formats.perimeters import index_level

_GROUP, _CREATOR, _OFFSET = 0x0025, "vfdesk 1", 0x01
_PLAIN = ("age_years", "strategy", "perimeter")
_INDEX_LEVELS = ("mean_deviation_level", "psd_level")
_TEXTS = ("strategy", "perimeter", "hemifield")


def add_extras(dataset: Dataset, test: FieldTest) -> None:
    extras = {name: getattr(test, name) for name in _PLAIN} | {
        "reliability": asdict(test.reliability),
        "normal_db": test.normal_db,
        "device_figures": asdict(test.device_figures) if test.device_figures else None,
    }
    text = json.dumps(extras, default=np.ndarray.tolist)
    dataset.private_block(_GROUP, _CREATOR, create=True).add_new(_OFFSET, "UT", text)


def with_extras(test: FieldTest, dataset: Dataset) -> FieldTest:
    """The test with the private element's values, if there is one. Call it under `refusing_damage`."""
    if _CREATOR not in dataset.private_creators(_GROUP):
        return test
    text = of_type(dataset.private_block(_GROUP, _CREATOR)[_OFFSET].value, str | bytes)
    extras = of_type(json.loads(text), dict)

    def checked(name: str, value: object) -> Any:
        if name in _TEXTS:
            return of_type(value, str).encode().decode()  # half a surrogate pair could not be stored
        if value is None:
            return None
        if name in ("normal_db", *POINTWISE_FIGURES):
            numbers = [of_type(each, int | float | None) for each in of_type(value, list)]
            return np.array(numbers, dtype=float).reshape(len(test.grid))
        number = of_type(value, int | float)
        return index_level(number) if name in _INDEX_LEVELS else number

    def record(kind: type[Reliability | DeviceFigures], stated: object) -> Any:
        values = of_type(stated, dict)
        if not values.keys() <= {each.name for each in fields(kind)}:
            raise ValueError("an unknown figure")
        return kind(**{name: checked(name, value) for name, value in values.items()})

    figures = extras["device_figures"]
    return replace(
        test,
        **{name: checked(name, extras[name]) for name in (*_PLAIN, "normal_db")},
        reliability=record(Reliability, extras["reliability"]),
        device_figures=None if figures is None else record(DeviceFigures, figures),
    )
