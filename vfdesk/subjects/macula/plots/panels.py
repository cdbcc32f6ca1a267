"""The titled plots of a macular scan, the same in the window and on paper."""

from vfdesk.phrases import joined, phrase
from vfdesk.plots.facts import Facts
from vfdesk.plots.panel import Message, Panel, Plot
from vfdesk.subjects.macula.clinic.charts import MacularVisit
from vfdesk.subjects.macula.plots import points
from vfdesk.subjects.macula.plots.thickness import ThicknessPlot
from vfdesk.subjects.macula.results.findings import FieldAgreement, MaculaFindings, agreements, is_concordant
from vfdesk.subjects.macula.results.wording import findings_facts

_NO_FIELD = (
    "There is no reliable Humphrey 10-2, 24-2 or 30-2 of this eye with a pattern deviation "
    "within six months of the scan."
)


def map_plot(visit: MacularVisit) -> ThicknessPlot | Message:
    eye = visit.scan.eye
    if visit.macula is None:
        return Message(Panel("GCIPL thickness", eye), visit.refusal, warning=True)
    key = "Spots: each stimulus's ganglion cells" if visit.findings else ""
    if visit.findings and visit.findings.prediction:
        key += "; black if thin; numbered by cluster"
    return ThicknessPlot(Panel("GCIPL thickness", eye, key), visit.macula, visit.findings)


def point_plots(visit: MacularVisit, findings: MaculaFindings) -> tuple[Plot, Plot, Plot]:
    """The prediction, the measured field, and their agreement."""
    eye, prediction, measured = visit.scan.eye, findings.prediction, visit.measured
    mark = "SIMULATED · " * findings.macula.simulated
    if prediction:
        panel = Panel("Predicted defects", eye, phrase("{}GCIPL, µm", mark), estimated=True)
    else:
        panel = Panel("GCIPL at each point, µm", eye, phrase("{}Not compared with norms", mark))
    own = points.thickness_at_points(panel, findings)
    title = "Measured pattern deviation"
    if measured is None:
        alone = Message(Panel("Agreement", eye), "It needs a measured field. Import or type one.")
        return own, Message(Panel(title, eye), _NO_FIELD), alone
    field = points.pattern_deviation(
        Panel(title, eye, phrase("{}The nearest test of each point", mark)), eye, measured
    )
    if prediction is None:
        return own, field, Message(Panel("Agreement", eye), "It needs norms that suit this eye.")
    rule = "Defects that repeat" if measured.is_repeated else "Not all repeated: p < 2% once counts"
    panel = Panel("Agreement", eye, f"{mark}{rule}")
    return own, field, points.agreement_plot(panel, eye, agreements(prediction, measured))


def macula_facts(visit: MacularVisit) -> Facts:
    findings, measured = visit.findings, visit.measured
    facts = {"Refused": visit.refusal} if findings is None else findings_facts(findings)
    if findings and findings.prediction and measured:
        by_point = agreements(findings.prediction, measured)
        both, thin, field, _ = map(by_point.count, FieldAgreement)
        verdict = (
            "Two contiguous points agree" if is_concordant(by_point) else "No two contiguous points agree"
        )
        facts["Agreement"] = phrase(
            "{}: {} thin and defective, {} thin only, {} defective only", verdict, both, thin, field
        )
    if measured:
        facts["Fields"] = joined(
            ", ",
            (name + " (twice)" * (measured.tests.count(name) > 1) for name in dict.fromkeys(measured.tests)),
        )
    if "Caution" in facts:
        facts["Caution"] = facts.pop("Caution")
    panel = Panel(phrase("{}, {}", visit.scan.facts.pattern.label, visit.scan.when), visit.scan.eye)
    return Facts(panel, facts, name_width=70, strong=("Refused", "No flags", "Agreement"))
