"""The panels of one eye at one visit. The Fields tab and the report show these same ones."""

from dataclasses import replace

from vfdesk.clinic.comparison import compare, gap_text
from vfdesk.clinic.visits import EyeVisit
from vfdesk.estimates.clinic.visits import VisitEstimate
from vfdesk.exams.analysed import AnalysedEstimate, AnalysedTest
from vfdesk.exams.estimate import INPUT_LABELS
from vfdesk.exams.estimate_wording import finding_facts
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.history import ITEM_LABELS, MEASUREMENTS, History
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.wording import index_facts
from vfdesk.library.records import StoredField, StoredPhotograph, StoredRnfl
from vfdesk.phrases import joined, phrase
from vfdesk.plots.fields import FieldStyle, difference_plot, estimate_plot, field_plot
from vfdesk.plots.panel import Message, Panel, Plot
from vfdesk.plots.text import signed
from vfdesk.subjects.forecast.results import years_text


def photograph_panel(visit: EyeVisit) -> Panel:
    photo = visit.photograph
    if photo is None:
        return Panel("Photograph", visit.eye)
    size = f"{photo.facts.width_px} × {photo.facts.height_px}"
    captions = (
        "Disc box corrected by hand" if photo.corrected_box else "",
        joined(" · ", filter(None, (photo.facts.camera, size, photo.source.name))),
    )
    return Panel("Photograph", visit.eye, _dated(photo, visit), captions)


def measured_plot(visit: EyeVisit, style: FieldStyle, analysed: AnalysedTest | None = None) -> Plot:
    """Plots the visit's field. Given its analysis, the caption has the same index as an estimate's."""
    if visit.field is None:
        return Message(Panel("Measured field", visit.eye), "This eye has no measured field.")
    test = visit.field.test
    subtitle = phrase("{} {} · {}", test.scale.value, test.grid.name, _dated(visit.field, visit))
    if test.field is None:
        text = "This export has the perimeter's indices but no point values. The Analysis tab shows them."
        return Message(Panel("Measured field", visit.eye, subtitle), text)
    index = f"MS {test.field.mean_sensitivity_db:.1f} dB"
    if analysed and analysed.analysis:
        facts = dict(index_facts(analysed.analysis))
        index = next((f"{name} {facts[name]}" for name in ("MD", "Mean defect") if name in facts), index)
    first = joined(" · ", filter(None, (index, test.strategy)))
    panel = Panel("Measured field", visit.eye, subtitle, (first, _reliability(test)))
    return field_plot(test.field, visit.eye, style, panel)


def estimated_plot(
    eye: Eye, result: VisitEstimate | str, style: FieldStyle, when: VisitTime | None = None
) -> Plot:
    """Plots an estimate. Text in its place is the reason that there is none."""
    if isinstance(result, str):
        return Message(Panel("No estimate", eye), result, warning=True)
    plot = estimate_plot(result.analysed, eye, style)
    if when:  # where no photograph stands beside it to give the date
        used, model = result.estimate.inputs_used, result.estimate.model
        used_oct = any(key.startswith(("rnfl", "bscan")) for key in used)
        if used_oct and "image" in used:  # any longer, and the model's version is cut off
            origin = phrase("Photo+OCT, {} · model {}", when, model.version)
        else:
            origin = phrase("From {}, {} · model {}", "OCT" if used_oct else "photo", when, model.version)
        captions = (plot.panel.captions[0], origin)
        return replace(plot, panel=replace(plot.panel, captions=captions))
    return plot


def comparison_plot(
    visit: EyeVisit, result: VisitEstimate | None, style: FieldStyle, instead: AnalysedEstimate | None = None
) -> Plot:
    if result is None or result.compared is None or result.compared.test.analysis is None:
        return Message(Panel("Difference", visit.eye), "A comparison needs a measured field and an estimate.")
    estimated = instead or result.analysed
    estimate, comparison = estimated.estimate, compare(result.compared.test, estimated)
    if comparison is None:
        text = "There are no normal values for this kind of field, so the estimate cannot be converted to it."
        return Message(Panel("Difference", visit.eye), text)
    source = "photo" if "image" in estimate.inputs_used else "OCT"
    gap = gap_text(result.when, result.compared.field.when, estimate.years_ahead, source)
    captions = (
        phrase(
            "Mean {} dB · mean absolute {:.1f} dB", signed(comparison.mean_db, 1), comparison.mean_absolute_db
        ),
        phrase("{} of {} points within the interval", comparison.points_inside, comparison.points),
    )
    panel = Panel("Estimate − test", visit.eye, gap, captions, estimated=True)
    return difference_plot(comparison.db, estimate.field.grid, visit.eye, style, panel)


def findings(result: VisitEstimate) -> dict[str, str]:
    """What a clinician reads first, with the one caveat that matters."""
    verdict = {"Against the test": result.compared.verdict.text} if result.compared else {}
    return verdict | dict(finding_facts(result.analysed)) | {"Bear in mind": result.analysed.notes[0]}


def estimate_facts(result: VisitEstimate) -> dict[str, str]:
    """What must go wherever the estimate goes."""
    estimate, model = result.estimate, result.estimate.model
    years, when = estimate.years_ahead, result.when
    scanned = phrase("the scan of {}", when) if "bscan" in estimate.inputs_used else ""
    facts = {
        "Model": phrase(
            "“{}” {} ({}); {} evidence", model.name, model.version, model.checksum[:8], model.evidence.value
        ),
        "Inputs used": inputs_text(estimate.inputs_used, result.history, result.rnfl),
        "Stands for": phrase("{} after the photograph of {}", years_text(years), when) if years else scanned,
        "Not used": inputs_text(estimate.inputs_unused, History()),
        "Norms": result.analysed.norms,
        "Notes": joined(" ", result.analysed.notes),
    }
    return {name: text for name, text in facts.items() if text}


def inputs_text(keys: tuple[str, ...], history: History, rnfl: StoredRnfl | None = None) -> str:
    """Lists the inputs, with the values that the history and the RNFL have for them."""
    # The five thicknesses are named once.
    keys = tuple(dict.fromkeys("rnfl" if key.startswith("rnfl_") else key for key in keys))
    labels = ITEM_LABELS | INPUT_LABELS | {"rnfl": _rnfl_text(rnfl) if rnfl else "RNFL values"}
    for key, value in history.known_items().items():
        if key in MEASUREMENTS:
            labels[key] += f" {value:g} {MEASUREMENTS[key].unit}"
        elif isinstance(value, bool):
            labels[key] = phrase("{}: yes", labels[key]) if value else phrase("{}: no", labels[key])
        else:
            labels[key] += f" {value}"
    return joined(", ", (labels.get(key, key) for key in keys))


def _rnfl_text(stored: StoredRnfl) -> str:
    values = joined(", ", (f"{name[0].upper()} {um:.0f}" for name, um in stored.rnfl.quadrants_um.items()))
    return phrase("RNFL of {} ({} µm)", stored.when, values)


def _dated(exam: StoredPhotograph | StoredField, visit: EyeVisit) -> str:
    remark = " (left out)" if exam.left_out else "" if exam.when == visit.when else " (other visit)"
    return f"{exam.when}{remark}"


def _reliability(test: FieldTest) -> str:
    if flags := test.flags:
        return f"⚠ {', '.join(flags)}"
    rates = test.reliability
    named = (("FP", rates.false_positives), ("FN", rates.false_negatives), ("FL", rates.fixation_losses))
    return (
        joined(" · ", (f"{name} {rate:.0%}" for name, rate in named if rate is not None))
        or "Reliability not stated"
    )
