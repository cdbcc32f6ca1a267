"""What a benchmark measures, and how."""

import os
import subprocess
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vfdesk.edition import require_full_edition
from vfdesk.processes import module_command


@dataclass(frozen=True, slots=True)
class TimedPair:
    what: str  # the work, and its baseline
    ours_s: float
    baseline_s: float
    fidelity: float
    fidelity_meaning: str
    details: Mapping[str, float] = field(default_factory=dict)

    @property
    def record(self) -> dict[str, Any]:
        figures = {
            "ours_s": self.ours_s,
            "baseline_s": self.baseline_s,
            "speedup": self.baseline_s / self.ours_s,
        }
        figures |= {"fidelity": self.fidelity, **self.details}
        return {key: round(float(value), 6) for key, value in figures.items()} | {
            "what": self.what,
            "fidelity_meaning": self.fidelity_meaning,
        }

    def __str__(self) -> str:
        lines = [
            self.what,
            f"ours {self.ours_s:.3f} s, baseline {self.baseline_s:.3f} s: "
            f"{self.baseline_s / self.ours_s:.2f} times its speed",
            f"{self.fidelity_meaning}: {self.fidelity:.4g}",
        ]
        return "\n  ".join(lines + [f"{key}: {value:.3f}" for key, value in self.details.items()])


def best_times_s(*works: Callable[[], object], rounds: int = 3) -> list[float]:
    """The works take turns, so that a busy moment on the machine does not fall on one of them alone."""
    best = [float("inf")] * len(works)
    for _ in range(rounds):
        for place, work in enumerate(works):
            start = time.perf_counter()
            work()
            best[place] = min(best[place], time.perf_counter() - start)
    return best


def prepare_torch() -> None:
    """Gives a torch baseline as many cores as the program uses."""
    require_full_edition("This benchmark's baseline")
    from vfdesk.modelling.backend import usable_cores
    from vfdesk.modelling.network.eager_baselines import use_threads

    use_threads(usable_cores())


def run_module(out: Path, module: str, *arguments: str | Path) -> None:
    """Runs the module in a new process on the same cores, and writes its output to `out`."""
    from vfdesk.modelling.backend import usable_cores

    threads = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS"), str(usable_cores()))
    with out.open("wb") as file:
        subprocess.run(module_command(module, *arguments), stdout=file, check=True, env=os.environ | threads)
