"""What an evaluation or a comparison found, in sentences."""

from vfdesk.clinic.model_text.figure import Metrics, figure, refusing_damage
from vfdesk.clinic.model_text.labels import HEATMAP_CHECKS, labels_of
from vfdesk.subjects.macula.clinic.figures import norms_comparison_text


@refusing_damage()
def headline(metrics: Metrics) -> str:
    key = next(key for key in labels_of(metrics) if key in metrics)
    name, style = labels_of(metrics)[key]
    return f"{name}: {figure(metrics, key, style)}; baseline {figure(metrics['baseline'], key, style, False)}"


@refusing_damage()
def scope(metrics: Metrics) -> str:
    text = (
        f"{metrics['examples']} examples of {metrics['eyes']} eyes of {metrics['patients']} patients; "
        f"{metrics['method']}. Intervals are 95%, by patient. The baseline is {metrics['baseline']['name']}."
    )
    if "note" in metrics:
        text += f" {metrics['note']}"
    if metrics["training_patients_left_out"]:
        text += (
            f" Left out, as the model was trained on them: {metrics['training_patients_left_out']} patients."
        )
    if unreliable := metrics.get("unreliable_left_out"):
        text += f" Tests left out for false positives over 15%: {unreliable}."
    return text + (f" Refused and not scored: {metrics['refused']} rows." if metrics["refused"] else "")


def comparison_text(name: str, comparison: Metrics) -> str:
    if comparison.get("is_itself"):
        return f"No other model is in use, to compare {name} with. Its baseline is among the figures."
    if "other_figures" in comparison:
        own, theirs = headline(comparison["figures"]), headline(comparison["other_figures"])
        same = f"On the same {comparison['examples']} examples"
        return f"{same}:\n{name}. {own}.\n{comparison['other']}. {theirs}."
    if "mae" not in comparison:
        return norms_comparison_text(name, comparison)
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


def explanations_text(checks: Metrics) -> str:
    lines = [f"{label}: {figure(checks, key, style)}" for key, (label, style) in HEATMAP_CHECKS.items()]
    seen = f"{checks['training_patients']} of whom the model was trained on"
    return "\n".join([f"Heatmaps of {checks['eyes']} eyes of {checks['patients']} patients, {seen}", *lines])
