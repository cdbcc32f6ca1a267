"""Model bundles on disk: finding, opening and verifying them."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

import platformdirs
from numpy.typing import NDArray
from pydantic_core import from_json, to_json

from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import ModelStamp
from vfdesk.formats.checksums import file_checksum
from vfdesk.formats.files import check_size
from vfdesk.modelling.card import CARD_FORMAT, Card
from vfdesk.modelling.model_kind import ModelKind, find_kind, kind_named
from vfdesk.paths import RELEASED_MODELS
from vfdesk.phrases import phrase

CARD_FILE = "card.json"
HELD_OUT_FILE = "held-out.safetensors"
MAX_CARD_MB = 100
_RESTORE = "Copy the model's folder again from where it came, or reinstall vfdesk"

AnyCard = TypeVar("AnyCard", bound=Card)


class DamagedModelError(RefusalError):
    """The fault is the model's and not the input's, so it passes when the model is put right."""


@dataclass(frozen=True)
class Bundle:
    folder: Path
    card: Card

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Reads the card as the class of its `architecture.kind`."""
        with _refusing_damaged_card(folder):
            stored = _stored_card(folder)
            if (kind := find_kind(name := _kind_name(stored))) is None:
                raise RefusalError(
                    phrase(
                        "The model in {} is of the kind {}, which this vfdesk lacks", folder.name, name[:40]
                    ),
                    "Use a vfdesk that has it, or remove the model's folder",
                )
            return cls(folder, kind.card.model_validate(stored))

    @property
    def kind(self) -> ModelKind:
        return kind_named(self.card.architecture.kind)

    def card_as(self, card_class: type[AnyCard]) -> AnyCard:
        """The card with its own type, for code that is only ever given that kind of model."""
        assert isinstance(self.card, card_class)
        return self.card

    def verified(self, file_name: str) -> Path:
        """The path of a file that the card lists, here or in a sibling bundle, once its checksum is right."""
        owner = self.card.borrowed.get(file_name)
        path = (self.folder.resolve().parent / owner if owner else self.folder) / file_name
        is_in_bundle = not owner or path.with_name(CARD_FILE).is_file()
        if not (file_name in self.card.checksums and is_in_bundle and path.is_file()):
            raise DamagedModelError(
                phrase("The model {} lacks its file {}/{}", self.card.name, path.parent.name, file_name),
                _RESTORE,
            )
        if path.is_symlink() and not self.is_released:  # some installers link a package's files
            raise DamagedModelError(
                phrase("The file {} of the model {} is only a link", file_name, self.card.name), _RESTORE
            )
        if file_checksum(path) != self.card.checksums.get(file_name):
            raise DamagedModelError(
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
        """The refusal of a file that has the right checksum, and is wrong all the same."""
        return DamagedModelError(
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
        behaviour = to_json(card.entries("checksums", "calibration", "architecture", "input_ranges"))
        return ModelStamp(card.name, card.version, card.evidence, hashlib.sha256(behaviour).hexdigest())

    @property
    def is_released(self) -> bool:
        return self.folder.resolve().parent == RELEASED_MODELS


@contextmanager
def _refusing_damaged_card(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError):  # pydantic's ValidationError is a ValueError
        raise DamagedModelError(
            phrase("The card of the model in {} is damaged", folder.name), _RESTORE
        ) from None


def _stored_card(folder: Path) -> object:
    file = folder / CARD_FILE
    if not file.is_file():
        raise RefusalError(
            phrase("The folder {} holds no finished model", folder.name),
            "Finish its training, or choose another",
        )
    check_size(file, MAX_CARD_MB)
    match stored := from_json(file.read_bytes(), allow_inf_nan=False):
        case {"format": int(number) | float(number)} if number > CARD_FORMAT:
            raise RefusalError(
                phrase("The model in {} was made by a newer vfdesk", folder.name), "Upgrade vfdesk"
            )
    return stored


def _kind_name(stored: object) -> str:
    match stored:
        case {"format": _, "architecture": {"kind": str(name)}} if name.isprintable():
            return name
    raise ValueError("the card names no format or no kind")


def clinic_models_folder() -> Path:
    """Where the window keeps the models that are trained on this computer."""
    return platformdirs.user_data_path("vfdesk", appauthor=False) / "models"


def released_kinds() -> dict[Path, str]:
    """The name of each released model's kind, by its folder. Finding them imports no subject."""
    kinds = {}
    for folder in (card.parent for card in sorted(RELEASED_MODELS.glob(f"*/{CARD_FILE}"))):
        with _refusing_damaged_card(folder):
            kinds[folder] = _kind_name(_stored_card(folder))
    return kinds


def released_bundles() -> list[Bundle]:
    return [Bundle.open(folder) for folder, kind in released_kinds().items() if find_kind(kind)]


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
