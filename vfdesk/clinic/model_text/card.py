"""What a model's card says of its task, inputs and data."""

from vfdesk.clinic.model_text.figure import FigureWording, Metrics, refusing_damaged_figures, wording_of
from vfdesk.exams.estimate import INPUT_LABELS, Evidence
from vfdesk.exams.history import ITEM_LABELS, MEASUREMENTS
from vfdesk.modelling.card import OCT_DEVICE, Card, FieldCard
from vfdesk.modelling.model_kind import kind_named

_EVIDENCE = {
    Evidence.CLINICAL: "clinical: trained and tested on real patients",
    Evidence.DERIVED: "derived: its inputs were computed from real tests",
    Evidence.SIMULATED: "simulated: it says nothing of real eyes",
}


def card_figures(card: Card) -> Metrics:
    """Older cards say that they are simulated only in their evidence."""
    return card.metrics | {"simulated": card.evidence is Evidence.SIMULATED}


@refusing_damaged_figures()
def card_facts(card: Card) -> list[tuple[str, str]]:
    data, wording = card.data, wording_of(kind_named(card.architecture.kind))
    target = card.target if isinstance(card, FieldCard) else None
    ages = (
        "{:.0f} to {:.0f} years, median {:.0f}".format(*(data.ages_years[i] for i in (0, 2, 1)))
        if data.ages_years
        else ""
    )
    facts = {
        "Task": f"{card.task}: {card.summary[0].lower()}{card.summary[1:]}",
        "Evidence": _EVIDENCE[card.evidence],
        "Estimates": f"{target.scale.value} {target.pattern} fields" if target else "",
        "Inputs": ", ".join(_input_text(card, wording, name) for name in card.inputs),
        "Trained on": f"{data.examples} examples of {data.eyes} eyes of {data.patients} patients",
        "Ages": ages or "not recorded",
        "Cameras": ", ".join(f"{name} ({count} images)" for name, count in data.cameras.items()),
        "OCT device": ", ".join(card.input_categories.get(OCT_DEVICE, [""]) or ["not recorded"]),
        "Diagnoses": ", ".join(f"{name} ({count} eyes)" for name, count in data.diagnoses.items()),
        "Data": data.credit,
        "Recipe": _recipe_text(card, wording) if "epochs" in card.recipe else "",
    }
    return [(name, text) for name, text in facts.items() if text]


def _recipe_text(card: Card, wording: FigureWording) -> str:
    recipe = card.recipe
    training = f"{recipe['epochs']} epochs from {recipe['started_from']}"
    return ", ".join(filter(None, (recipe["backbone"], wording.network.format(**recipe), training)))


def _input_text(card: Card, wording: FigureWording, name: str) -> str:
    label = (ITEM_LABELS | INPUT_LABELS).get(name, name)
    if name in card.input_ranges:
        lowest, highest = card.input_ranges[name]
        unit = MEASUREMENTS[name].unit if name in MEASUREMENTS else wording.input_units.get(name, "")
        span = f"{lowest:g} to {highest:g} {unit}".rstrip()
        return f"{label} ({span})"
    return f"{label} ({'/'.join(card.input_categories[name])})" if name in card.input_categories else label
