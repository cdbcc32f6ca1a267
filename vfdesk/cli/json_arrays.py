"""JSON arrays of objects for many cases at once.

Formatting millions of numbers one by one would take far longer than computing them. Rounded to
hundredths they take few distinct values, so each is formatted once and then looked up.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vfdesk.perimetry.grids import Flags, Floats


def json_arrays(shared: Sequence[Mapping[str, Any]], columns: Mapping[str, Floats | Flags]) -> list[str]:
    """One array for each row of the columns, which are cases × items. `shared` has each item's fixed keys.

    NaN becomes null. A flag's key appears only where it is true.
    """
    cases = len(next(iter(columns.values())))
    pieces = np.empty((cases, len(shared), 1 + len(columns)), dtype=object)
    pieces[:, :, 0] = [
        ("}," if i else "[") + json.dumps(item, separators=(",", ":"))[:-1] for i, item in enumerate(shared)
    ]
    for place, (key, values) in enumerate(columns.items(), 1):
        pieces[:, :, place] = _members(key, values)
    return ["".join(row) + "}]" for row in pieces.reshape(cases, -1).tolist()]


def _members(key: str, values: Floats | Flags) -> NDArray[np.object_]:
    if values.dtype == bool:
        return np.array(["", f',"{key}":true'], dtype=object)[values.astype(np.intp)]
    missing = np.isnan(values)
    hundredths = np.rint(np.where(missing, 0, values) * 100).astype(np.intp)
    lowest = hundredths.min()
    places = np.where(missing, 0, hundredths - lowest + 1)
    texts = np.empty(places.max() + 1, dtype=object)
    texts[0] = f',"{key}":null'
    used = np.flatnonzero(np.bincount(places.ravel())[1:])
    texts[used + 1] = [f',"{key}":{number:g}' for number in ((used + lowest) / 100).tolist()]
    return texts[places]
