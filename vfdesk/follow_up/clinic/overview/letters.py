"""Draft letters, made from the Overview's figures by fixed rules, for a clinician to edit."""

from collections.abc import Iterator, Sequence

from vfdesk.exams.alerts import AlertCode
from vfdesk.exams.estimate_wording import loss_text
from vfdesk.exams.identity import Eye
from vfdesk.follow_up.clinic.overview.eyes import EyeOverview
from vfdesk.follow_up.clinic.overview.wording import md_text, pressure_text, rate_text, rnfl_text
from vfdesk.library.records import Patient

_SIDES = {Eye.RIGHT: "right", Eye.LEFT: "left"}
_PLAIN_ALERTS = {
    AlertCode.SUDDEN_DROP: "The last test was clearly worse than before, and needs to be repeated.",
    AlertCode.VERTICAL_PATTERN: "The loss is unusual for glaucoma, so its cause needs to be found.",
    AlertCode.FIXATION_THREAT: "Some of the loss is close to the centre of your sight.",
    AlertCode.RNFL_THINNING: "The scan shows that the nerve layer has become thinner.",
    AlertCode.STRUCTURE_MISMATCH: "The test and the pictures of the eye do not quite agree.",
    AlertCode.UNRELIABLE: "One of the tests may not be reliable, and may need to be repeated.",
}


def colleague_letter(patient: Patient, eyes: Sequence[EyeOverview]) -> str:
    opening = " ".join(filter(None, (f"Re: {patient.name_and_details}", patient.notice)))
    paragraphs = [" ".join(_findings(each)) for each in eyes]
    return "\n\n".join(
        [opening, "Dear colleague,", *paragraphs, *_review(eyes, "The next review is on"), "Yours sincerely,"]
    )


def _findings(overview: EyeOverview) -> Iterator[str]:
    summary, latest, series = overview.summary, overview.summary.latest_field, overview.summary.main_series
    yield f"{_SIDES[overview.eye].capitalize()} eye" + (
        f", {summary.diagnosis.label}." if summary.diagnosis else "."
    )
    if latest and series:
        found = ", ".join(
            filter(None, (md_text(summary), f"stage {summary.stage.name.lower()}" if summary.stage else ""))
        )
        yield f"Last field ({series.label}, {latest.when}): {found or 'no MD'}."
        yield (
            f"Its rate is {rate_text(summary, summary.md_rate)}."
            if summary.md_rate
            else "The series is too short for a rate."
        )
    elif result := overview.result:
        yield (
            f"No field was measured. A model's estimate from the images of {result.when}, which is not a "
            f"measurement, is {loss_text(result.analysed)}."
        )
    else:
        yield "No field was measured."
    yield from (
        f"{text[0].upper()}{text[1:]}." for text in (pressure_text(summary), rnfl_text(summary)) if text
    )
    if summary.current_drops:
        yield f"Drops: {', '.join(summary.current_drops)}."
    yield from (alert.text for alert in summary.alerts if alert.code is not AlertCode.OVERDUE)


def patient_letter(patient: Patient, eyes: Sequence[EyeOverview]) -> str:
    """Drafts the patient's letter. It gives no estimate: a patient could not tell one from a test."""
    opening = " ".join(filter(None, (f"Dear {patient.identity.name or 'patient'},", patient.notice)))
    explained = "The visual field test shows how much each eye sees, straight ahead and to the sides."
    paragraphs = [" ".join(_in_plain_words(each)) for each in eyes]
    closing = "If your sight changes or an eye hurts before then, contact the clinic at once."
    review = _review(eyes, "Your next visit is on") or ["We will let you know the date of your next visit."]
    return "\n\n".join([opening, explained, *paragraphs, f"{review[0]} {closing}", "Yours sincerely,"])


def _in_plain_words(overview: EyeOverview) -> Iterator[str]:
    summary, side, codes = overview.summary, _SIDES[overview.eye], {a.code for a in overview.summary.alerts}
    if summary.latest_field is None:
        yield f"We have no visual field test of your {side} eye that we can go by."
    elif summary.md_db is not None:
        amounts = ((-2, "little or no loss"), (-6, "some early loss"), (-12, "moderate loss"))
        amount = next((text for limit_db, text in amounts if summary.md_db > limit_db), "advanced loss")
        is_local = summary.stage and summary.stage.name != summary.stage.by_mean_alone
        deeper = ", with some areas that are clearly worse" if is_local else ""
        yield f"Over the whole field, the last test of your {side} eye showed {amount}{deeper}."
        if summary.is_worsening or codes & {AlertCode.FAST, AlertCode.ACCELERATING}:
            yield "The tests show that it has been getting worse."
        elif AlertCode.SUDDEN_DROP not in codes:
            yield (
                "The tests so far show no clear worsening."
                if summary.md_rate
                else "It is too early to say whether it is changing."
            )
    else:
        yield f"We tested the visual field of your {side} eye."
    yield from (text for code, text in _PLAIN_ALERTS.items() if code in codes)
    if iop := summary.iop:
        high = ", which is higher than we would like" * (AlertCode.IOP_ABOVE_TARGET in codes)
        yield f"The pressure in this eye was {iop.mmhg:g}{high}."
    if summary.current_drops:
        yield f"Our records show these drops for it: {', '.join(summary.current_drops)}."


def _review(eyes: Sequence[EyeOverview], opening: str) -> list[str]:
    """The sentence on the next review, unless there is none or it is overdue."""
    due = [
        e.summary.next_review for e in eyes if all(a.code is not AlertCode.OVERDUE for a in e.summary.alerts)
    ]
    return [f"{opening} {date}." for date in due[:1] if date]
