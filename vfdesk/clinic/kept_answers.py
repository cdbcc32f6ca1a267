"""Asks a model only what it has not been asked before, by any workstation."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from vfdesk.clinic.settings_digest import digest, release_digest
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.library.library import Library
from vfdesk.library.records import Json
from vfdesk.modelling.serving import Serving


@dataclass(frozen=True, slots=True)
class Question:
    library: Library
    examination_key: int  # the answer is erased with it
    filed: tuple[int, Eye]
    models: str
    digest: str

    @classmethod
    def of(
        cls, library: Library, serving: Serving, examination_key: int, filed: tuple[int, Eye], *inputs: object
    ) -> Self:
        """`inputs` are JSON values, and must hold everything that the answer depends on."""
        models = digest(release_digest(), [(each.kind, each.duty, each.checksum) for each in serving.adopted])
        return cls(library, examination_key, filed, models, digest(models, filed[1].value, inputs))

    def kept(self) -> Json | None:
        return self.library.answers.get(self.examination_key, self.digest)

    def keep(self, answer: Json) -> None:
        with suppress(RefusalError):  # a busy or full library costs only the time of asking again
            self.library.answers.keep(self.examination_key, self.filed, self.models, self.digest, answer)
