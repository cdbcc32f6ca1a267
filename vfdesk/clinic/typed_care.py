"""Pressures, targets, the next review and treatments, as they are typed."""

import calendar
import datetime as dt
import re
from collections.abc import Collection, Mapping

from vfdesk.clinic.typed import typed_visit
from vfdesk.clinic.typed_dates import typed_date
from vfdesk.clinic.visits import visit_written
from vfdesk.errors import RefusalError
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.treatment import Therapy
from vfdesk.library.library import Library
from vfdesk.library.records import Chart
from vfdesk.phrases import phrase

_INTERVAL = re.compile(r"(?:in )?(\d{1,3}) ?(d|w|m|y)(?:ays?|eeks?|ks?|onths?|o|ears?|rs?)?", re.IGNORECASE)


def care_visit(chart: Chart, typed: str) -> VisitTime:
    """Reads the typed time of a visit. It must be a date, unless the chart's visits go by years."""
    when, born, visits = typed_visit(typed), chart.patient.identity.birth_date, chart.visits()
    sorts = {visit.date is not None for visit in visits} or {True}
    if when is None or (when.date is not None) not in sorts:
        example = (
            "a date, such as 2024-03-18" if True in sorts else "the years since the first visit: year 1.5"
        )
        raise RefusalError("This needs a time on the patient's own axis", phrase("Write {}", example))
    if when.date and born and when.date < born:
        raise RefusalError(phrase("{} is before the patient was born", when), "Check the year")
    recorded = next((then for _, then in chart.histories if str(then) == str(when)), None)
    return recorded or visit_written(chart, str(when)) or when


def typed_review(text: str, visit: VisitTime) -> dt.date | None:
    """Reads a date, or a time from the visit such as "6 months"."""
    start = visit.date or dt.date.today()
    if match := _INTERVAL.fullmatch(text.strip()):
        count, unit = int(match[1]), match[2].lower()
        if unit in "dw":
            return start + dt.timedelta(days=count * (7 if unit == "w" else 1))
        year, month = divmod(12 * start.year + start.month - 1 + count * (12 if unit == "y" else 1), 12)
        return dt.date(year, month + 1, min(start.day, calendar.monthrange(year, month + 1)[1]))
    return typed_date(text)


def save_care(library: Library, chart: Chart, when: VisitTime, histories: Mapping[Eye, History]) -> None:
    """Saves both eyes' histories or neither. Each is the chart's history of the visit, as edited."""
    with library.as_one_change():
        for eye, history in histories.items():
            if history != (was := chart.histories.get((eye, when), History())):
                if when.date and when.date > dt.date.today():
                    raise RefusalError(phrase("{} is in the future", when), "Check the date of the visit")
                history.check_review_follows(when)
                library.follow_up.set_history(chart.patient.key, eye, when, history, was)


def add_treatment(
    library: Library, chart: Chart, eyes: Collection[Eye], when: VisitTime, therapy: Therapy
) -> None:
    with library.as_one_change():
        for eye in eyes:
            library.follow_up.add_treatment(chart.patient.key, eye, when, therapy)
