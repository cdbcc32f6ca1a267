"""What an evaluation or a comparison found, in sentences."""

from vfdesk import SIMULATED_NOTICE
from vfdesk.clinic.model_text.figure import Metrics, figure, refusing_damaged_figures, wording_of
from vfdesk.exams.field_test import ReliabilityLimits
from vfdesk.modelling.model_kind import ModelKind


@refusing_damaged_figures()
def headline(kind: ModelKind, metrics: Metrics) -> str:
    labels = wording_of(kind).labels
    key = next(key for key in labels if key in metrics)
    name, style = labels[key]
    return f"{name}: {figure(metrics, key, style)}; baseline {figure(metrics['baseline'], key, style, False)}"


@refusing_damaged_figures()
def scope(metrics: Metrics) -> str:
    text = (
        f"{metrics['examples']} examples of {metrics['eyes']} eyes of {metrics['patients']} patients; "
        f"{metrics['method']}. Intervals are 95%, by patient. The baseline is {metrics['baseline']['name']}."
    )
    if metrics.get("simulated"):
        text = f"{SIMULATED_NOTICE}. {text}"
    if "note" in metrics:
        text += f" {metrics['note']}"
    if metrics["training_patients_left_out"]:
        text += (
            f" Left out, as the model was trained on them: {metrics['training_patients_left_out']} patients."
        )
    if "unreliable_left_out" in metrics:
        limits = ReliabilityLimits(metrics.get("reliability_limits", ReliabilityLimits.STANDARD))
        text += f" Tests left out for {limits.in_words}: {metrics['unreliable_left_out']}."
    return text + (f" Refused and not scored: {metrics['refused']} rows." if metrics["refused"] else "")


def comparison_text(kind: ModelKind, name: str, comparison: Metrics) -> str:
    if comparison.get("is_itself"):
        return f"No other model is in use, to compare {name} with. Its baseline is among the figures."
    if "other_figures" in comparison:
        own, theirs = headline(kind, comparison["figures"]), headline(kind, comparison["other_figures"])
        same = f"On the same {comparison['examples']} examples"
        return f"{same}:\n{name}. {own}.\n{comparison['other']}. {theirs}."
    if own_text := wording_of(kind).comparison:
        return own_text(name, comparison)
    other, interval = comparison["other"], comparison["mae_difference_interval"]
    if interval is None or interval[0] <= 0 <= interval[1]:
        verdict = "Neither is shown to be better."
    else:
        verdict = f"{name} is {'better' if interval[1] < 0 else 'worse'}."
    unit = comparison.get("unit", "dB")
    text = (
        f"On the same {comparison['examples']} examples of {comparison['patients']} patients, "
        f"{name} has an MAE of {comparison['mae']:.2f} {unit} "
        f"and {other} of {comparison['other_mae']:.2f} {unit}: "
        f"a paired difference of {figure(comparison, 'mae_difference', '+.2f')} {unit}. {verdict}"
    )
    if "instead_of" in comparison:
        text = f"{comparison['instead_of']} estimates another kind of field, so it cannot be scored. {text}"
    if comparison["severe_bias"] is None:
        return text
    biases = (figure(comparison, key, "+.1f") for key in ("severe_bias", "other_severe_bias"))
    return text + " In eyes under 15 dB their errors in mean sensitivity are {} and {} dB.".format(*biases)
