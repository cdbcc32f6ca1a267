"""Times a photograph's estimate: in a new process, in a batch, and against the paper's network."""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vfdesk.console.timing import TimedPair, best_times_s, prepare_torch, run_module
from vfdesk.exams.identity import Eye
from vfdesk.perimetry.grids import Floats
from vfdesk.processes import module_command

if TYPE_CHECKING:
    from vfdesk.estimates.clinic.cases import EstimateCase
    from vfdesk.subjects.oct.inference.estimator import Estimator

SIDE_PX = 3000
_BATCH_CASES = 24
_DISTINCT = 4
_FIDELITY = "largest difference of any point from a full-size decode and eager torch, dB"


@contextmanager
def sample_cases(count: int) -> Iterator[list["EstimateCase"]]:
    """The demonstration's photograph at a camera's size, as either eye and slightly turned."""
    from importlib.resources import files

    from PIL import Image, ImageOps

    from vfdesk.estimates.clinic.cases import EstimateCase

    with (files("skimage") / "data" / "retina.jpg").open("rb") as file:
        left = Image.open(file).resize((SIDE_PX, SIDE_PX))
    # Enlarging leaves a picture smoother than a camera's, and quicker to decode. The grain makes up for that.
    grain = np.random.default_rng(0).integers(-3, 4, (SIDE_PX, SIDE_PX, 3), dtype=np.int16)
    with tempfile.TemporaryDirectory() as folder:
        cases = []
        for place in range(min(count, _DISTINCT)):
            path, picture = Path(folder, f"{place}.jpg"), left.rotate(place * (-1) ** (place // 2))
            eye, picture = (Eye.RIGHT, ImageOps.mirror(picture)) if place % 2 else (Eye.LEFT, picture)
            Image.fromarray((np.asarray(picture) + grain).clip(0, 255).astype(np.uint8)).save(
                path, quality=92
            )
            cases.append(EstimateCase(path.name, path, eye))
        yield [cases[place % len(cases)] for place in range(count)]


def benchmark_estimate(rounds: int = 3) -> TimedPair:
    prepare_torch()
    from vfdesk.modelling.backend import EAGER_CPU
    from vfdesk.modelling.network.eager_baselines import save_resnet_50
    from vfdesk.subjects.oct.inference.estimator import Estimator

    with sample_cases(1) as (case,):
        assert case.image is not None
        weights, printed = case.image.with_name("resnet.pt"), case.image.with_name("field.json")
        save_resnet_50(weights)
        ours = ("predict", case.image, "--eye", "OS", "--device", "cpu", "--json")
        plain = (case.image, weights)
        ours_s, baseline_s = best_times_s(
            lambda: run_module(printed, "vfdesk", *ours),
            lambda: run_module(
                weights.with_suffix(".txt"), "vfdesk.subjects.photo.network.plain_resnet", *plain
            ),
            rounds=rounds,
        )
        found_db = [point["db"] for point in json.loads(printed.read_bytes())["points"]]
        error_db = np.abs(found_db - _plain_db(Estimator(device=EAGER_CPU), case)).max()
    what = f"`vfdesk predict` on a {SIDE_PX} px JPEG, beside a new process that runs ResNet-50 on it in torch"
    return TimedPair(what, ours_s, baseline_s, float(error_db), _FIDELITY)


def benchmark_batch(count: int = _BATCH_CASES, rounds: int = 3) -> TimedPair:
    prepare_torch()
    from vfdesk.modelling.backend import EAGER_CPU, ONE_CORE
    from vfdesk.subjects.oct.inference.estimator import Estimator

    quick, eager, fields_db = Estimator(device=ONE_CORE), Estimator(device=EAGER_CPU), dict[str, Floats]()
    with sample_cases(count) as cases:
        _batch_db(quick, cases[:1]), _plain_db(eager, cases[0])  # loads the models
        ours_s, baseline_s = best_times_s(
            lambda: fields_db.update(ours=_batch_db(quick, cases)),
            lambda: fields_db.update(plain=np.array([_plain_db(eager, case) for case in cases])),
            rounds=rounds,
        )
    what = f"{count} JPEGs of {SIDE_PX} px, beside decoding each in full and running the model in eager torch"
    return TimedPair(
        what, ours_s, baseline_s, float(np.abs(np.subtract(*fields_db.values())).max()), _FIDELITY
    )


def benchmark_photograph(count: int = _BATCH_CASES // 2, rounds: int = 3) -> TimedPair:
    prepare_torch()
    from vfdesk.modelling.backend import ONE_CORE
    from vfdesk.modelling.network.eager_baselines import plain_resnet_50
    from vfdesk.subjects.oct.inference.estimator import Estimator

    estimator, resnet_pass = Estimator(device=ONE_CORE), plain_resnet_50()
    with sample_cases(count) as cases:
        error_db = np.abs(_batch_db(estimator, cases[:1])[0] - _plain_db(estimator, cases[0])).max()
        ours_s, baseline_s = best_times_s(
            lambda: _batch_db(estimator, cases),
            lambda: [resnet_pass() for _ in range(2 * count)],
            rounds=rounds,
        )
        memory = _peak_memory_mb(cases) if sys.platform == "linux" else {}
    return TimedPair(
        f"A {SIDE_PX} px JPEG in a batch, from file to field, beside two eager passes of ResNet-50 at 224 px",
        ours_s / count,
        baseline_s / count,
        float(error_db),
        "largest difference of any point from a full-size decode, dB",
        memory,
    )


def _batch_db(estimator: "Estimator", cases: list["EstimateCase"]) -> Floats:
    from vfdesk.errors import RefusalError
    from vfdesk.estimates.clinic.batches import estimate_cases

    fields_db = []
    for _, outcome in estimate_cases(estimator, cases):
        if not isinstance(outcome, tuple):
            raise RefusalError(f"The sample was refused. {outcome.message.rstrip('.')}", "Reinstall vfdesk")
        fields_db.append(outcome[1].field.db)
    return np.array(fields_db)


def _plain_db(estimator: "Estimator", case: "EstimateCase") -> Floats:
    """The whole JPEG is decoded, and then shrunk to the size that the model's crops are cut from."""
    from PIL import Image

    from vfdesk.exams.photograph import PHOTO_SIDE_PX, Photograph

    assert case.image is not None and case.eye is not None
    with Image.open(case.image) as image:
        photo = Photograph(np.asarray(image.reduce(min(image.size) // PHOTO_SIDE_PX)), *image.size)
    return estimator.examine(photo, case.eye).estimate().field.db


def _peak_memory_mb(cases: list["EstimateCase"]) -> dict[str, float]:
    """The peak memory of one `predict --cases`, after these cases and after ten times as many."""
    assert cases[0].image is not None
    table, peaks_mb = cases[0].image.with_name("cases.csv"), {}
    table.write_text("image,eye\n" + "".join(f"{c.case_id},{c.eye and c.eye.value}\n" for c in cases * 100))
    command = module_command(
        "vfdesk", "predict", "--cases", table, "--device", "cpu", "--json", unbuffered=True
    )
    with subprocess.Popen(command, stdout=subprocess.PIPE) as running:
        for done, _ in zip(range(1, 10 * len(cases) + 1), running.stdout or (), strict=False):
            if done in (len(cases), 10 * len(cases)):
                peak_kb = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{running.pid}/status").read_text())[0]
                peaks_mb[f"peak_mb_after_{done}"] = int(peak_kb) * 1024 / 1e6
        running.kill()
    return peaks_mb
