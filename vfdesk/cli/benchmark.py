"""`vfdesk benchmark`: each of the program's fast paths, timed beside the plain way of doing the same."""

from collections.abc import Callable
from typing import Annotated

import typer

from vfdesk.cli.benchmark_fields import benchmark_analyse, benchmark_table
from vfdesk.cli.benchmark_import import benchmark_import
from vfdesk.cli.benchmark_library import benchmark_library
from vfdesk.cli.benchmark_window import benchmark_window
from vfdesk.console.output import JsonOption, Output
from vfdesk.console.timing import TimedPair
from vfdesk.errors import RefusalError
from vfdesk.estimates.cli.benchmark_explanations import benchmark_heatmaps, benchmark_occlusion
from vfdesk.estimates.cli.benchmark_photograph import (
    benchmark_batch,
    benchmark_estimate,
    benchmark_photograph,
)

BENCHMARKS: dict[str, Callable[[], TimedPair]] = {
    "estimate": benchmark_estimate,
    "heatmaps": benchmark_heatmaps,
    "occlusion": benchmark_occlusion,
    "batch": benchmark_batch,
    "analyse": benchmark_analyse,
    "table": benchmark_table,
    "library": benchmark_library,
    "import": benchmark_import,
    "window": benchmark_window,
    "photograph": benchmark_photograph,
}


def benchmark(
    names: Annotated[
        list[str] | None,
        typer.Argument(help=f"Any of {', '.join(BENCHMARKS)}; all if none.", metavar="[NAME]..."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Time the program beside a plain baseline, in one run."""
    if unknown := [name for name in names or () if name not in BENCHMARKS]:
        raise typer.BadParameter(f"there is no benchmark {unknown[0]}; choose from {', '.join(BENCHMARKS)}")
    with Output(as_json) as output:
        for name in names or BENCHMARKS:
            try:
                result = BENCHMARKS[name]()
            except RefusalError as refusal:
                output.refusal(name, refusal)
            else:
                output.case({"name": name} | result.record, f"{name}: {result}")
