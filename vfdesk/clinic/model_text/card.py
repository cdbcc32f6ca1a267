"""What a model's card says of its task, inputs and data."""

from vfdesk.clinic.model_text.figure import refusing_damage
from vfdesk.exams.estimate import INPUT_LABELS, Evidence
from vfdesk.exams.history import ITEM_LABELS, MEASUREMENTS
from vfdesk.modelling.card import Card

_EVIDENCE = {
    Evidence.CLINICAL: "clinical: trained and tested on real patients",
    Evidence.DERIVED: "derived: its inputs were computed from real tests",
    Evidence.SIMULATED: "simulated: it says nothing of real eyes",
}
_FUSIONS = "frames fused by {frame_fusion}, inputs by {fusion}"


@refusing_damage()
def card_facts(card: Card) -> list[tuple[str, str]]:
    data, target = card.data, card.target
    ages = (
        "{:.0f} to {:.0f} years, median {:.0f}".format(*(data.ages_years[i] for i in (0, 2, 1)))
        if data.ages_years
        else ""
    )
    facts = {
        "Task": f"{card.task}: {card.summary[0].lower()}{card.summary[1:]}",
        "Evidence": _EVIDENCE[card.evidence],
        "Estimates": f"{target.scale.value} {target.pattern} fields" if target else "",
        "Inputs": ", ".join(_input_text(card, name) for name in card.inputs),
        "Trained on": f"{data.examples} examples of {data.eyes} eyes of {data.patients} patients",
        "Ages": ages or "not recorded",
        "Cameras": ", ".join(f"{name} ({count} images)" for name, count in data.cameras.items()),
        "OCT device": ", ".join(card.input_categories.get("oct_device", [""]) or ["not recorded"]),
        "Diagnoses": ", ".join(f"{name} ({count} eyes)" for name, count in data.diagnoses.items()),
        "Data": data.credit,
        "Recipe": _recipe_text(card) if "epochs" in card.recipe else "",
    }
    return [(name, text) for name, text in facts.items() if text]


def _recipe_text(card: Card) -> str:
    recipe = card.recipe
    fusions = _FUSIONS.format(**recipe) if card.acuity else ""
    training = f"{recipe['epochs']} epochs from {recipe['started_from']}"
    return ", ".join(filter(None, (recipe["backbone"], fusions, training)))


def _input_text(card: Card, name: str) -> str:
    label = (ITEM_LABELS | INPUT_LABELS).get(name, name)
    if name in card.input_ranges:
        lowest, highest = card.input_ranges[name]
        unit = f" {MEASUREMENTS[name].unit}" if name in MEASUREMENTS else " µm" * name.startswith("rnfl_")
        unit = " B-scans" if card.acuity else unit
        return f"{label} ({lowest:g} to {highest:g}{unit})"
    return f"{label} ({'/'.join(card.input_categories[name])})" if name in card.input_categories else label
