"""The form in which a library keeps adopted models: one document lists them, and their files are originals.

Commands that are given files read this at start-up, so it imports no database library.
"""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import StringConstraints, TypeAdapter, ValidationError

from vfdesk.errors import RefusalError

DOCUMENT = "adopted models"
SUFFIX = ".vfm"  # of each original that is a model's file
ADOPTED, UNDONE = "adopted model", "undid adoption"  # in the audit trail

# A workstation unpacks a model under these names, so none may lead out of its folder.
_FileName = Annotated[str, StringConstraints(pattern=r"^[^./\\:][^/\\:]*$")]
_Original = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}\.vfm$")]


@dataclass(frozen=True, slots=True)
class KeptModel:
    name: _FileName
    version: str
    kind: str
    duty: str
    serves: bool  # one that no longer does stays, because stored estimates name it
    adopted_by: str
    adopted_on: str
    files: dict[_FileName, _Original]

    @property
    def checksum(self) -> str:
        return self.files["card.json"].removesuffix(SUFFIX)


_LIST = TypeAdapter(list[KeptModel])


def kept_models(document: Any) -> list[KeptModel]:
    """The last adopted comes first."""
    try:
        return _LIST.validate_python(document["models"]) if document else []
    except (ValidationError, LookupError, TypeError):
        raise RefusalError(
            "The library's list of adopted models is damaged", "Restore a backup into a new library"
        ) from None


def as_document(models: list[KeptModel]) -> dict[str, Any]:
    return {"models": _LIST.dump_python(models)}


def originals_named(document: Any) -> set[str]:
    """They belong to no patient and no examination, and are needed all the same."""
    return {original for model in kept_models(document) for original in model.files.values()}
