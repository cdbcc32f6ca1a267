"""A full-size photograph from file to field, beside two passes of the paper's network."""

import tempfile
from pathlib import Path

from vfdesk.cli.timing import Comparison, best_times_s

_SIDE_PX = 3000
_REPEATS = 10


def benchmark_photograph() -> Comparison:
    from vfdesk.training.request import require_training

    require_training()
    import numpy as np
    import skimage.data
    from PIL import Image

    from vfdesk.clinic.cases import Case, estimate_case
    from vfdesk.exams.identity import Eye
    from vfdesk.formats.photo import read_photograph
    from vfdesk.inference.estimator import Estimator
    from vfdesk.networks.yardstick import plain_resnet_50

    estimator, resnet_pass = Estimator(device="cpu"), plain_resnet_50()
    # Enlarging leaves a picture smoother than a camera's, and quicker to decode. The grain makes up for that.
    pixels = np.asarray(Image.fromarray(skimage.data.retina()).resize((_SIDE_PX, _SIDE_PX)))
    grain = np.random.default_rng(0).integers(-3, 4, pixels.shape, dtype=np.int16)
    with tempfile.TemporaryDirectory() as folder:
        case = Case("", Path(folder, "fundus.jpg"), Eye.LEFT)
        Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8)).save(case.image, quality=92)
        ours_s, baseline_s = best_times_s(
            lambda: [estimate_case(estimator, case) for _ in range(_REPEATS)],
            lambda: [resnet_pass() for _ in range(2 * _REPEATS)],
        )
        _, quick = estimate_case(estimator, case)
        whole = estimator.examine(read_photograph(case.image).content, Eye.LEFT).estimate()
    return Comparison(
        f"A {_SIDE_PX} px JPEG from file to field, beside two eager torch passes of ResNet-50 at 224 px",
        ours_s / _REPEATS,
        baseline_s / _REPEATS,
        float(np.abs(quick.field.db - whole.field.db).max()),
        "largest difference from a full-size decode, dB",
    )
