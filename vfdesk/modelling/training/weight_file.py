"""Finds where each tensor lies in a safetensors file, which that library does not tell."""

import json
from dataclasses import dataclass
from pathlib import Path

_LENGTH_BYTES = 8


@dataclass(frozen=True, slots=True)
class TensorPlace:
    shape: tuple[int, ...]
    start: int
    end: int


def tensor_places(path: Path) -> dict[str, TensorPlace]:
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(_LENGTH_BYTES), "little")))
        first = file.tell()
    return {
        name: TensorPlace(tuple(entry["shape"]), *(first + offset for offset in entry["data_offsets"]))
        for name, entry in header.items()
        if name != "__metadata__"
    }
