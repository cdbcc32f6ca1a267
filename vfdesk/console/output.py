"""What every command shares: its options, and how cases reach standard output."""

import json
import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import StrEnum
from typing import Annotated, Any

import typer

from vfdesk import SIMULATED_NOTICE
from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import ReliabilityLimits
from vfdesk.exams.identity import Eye, Identity
from vfdesk.exams.reading import Rejected
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import Floats


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"


JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON Lines, one object for each case.")]
LibraryOption = Annotated[
    str | None, typer.Option("--library", envvar="VFDESK_LIBRARY", help="The library's folder or URL.")
]
DeviceOption = Annotated[Device, typer.Option("--device", help="Where the model runs.")]
ReliabilityOption = Annotated[
    ReliabilityLimits,
    typer.Option(help="Tests stay out over 15% false positives; or, as in MLEDL, over 30% of either kind."),
]
ModelOption = Annotated[str | None, typer.Option("--model", help="A model's name or folder.")]


class Output:
    """Prints cases as they come. Leaving the block exits with status 1 if any was refused."""

    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self._refused = False

    def __enter__(self) -> "Output":
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if error_type is None and self._refused:
            raise typer.Exit(1)

    def case(self, record: Mapping[str, Any], text: str, simulated: bool = False) -> None:
        if simulated:
            record, text = {**record, "simulated": True}, f"{SIMULATED_NOTICE}. {text}"
        print(json.dumps(record, allow_nan=False) if self.as_json else text)

    def held_back(self, record: Mapping[str, Any], text: str) -> None:
        """Prints a case that waits for the user's reply. It counts as refused."""
        self._refused = True
        self.case(record, text)

    def refusal(self, case_id: str, message: object) -> None:
        self._refused = True
        if self.as_json:
            print(json.dumps({"id": case_id, "error": str(message)}))
        else:
            print(f"{case_id}: {message}", file=sys.stderr)

    def rejected(self, row: Rejected) -> None:
        self.refusal(row.case_id or row.place, row.message)

    @contextmanager
    def refusing(self, case_id: str) -> Iterator[None]:
        """Catches a refusal inside the block, and prints it as this case's error."""
        try:
            yield
        except RefusalError as refusal:
            self.refusal(case_id, refusal)


@contextmanager
def as_usage_error(option: str | None = None) -> Iterator[None]:
    try:
        yield
    except RefusalError as refusal:
        raise typer.BadParameter(str(refusal), param_hint=option) from None


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def rounded(value: float | None, digits: int = 2) -> float | None:
    return None if value is None or math.isnan(value) else round(float(value), digits)


def identity_json(case_id: str, identity: Identity) -> dict[str, str]:
    """The case's ID. Where that is only a file's name, the patient's ID and name are added."""
    if case_id == identity.patient_id:
        return {"id": case_id}
    stated = {"id": case_id, "patient": identity.patient_id, "name": identity.name}
    return {key: text for key, text in stated.items() if text}


def field_json(field: Field, eye: Eye | None, **per_point: Floats) -> dict[str, Any]:
    """A field as the patient sees it. Without an eye it stays in right-eye form."""
    sign = eye.x_sign if eye else 1
    points = [
        {"x": int(x) * sign, "y": int(y), "db": rounded(field.db[i])}
        | ({"not_seen": True} if field.not_seen[i] else {})
        | {key: rounded(values[i]) for key, values in per_point.items()}
        for i, (x, y) in enumerate(field.grid.xy_deg)
    ]
    return {
        "eye": eye.value if eye else None,
        "pattern": field.grid.pattern,
        "scale": field.scale.value,
        "ms": rounded(field.mean_sensitivity_db),
        "points": points,
    }
