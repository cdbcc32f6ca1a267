"""Whether a model's evidence and its OCT device suit a case, in the same words for every model."""

from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import Evidence
from vfdesk.modelling.card import OCT_DEVICE, Card
from vfdesk.phrases import phrase

_SIMULATED = "SIMULATED: the model learned from simulated eyes, and says nothing of real ones."


def require_real_model(card: Card) -> None:
    """Refuses a simulated model, where the inputs cannot show that they are simulated too."""
    if card.evidence is Evidence.SIMULATED:
        raise RefusalError(
            phrase("The model {} learned from simulated eyes, not from real ones", card.name),
            "Choose a clinical model",
        )


def check_evidence(card: Card, *, simulated_input: bool, remedy: str) -> None:
    if card.evidence is Evidence.SIMULATED and not simulated_input:
        raise RefusalError(
            phrase("The model {} learned from simulated eyes, and refuses a real patient", card.name), remedy
        )


def scan_notes(card: Card, *devices: str) -> list[str]:
    if card.evidence is Evidence.SIMULATED:
        return [_SIMULATED]
    return [note for device in devices for note in device_notes(card, device)]


def device_notes(card: Card, device: str) -> list[str]:
    known = card.input_categories.get(OCT_DEVICE, [])
    if device.casefold() in map(str.casefold, known):
        return []
    # A file's own words for its device are free text, which a de-identified report must not quote.
    theirs = f" ({', '.join(known)})" if known else ""
    return [f"The model may have learned from another OCT device{theirs}. Devices differ by several µm."]
