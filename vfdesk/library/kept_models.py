"""The form in which a library keeps adopted models: one document lists them, and their files are originals.

Commands that are given files read this at start-up, and so does the window, so it imports no slow library.
"""

import re
from dataclasses import asdict, dataclass
from typing import Any

from vfdesk.errors import RefusalError

DOCUMENT = "adopted models"
RECALIBRATIONS = "recalibrations"  # the document of what is applied to the models' answers
SUFFIX = ".vfm"  # of each original that is a model's file
ADOPTED, UNDONE = "adopted model", "undid adoption"  # in the audit trail

# A workstation unpacks a model under these names, so none may lead out of its folder.
_FILE_NAME = re.compile(r"[^./\\:][^/\\:]*")
_ORIGINAL = re.compile(r"[0-9a-f]{64}\.vfm")


@dataclass(frozen=True, slots=True)
class KeptModel:
    name: str
    version: str
    kind: str
    duty: str
    serves: bool  # a model that no longer serves is kept, because stored estimates name it
    adopted_by: str
    adopted_on: str
    files: dict[str, str]  # each file's name, and the name of its original

    def __post_init__(self) -> None:
        names, originals = (self.name, *self.files), (*self.files.values(), self.files["card.json"])
        if not all(map(_FILE_NAME.fullmatch, names)) or not all(map(_ORIGINAL.fullmatch, originals)):
            raise ValueError("a name could lead out of its folder")

    @property
    def checksum(self) -> str:
        return self.files["card.json"].removesuffix(SUFFIX)


def kept_models(document: Any) -> list[KeptModel]:
    """Lists the models of the document, the last adopted first."""
    try:
        return [KeptModel(**each) for each in document["models"]] if document else []
    except (ValueError, LookupError, TypeError, AttributeError):
        raise RefusalError(
            "The library's list of adopted models is damaged", "Restore a backup into a new library"
        ) from None


def as_document(models: list[KeptModel]) -> dict[str, Any]:
    return {"models": [asdict(model) for model in models]}


def originals_named(document: Any) -> set[str]:
    """Returns the originals that are the models' files. They are needed, though no examination uses them."""
    return {original for model in kept_models(document) for original in model.files.values()}
