"""The models that a person chose in 0.1.0, which kept only their names, in five documents."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

from vfdesk.errors import RefusalError
from vfdesk.library.kept_models import DOCUMENT, RECALIBRATIONS
from vfdesk.phrases import phrase

# Each document maps keys to names. These give the kind and the duty of the model under a key.
EARLIER_DOCUMENTS = {
    "default model": ("field", "photograph"),
    "forecast models": ("forecast", "forecast {key}"),
    "screening-models": ("{key}", "{key}"),
    "acuity-model": ("acuity", "acuity"),
    "gcipl model": ("gcipl", "gcipl"),
}
MODEL_DOCUMENTS = (DOCUMENT, RECALIBRATIONS, *EARLIER_DOCUMENTS)  # all that say which models serve


@dataclass(frozen=True, slots=True)
class EarlierChoice:
    document: str
    key: str
    name: str
    kind: str
    duty: str

    def refusal(self) -> RefusalError:
        return RefusalError(
            phrase(
                "The model {} was chosen in vfdesk 0.1.0, and this computer has no usable copy of it",
                self.name,
            ),
            phrase(
                "Run `vfdesk serving` on the computer that has, which puts it in the library; or adopt "
                "another; or give it up with `vfdesk unadopt {}`",
                self.name,
            ),
        )

    def refuse(self) -> NoReturn:
        """No other model answers in its place unasked."""
        raise self.refusal()


def earlier_choices(stored: Mapping[str, Any]) -> list[EarlierChoice]:
    return [
        EarlierChoice(document, key, name, kind.format(key=key), duty.format(key=key))
        for document, (kind, duty) in EARLIER_DOCUMENTS.items()
        for key, name in (stored.get(document) or {}).items()
    ]
