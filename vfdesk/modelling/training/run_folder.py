"""What a training run keeps beside its bundle, in `training/`: enough to resume, and each fold's weights."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from vfdesk.atomic_files import write_whole
from vfdesk.errors import RefusalError
from vfdesk.modelling.fingerprints import Fingerprints
from vfdesk.phrases import phrase

_FINGERPRINTS = TypeAdapter(list[Fingerprints])


@dataclass(frozen=True, slots=True)
class RunFolder:
    out: Path

    def claim(self, settings: dict[str, Any]) -> None:
        """Starts a run, or goes on with the very same one. Nothing else in a folder is ever overwritten."""
        marker = self.out / "training" / "settings.json"
        text = json.dumps(settings, indent=1, sort_keys=True)
        if marker.is_file() and marker.read_text("utf-8") == text:
            return
        if self.out.is_file() or any(path.is_file() for path in self.out.rglob("*")):
            raise RefusalError(
                phrase(
                    "{} already holds other files, or a run with another cohort or other settings",
                    self.out.name,
                ),
                "Choose a new folder, or repeat the same command to resume",
            )
        self.out.mkdir(mode=0o700, parents=True, exist_ok=True)
        marker.parent.mkdir(exist_ok=True)
        write_whole(marker, [text.encode()], owner_only=False)

    def fold(self, fold: str | None) -> Path:
        """Returns a fold's folder, or the final model's for None.

        The name is the user's text, so is hashed.
        """
        return (
            self.out
            / "training"
            / ("final" if fold is None else hashlib.sha256(fold.encode()).hexdigest()[:8])
        )

    def fingerprints(self, fold: str | None) -> list[Fingerprints]:
        """Returns the patients that a finished fold's weights have seen. It is empty for any other fold."""
        path = self.fold(fold) / "seen.json"
        if fold is None or not path.is_file():
            return []
        try:
            return _FINGERPRINTS.validate_json(path.read_bytes())
        except ValueError:
            raise RefusalError(
                phrase("The record of a fold of {} is damaged", self.out.name),
                phrase("Delete {}", path.parent),
            ) from None

    def mark_finished(self, fold: str, seen: list[Fingerprints]) -> None:
        write_whole(self.fold(fold) / "seen.json", [_FINGERPRINTS.dump_json(seen)], owner_only=False)
