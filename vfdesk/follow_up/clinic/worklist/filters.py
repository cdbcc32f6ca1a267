"""Whom the list can be narrowed to. The window and the command know this before anything is computed."""

from enum import StrEnum


class Filter(StrEnum):
    ALL = "all"
    TODAY = "today"  # examined today, or an examination was filed today
    ALERTS = "alerts"  # not yet seen
    OVERDUE = "overdue"
