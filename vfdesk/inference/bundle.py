"""Model bundles on disk: finding, opening and verifying them."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import platformdirs
from pydantic import ValidationError

from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import ModelStamp
from vfdesk.formats.checksums import file_checksum
from vfdesk.inference.card import CARD_FORMAT, Card
from vfdesk.paths import RELEASED_MODELS

CARD_FILE = "card.json"
HELD_OUT_FILE = "held-out.safetensors"
_RESTORE = "Copy the model's folder again from where it came, or reinstall vfdesk"


@dataclass(frozen=True)
class Bundle:
    folder: Path
    card: Card

    @classmethod
    def open(cls, folder: Path) -> Self:
        try:
            stored = json.loads((folder / CARD_FILE).read_bytes())
            if stored["format"] > CARD_FORMAT:
                raise RefusalError(f"The model in {folder.name} was made by a newer vfdesk", "Upgrade vfdesk")
            return cls(folder, Card.model_validate(stored))
        except FileNotFoundError:
            raise RefusalError(
                f"The folder {folder.name} holds no finished model", "Finish its training, or choose another"
            ) from None
        except (OSError, ValueError, ValidationError, KeyError, TypeError):
            raise RefusalError(f"The card of the model in {folder.name} is damaged", _RESTORE) from None

    def verified(self, file_name: str) -> Path:
        owner = self.card.borrowed.get(file_name)
        path = (self.folder.resolve().parent / owner if owner else self.folder) / file_name
        if not path.is_file():
            raise RefusalError(
                f"The model {self.card.name} lacks its file {path.parent.name}/{file_name}", _RESTORE
            )
        if file_checksum(path) != self.card.checksums.get(file_name):
            raise RefusalError(
                f"The file {file_name} of the model {self.card.name} has been changed", _RESTORE
            )
        return path

    @property
    def parts(self) -> list[str]:
        return [name.removesuffix(".onnx") for name in self.card.checksums if name.endswith(".onnx")]

    def part_checksum(self, part: str) -> str:
        return "".join(self.card.checksums.get(f"{part}.{suffix}", "") for suffix in ("onnx", "safetensors"))

    @cached_property
    def stamp(self) -> ModelStamp:
        card = self.card
        behaviour = card.model_dump_json(include={"checksums", "calibration", "architecture", "input_ranges"})
        return ModelStamp(
            card.name, card.version, card.evidence, hashlib.sha256(behaviour.encode()).hexdigest()
        )

    @property
    def is_released(self) -> bool:
        return self.folder.resolve().parent == RELEASED_MODELS


def clinic_models_folder() -> Path:
    """Where the window keeps the models that are trained on this computer."""
    return platformdirs.user_data_path("vfdesk", appauthor=False) / "models"


def released_bundles() -> list[Bundle]:
    return [Bundle.open(card.parent) for card in sorted(RELEASED_MODELS.glob(f"*/{CARD_FILE}"))]


def installed_folders() -> list[Path]:
    homes = (RELEASED_MODELS, clinic_models_folder())
    return [card.parent for home in homes for card in sorted(home.glob(f"*/{CARD_FILE}"))]


def find_bundle(name_or_folder: str) -> Bundle:
    installed = installed_folders()
    for folder in installed:
        if folder.name == name_or_folder:
            return Bundle.open(folder)
    if Path(name_or_folder).is_dir():
        return Bundle.open(Path(name_or_folder))
    names = ", ".join(folder.name for folder in installed) or "none is installed"
    raise RefusalError(
        f"There is no model named {name_or_folder}", f"Give a model's folder or its name ({names})"
    )
