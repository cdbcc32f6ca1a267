"""Model bundles on disk: finding, opening and verifying them."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import platformdirs
from numpy.typing import NDArray
from pydantic_core import from_json

from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import ModelStamp
from vfdesk.formats.checksums import file_checksum
from vfdesk.formats.files import check_size
from vfdesk.modelling.card import CARD_FORMAT, Card
from vfdesk.modelling.card_checks import check_card
from vfdesk.paths import RELEASED_MODELS
from vfdesk.phrases import phrase

CARD_FILE = "card.json"
HELD_OUT_FILE = "held-out.safetensors"
MAX_CARD_MB = 100
_RESTORE = "Copy the model's folder again from where it came, or reinstall vfdesk"


@dataclass(frozen=True)
class Bundle:
    folder: Path
    card: Card

    @classmethod
    def open(cls, folder: Path) -> Self:
        file = folder / CARD_FILE
        try:
            if not file.is_file():
                raise RefusalError(
                    phrase("The folder {} holds no finished model", folder.name),
                    "Finish its training, or choose another",
                )
            check_size(file, MAX_CARD_MB)
            stored = from_json(file.read_bytes(), allow_inf_nan=False)
            if stored["format"] > CARD_FORMAT:
                raise RefusalError(
                    phrase("The model in {} was made by a newer vfdesk", folder.name), "Upgrade vfdesk"
                )
            card = Card.model_validate(stored)
            check_card(card)
        except (OSError, ValueError, LookupError, TypeError):
            raise RefusalError(
                phrase("The card of the model in {} is damaged", folder.name), _RESTORE
            ) from None
        return cls(folder, card)

    def verified(self, file_name: str) -> Path:
        """Only a file that the card lists, in this bundle or in one beside it."""
        owner = self.card.borrowed.get(file_name)
        path = (self.folder.resolve().parent / owner if owner else self.folder) / file_name
        is_lent = not owner or path.with_name(CARD_FILE).is_file()
        if not (file_name in self.card.checksums and is_lent and path.is_file()):
            raise RefusalError(
                phrase("The model {} lacks its file {}/{}", self.card.name, path.parent.name, file_name),
                _RESTORE,
            )
        if path.is_symlink() and not self.is_released:  # some installers link a package's files
            raise RefusalError(
                phrase("The file {} of the model {} is only a link", file_name, self.card.name), _RESTORE
            )
        if file_checksum(path) != self.card.checksums.get(file_name):
            raise RefusalError(
                phrase("The file {} of the model {} has been changed", file_name, self.card.name), _RESTORE
            )
        return path

    def arrays(self, file_name: str, *needed: str) -> dict[str, NDArray[Any]]:
        from safetensors import SafetensorError
        from safetensors.numpy import load_file

        try:
            arrays = load_file(self.verified(file_name))
        except (SafetensorError, ValueError, TypeError):
            raise self.unusable(file_name) from None
        if not arrays.keys() >= set(needed):
            raise self.unusable(file_name)
        return arrays

    def unusable(self, file_name: str) -> RefusalError:
        """For a file that has its checksum, and is wrong all the same."""
        return RefusalError(
            phrase("The file {} of the model {} cannot be used", file_name, self.card.name), _RESTORE
        )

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
        phrase("There is no model named {}", name_or_folder),
        phrase("Give a model's folder or its name ({})", names),
    )
