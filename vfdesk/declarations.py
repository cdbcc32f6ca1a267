"""What a subject adds to the window, the command line and the report.

Each subject has a `declaration.py` with one `Declaration`. It names its code as `module:name`, so that
listing the subjects imports neither Qt nor torch. Its kinds of model are in its `card.py`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from typing import Any

# In the order of their tabs, commands and report sections.
SUBJECTS = (
    "photo",
    "oct",
    "forecast",
    "macula",
    "screening",
    "acuity",
)


@dataclass(frozen=True, slots=True)
class Tab:
    title: str
    page: str  # a `PatientTab`
    has_content: Callable[[Any], object]  # takes a `Chart`; an empty tab takes no room
    group: str = ""  # tabs of one group are pages of a single tab with this title


@dataclass(frozen=True, slots=True)
class EntryForm:
    """A File menu item that enters an examination by hand."""

    text: str
    dialog: str  # takes the session, the chart and its parent
    shortcut: str
    offered_when_empty: bool = False  # also a button, while the patient has no examination


@dataclass(frozen=True, slots=True)
class ExamplePatient:
    """A Patient menu item that opens a patient to try the subject on."""

    text: str
    add: str  # takes the library, and gives the patient
    introduction: str
    opens_on_overview: bool = False  # if so, an empty library offers this patient too


@dataclass(frozen=True, slots=True)
class Command:
    function: str
    panel: str = "Estimate"  # its heading in `vfdesk --help`


@dataclass(frozen=True, slots=True)
class Option:
    """An option that a subject adds to a shared command. It takes text, or a whole number within bounds."""

    name: str  # with underscores where the command line has hyphens
    help: str
    bounds: tuple[int, int] | None = None
    default: int | None = None


@dataclass(frozen=True, slots=True)
class OptionRow:
    """A row of the training form that sets an `Option`. The empty choice leaves the option out."""

    name: str
    label: str
    choices: Sequence[str]
    texts: Mapping[str, str] = field(default_factory=dict)  # for the choices that are not shown as they are


@dataclass(frozen=True, slots=True)
class Simulation:
    """A cohort that `vfdesk simulate` can write."""

    write: str  # takes out, patients, folds, seed, report and its own options; gives its tables by name
    flag: str = ""  # the one without a flag is written by default
    help: str = ""
    options: Sequence[Option] = ()


@dataclass(frozen=True, slots=True)
class ReportSection:
    title: str
    pages: str  # takes a `ReportScope`, and gives as many pages as it has something to say on
    value_rows: str = ""  # a `ValueRows`, for the report as a table


@dataclass(frozen=True, slots=True)
class Declaration:
    tabs: Sequence[Tab] = ()
    entry_forms: Sequence[EntryForm] = ()
    example_patients: Sequence[ExamplePatient] = ()
    commands: Sequence[Command] = ()
    training_options: Sequence[Option] = ()  # here, so that listing the commands opens no `card.py`
    simulations: Sequence[Simulation] = ()
    # For `vfdesk reproduce`. Each takes a cohort table and a field table, and gives a `Comparison`.
    papers: Mapping[str, str] = field(default_factory=dict)
    report_sections: Sequence[ReportSection] = ()


@cache
def declarations() -> tuple[Declaration, ...]:
    return tuple(import_module(f"vfdesk.subjects.{name}.declaration").DECLARATION for name in SUBJECTS)
