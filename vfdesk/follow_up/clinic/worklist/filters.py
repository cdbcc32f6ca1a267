"""The patient list's filters. They stand apart so that naming them imports nothing slow."""

from enum import StrEnum


class Filter(StrEnum):
    ALL = "all"
    TODAY = "today"  # examined today, or an examination was filed today
    ALERTS = "alerts"  # not yet seen
    OVERDUE = "overdue"
