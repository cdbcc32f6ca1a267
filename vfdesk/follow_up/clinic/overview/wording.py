"""An eye's Overview in words."""

from vfdesk.clinic.summary import EyeSummary
from vfdesk.exams.alerts import AlertCode
from vfdesk.exams.estimate_wording import glaucoma_text, loss_text, sides_text, stage_text
from vfdesk.exams.overview_line import Line, Tone
from vfdesk.exams.series_wording import rate
from vfdesk.exams.wording import number
from vfdesk.follow_up.clinic.overview.eyes import EyeOverview
from vfdesk.perimetry.grids import Scale
from vfdesk.perimetry.progression import MIN_TESTS, MIN_YEARS
from vfdesk.perimetry.trends import Trend
from vfdesk.phrases import joined, phrase


def _is_octopus(summary: EyeSummary) -> bool:
    return bool(summary.main_series and summary.main_series.scale is Scale.OCTOPUS)


def md_text(summary: EyeSummary) -> str:
    """States MD with the sign that this perimeter's users expect. Empty without an MD."""
    if summary.md_db is None:
        return ""
    if _is_octopus(summary):
        return phrase("Mean defect {} dB", number(-summary.md_db, 1))
    return f"MD {number(summary.md_db, 1)} dB"


def rate_text(summary: EyeSummary, trend: Trend) -> str:
    return phrase("{}, + is loss", rate(trend.negated(), "dB")) if _is_octopus(summary) else rate(trend, "dB")


def pressure_text(summary: EyeSummary) -> str:
    iop, target_mmhg = summary.iop, summary.target_iop_mmhg
    taken = joined(", ", (str(iop.when), iop.method.value)) if iop and iop.method else iop and iop.when
    parts = (
        iop and phrase("IOP {:g} mmHg ({})", iop.mmhg, taken),
        target_mmhg and phrase("target {:g} mmHg", target_mmhg),
    )
    return joined(", ", (part for part in parts if part))


def rnfl_text(summary: EyeSummary) -> str:
    if not summary.rnfl:
        return ""
    first, last = summary.rnfl[0], summary.rnfl[-1]
    now = f"RNFL {last.rnfl.mean_um:.0f} µm ({last.when})"
    return now if first is last else phrase("{}, from {:.0f} µm ({})", now, first.rnfl.mean_um, first.when)


def eye_lines(overview: EyeOverview) -> list[Line]:
    """An eye's lines, in the order that a clinician needs them."""
    summary, result, recent = overview.summary, overview.result, overview.summary.recent_md_rate
    headline = joined(" · ", filter(None, (md_text(summary), summary.stage.name if summary.stage else "")))
    lines = [Line(headline or ("No MD" if summary.series else "No measured field"), Tone.HEADLINE)]
    if summary.stage and summary.stage.name != summary.stage.by_mean_alone:
        lines.append(Line(phrase("Staged {}", summary.stage.reason), Tone.ASIDE))
    if summary.md_rate:
        lines.append(Line(phrase("Rate {}", rate_text(summary, summary.md_rate))))
        if recent and recent is not summary.md_rate:
            lines.append(Line(phrase("Recent rate {}", rate_text(summary, recent))))
    elif summary.series:
        lines.append(Line(phrase("A rate needs {} tests over {:g} years", MIN_TESTS, MIN_YEARS), Tone.ASIDE))
    lines += [
        Line(phrase("Seen: {}", each.text), Tone.ASIDE)
        if each.seen
        else Line(phrase("⚠ {}. {}", each.code.label, each.text), Tone.ALERT)
        for each in summary.alerts
    ]
    if result:
        if result.compared and (verdict := result.compared.verdict):
            is_alerted = any(each.text == verdict.sentence for each in summary.alerts)
            lines.append(Line(verdict.advice if is_alerted else verdict.text, Tone.ESTIMATE))
        else:
            text = phrase("Estimate: {}; {}", loss_text(result.analysed), stage_text(result.analysed))
            lines.append(Line(text, Tone.ESTIMATE))
            if result.estimate.sides:
                lines.append(Line(phrase("Worse hemifield: {}", sides_text(result.analysed)), Tone.ESTIMATE))
            if chance := result.estimate.glaucoma:
                lines.append(Line(phrase("Chance of glaucoma {}.", glaucoma_text(chance)), Tone.ESTIMATE))
        lines.append(Line(result.analysed.notes[0], Tone.PLAIN if result.estimate.notes else Tone.ASIDE))
    care = (summary.diagnosis and summary.diagnosis.label, joined(", ", summary.current_drops))
    review = phrase("Next review {}", summary.next_review) if summary.next_review else ""
    raised = {each.code for each in summary.alerts}  # these give their own figures
    pressure = "" if AlertCode.IOP_ABOVE_TARGET in raised else pressure_text(summary)
    rnfl = "" if AlertCode.RNFL_THINNING in raised else rnfl_text(summary)
    lines.append(Line(joined(" · ", filter(None, (pressure, rnfl, *care, review)))))
    return [line for line in lines if line.text]
