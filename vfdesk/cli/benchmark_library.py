"""The benchmark of the library: its costs among 50,000 patients against 500, and a long chart's."""

import datetime as dt
import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING

from vfdesk.console.timing import TimedPair, best_times_s
from vfdesk.errors import RefusalError
from vfdesk.processes import module_command

if TYPE_CHECKING:
    from vfdesk.exams.identity import Identity
    from vfdesk.library.library import Library

SERVERS_VARIABLE = "VFDESK_BENCHMARK_SERVERS"  # two empty databases' URLs, to measure PostgreSQL instead
_SOUGHT = 10
_SHORT_AND_LONG = (20, 200)  # examinations in a chart
_SUMS = ("window_search", "window_open")  # of many steps, so that only their ratios tell anything
_SEARCHES: dict[str, Callable[["Identity"], str]] = {
    "list": lambda _: "",
    "letter": lambda who: who.family_name[0],
    "syllable": lambda who: who.family_name[:2],
    "family_name": lambda who: who.family_name,
    "full_name": lambda who: who.name,
    "id": lambda who: who.patient_id,
    "birth_date": lambda who: str(who.birth_date),
}


def benchmark_library(sizes: tuple[int, int] = (500, 50_000), rounds: int = 10) -> TimedPair:
    from vfdesk.library import made_up_patients, search
    from vfdesk.library.library import Library

    sought = dict(
        list(enumerate(made_up_patients.made_up_identities(sizes[0]), start=1))[:: sizes[0] // _SOUGHT]
    )
    texts = {name: [typed(who) for who in sought.values()] for name, typed in _SEARCHES.items()}
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        places = os.environ.get(SERVERS_VARIABLE, "").split() or [f"{folder}/{size}" for size in sizes]
        if len(set(places)) != len(places) or len(places) != len(sizes):
            raise RefusalError(
                f"{SERVERS_VARIABLE} must name two databases", "Put a space between their URLs"
            )
        small, large = libraries = [stack.enter_context(Library(place)) for place in places]
        for library, size in zip(libraries, sizes, strict=True):
            _fill(library, size, sizes[0])
        charts = _short_and_long_charts(small)
        searches = [partial(library.patients.search, limit=search.PAGE + 1) for library in libraries]
        times_s = {name: _totals_s(searches, typed, rounds) for name, typed in texts.items()}
        times_s["open"] = _totals_s([library.chart for library in libraries], list(sought), rounds)
        everything = [text for typed in texts.values() for text in typed]
        found = [key in {p.key for p in large.patients.search(who.name)} for key, who in sought.items()]
        whole = [
            len(lib.chart(key).fields) == 2 * made_up_patients.VISITS
            for key in sought
            for lib in (small, large)
        ]
        asked = {"places": places, "texts": everything[::3], "keys": list(sought), "short_and_long": charts}
        in_window_s = _in_the_window(asked)
    small_s, large_s = (sum(pair) / _SOUGHT for pair in zip(*times_s.values(), strict=True))
    search_s = [sum(times_s[name][side] for name in _SEARCHES) for side in (0, 1)]
    pairs = {"search": search_s} | times_s | in_window_s
    return TimedPair(
        f"{len(_SEARCHES)} kinds of search and opening a chart, among {sizes[1]:,} patients with "
        f"{2 * made_up_patients.VISITS * sizes[1]:,} fields, beside the same among {sizes[0]:,}",
        large_s,
        small_s,
        sum(found + whole) / len(found + whole),
        "share of the patients sought who were found, with all their fields",
        {f"{name}_ratio": large / small for name, (small, large) in pairs.items()}
        | {f"{name}_s": large for name, (_, large) in in_window_s.items() if name not in _SUMS},
    )


def _fill(library: "Library", size: int, worked_out: int) -> None:
    from vfdesk.estimates.clinic.photographs import LibraryEstimator
    from vfdesk.follow_up.clinic.worklist.catching_up import catch_up
    from vfdesk.library import made_up_patients

    made_up_patients.fill(library.database, size)
    catch_up(LibraryEstimator(library), only=range(1, worked_out + 1))
    made_up_patients.copy_figures(library.database, worked_out)


def _short_and_long_charts(library: "Library") -> dict[str, list[int]]:
    """Adds worsening patients of each length, with fields alone and with photographs, and gives the keys."""
    from vfdesk.cli.benchmark_window import add_photographs
    from vfdesk.exams.identity import Identity
    from vfdesk.library import made_up_patients

    keys: dict[str, list[int]] = {"long_chart": [], "long_chart_with_photographs": []}
    for (name, of_kind), share in zip(keys.items(), (0, 0.1), strict=True):
        for length in _SHORT_AND_LONG:
            identity = Identity(f"{name} {length}", "Zz", birth_date=dt.date(1950, 1, 1))
            of_kind.append(key := library.patients.add(identity, demonstration=True).key)
            made_up_patients.add_series(library, key, length - (photographs := round(share * length)))
            add_photographs(library, key, photographs)
    return keys


def _totals_s(
    works: Sequence[Callable[..., object]], arguments: Sequence[object], rounds: int
) -> list[float]:
    """Adds up the best time of each call.

    A single call is short enough to escape the machine's other work.
    """
    best_s = [best_times_s(*(partial(work, each) for work in works), rounds=rounds) for each in arguments]
    return [sum(times_s) for times_s in zip(*best_s, strict=True)]


def _in_the_window(asked: Mapping[str, object]) -> dict[str, list[float]]:
    command = module_command("vfdesk.ui.benchmark_library")
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen", "QT_LOGGING_RULES": "default.warning=false"}
    answer = subprocess.run(
        command, input=json.dumps(asked), env=environment, text=True, stdout=subprocess.PIPE, check=True
    )
    return json.loads(answer.stdout)
