"""UWHVF's credit, and its field table as the released models learn from it."""

from pathlib import Path

import pandas as pd

CREDIT = (
    "UWHVF: Montesano G., Chen A., Lu R., Lee C.S. and Lee A.Y., “UWHVF: A Real-World, Open Source Dataset "
    "of Perimetry Tests From the Humphrey Field Analyzer at the University of Washington”, TVST 11(1):2 "
    "(2022), BSD 3-Clause."
)
RECOVERED = (
    "Its data is a part of UWHVF, recovered by calculation from the set's published regressions. That works "
    "only for eyes with four to six tests, so longer and shorter series are absent."
)
ALL_COMERS = (
    "Its patients are all comers to one hospital in the USA, 1998 to 2018, with no diagnosis and no "
    "reliability indices: strokes and poor tests too."
)


def write_table(uwhvf: Path, out: Path) -> None:
    """The prefix keeps a clinic's own patient 1 from being taken for a training patient."""
    out.mkdir(parents=True, exist_ok=True)
    table = pd.read_csv(uwhvf / "fields.csv", dtype=str)
    table.assign(id="UWHVF-" + table.id).to_csv(out / "fields.csv", index=False)
