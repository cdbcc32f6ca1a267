"""What the single-field page holds. The window and the report each arrange it to suit their shape."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from vfdesk.exams import wording
from vfdesk.exams.analysed import AnalysedEstimate, AnalysedTest, Figure
from vfdesk.exams.estimate_wording import finding_facts, hemifield_text, loss_text
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.wording import percent
from vfdesk.perimetry.grids import Scale
from vfdesk.perimetry.sectors import usual_regions
from vfdesk.phrases import joined, phrase
from vfdesk.plots.deviation_maps import DeviationMaps
from vfdesk.plots.facts import Facts
from vfdesk.plots.fields import FieldStyle, estimate_plot, field_plot, kind_label
from vfdesk.plots.grid_plot import GridPlot
from vfdesk.plots.panel import Message, Panel, Plot

_NAME_WIDTH = 92
_HEADLINES = ("Mean", "MD", "Mean defect", "PSD", "sLV", "VFI", "Hemifield test", "Stage", "Low reliability")


@dataclass(frozen=True, slots=True)
class SingleField:
    pairs: tuple[tuple[Plot, Plot], ...]  # maps that are read together; none for a summary
    facts: tuple[Facts, ...]
    notes: Facts
    symbols_under_numbers: bool = False  # a page with room for it keeps each later pair in one column


def measured_page(analysed: AnalysedTest, eye: Eye, when: VisitTime, left_out: bool = False) -> SingleField:
    test, analysis = analysed.test, analysed.analysis
    sections = {
        f"{test.scale.value} {test.grid.name}": [
            ("Tested", f"{when}{' (left out of trends)' * left_out}"),
            *wording.conduct_facts(analysed),
        ],
        "Perimeter's indices" if analysed.from_device else "Indices": (
            wording.tested_index_facts(analysed) + wording.severity_facts(analysis) if analysis else []
        ),
        "Perimeter's own figures": wording.device_facts(analysed),
    }
    facts = tuple(_facts(Panel(title, eye), entries) for title, entries in sections.items() if entries)
    notes = _notes(analysed, estimated=False)
    if analysis is None:
        return SingleField((), facts, notes)
    title = "Values, dB" if test.scale is Scale.OCTOPUS else "Thresholds, dB"
    values = field_plot(analysis.field, eye, FieldStyle.NUMBERS, Panel(title, eye))
    greyscale = field_plot(analysis.field, eye, FieldStyle.GREYSCALE, Panel("Greyscale", eye))
    return _page(DeviationMaps(analysis, eye), (values, greyscale), facts, notes)


def estimated_page(
    analysed: AnalysedEstimate, eye: Eye, photographed: VisitTime, made_from: Mapping[str, str]
) -> SingleField:
    estimate, analysis = analysed.estimate, analysed.analysis
    source = "photograph" if "image" in estimate.inputs_used else "OCT"
    about = [("Not a test", phrase("estimated from the {} of {}", source, photographed))]
    about += [(name, text) for name, text in made_from.items() if name not in ("Norms", "Notes")]
    # PSD and VFI go by local loss, which an estimate smooths away.
    indices = [("Mean", loss_text(analysed)), ("Superior − inferior", hemifield_text(analysed))]
    indices += finding_facts(analysed)[1:]
    chances = [(name, percent(chance)) for name, chance in analysed.chances.items()]
    facts = (
        _facts(Panel(kind_label(estimate.field), eye, estimated=True), about),
        _facts(Panel("Indices", eye, estimated=True), indices),
        Facts(Panel(analysed.chances_title, estimated=True), dict(chances), 158, strong=dict(chances)),
    )
    maps = DeviationMaps(analysis, eye, estimated=True)
    values = _retitled(estimate_plot(estimate, eye, FieldStyle.NUMBERS), "Values, dB")
    greyscale = _retitled(estimate_plot(estimate, eye, FieldStyle.GREYSCALE), "Greyscale")
    return _page(maps, (values, greyscale), facts, _notes(analysed, estimated=True))


def _page(
    maps: DeviationMaps, values: tuple[Plot, Plot], facts: tuple[Facts, ...], notes: Facts
) -> SingleField:
    analysis = maps.analysis
    humphrey = analysis.field.scale is Scale.HUMPHREY and analysis.has_deviations
    if humphrey:  # the other layouts have their regions as a map
        panel = Panel("Sectors, mean deviation", estimated=maps.estimated)
        facts += (Facts(panel, dict(wording.region_facts(analysis)), 114),)
    return SingleField((values, *_deviation_pairs(maps)), facts, notes, symbols_under_numbers=humphrey)


def _retitled(plot: GridPlot, title: str) -> GridPlot:
    """Drops the interval and the model from a map, since the page states them once beside the maps."""
    return replace(plot, panel=replace(plot.panel, title=title, subtitle="", captions=()))


def _deviation_pairs(maps: DeviationMaps) -> list[tuple[Plot, Plot]]:
    analysis = maps.analysis
    regions = maps.regions(f"{usual_regions(analysis.field.grid).unit.capitalize()}s")
    if not analysis.has_deviations:
        text = "There are no normal values for this field, so no deviations and no stage. See the notes."
        missing = Message(Panel("Deviations", maps.eye, estimated=maps.estimated), text)
        return [(regions, missing)]
    if analysis.field.scale is Scale.HUMPHREY:
        return [
            (maps.total("Total deviation"), maps.total_probability("Total deviation, p")),
            (maps.pattern("Pattern deviation"), maps.pattern_probability("Pattern deviation, p")),
        ]
    second = (
        maps.total_probability("Probabilities") if analysis.norms else maps.corrected_comparisons("Corrected")
    )
    return [(maps.comparisons("Comparisons"), second), (maps.defect_curve("Defect curve"), regions)]


def _facts(panel: Panel, entries: wording.Facts) -> Facts:
    return Facts(panel, dict(entries), _NAME_WIDTH, _HEADLINES)


def _notes(analysed: AnalysedTest | AnalysedEstimate, estimated: bool) -> Facts:
    analysis = analysed.analysis
    notes = [*analysed.notes]
    if analysis:
        notes += [usual_regions(analysis.field.grid).note]
        is_theirs = isinstance(analysed, AnalysedTest) and Figure.HEMIFIELD in analysed.from_device
        notes += [wording.HEMIFIELD_CAVEAT] if analysis.hemifield and not is_theirs else []
    entries = {"Norms": analysed.norms or "None", "Notes": joined("\n", notes)}
    return Facts(Panel("Basis", estimated=estimated), entries, 44)
