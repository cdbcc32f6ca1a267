import json
import shutil

import numpy as np
import pytest

from tests.photographs import as_photograph, estimator, left_fundus
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.modelling.backend import OnnxBackend
from vfdesk.modelling.bundle import find_bundle, released_bundles
from vfdesk.paths import RELEASED_MODELS
from vfdesk.subjects.oct.inference.estimator import Estimator
from vfdesk.subjects.photo.inference.field_model import FieldModel
from vfdesk.subjects.photo.inference.forward import FieldForward, pooled


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(RELEASED_MODELS / "disc", tmp_path / "copy")


def edit_card(folder, **changes):
    path = folder / "card.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


def examine_with(folder):
    return Estimator(str(folder), "cpu").examine(as_photograph(left_fundus()), Eye.LEFT).estimate()


def test_released_bundles_are_whole_and_within_their_size():
    for bundle in released_bundles():
        assert all(bundle.verified(name).stat().st_size < 50e6 for name in bundle.card.checksums)
        assert bundle.card.metrics["baseline"]["name"] and bundle.card.data.credit
    assert sum(path.stat().st_size for path in RELEASED_MODELS.rglob("*.*")) < 120e6


def test_a_changed_weight_is_refused_by_name(copy):
    weights = copy / "head-disc.safetensors"
    weights.write_bytes(weights.read_bytes()[:-1] + b"\x55")
    with pytest.raises(RefusalError, match=r"head-disc\.safetensors .* has been changed"):
        examine_with(copy)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format": 2}, "newer vfdesk"),
        ({"borrowed": {"head-disc.onnx": "../elsewhere"}}, "damaged"),
        ({"evidence": "simulated"}, "simulated"),
    ],
)
def test_a_card_that_cannot_be_honoured_is_refused(copy, changes, cause):
    edit_card(copy, **changes)
    with pytest.raises(RefusalError, match=cause):
        examine_with(copy)


@pytest.mark.parametrize("name", ["history", "future"])
def test_torch_and_onnx_runtime_agree(name):
    pytest.importorskip("torch")
    from vfdesk.modelling.torch_backend import TorchBackend

    bundle = find_bundle(name)
    model, fundus = (
        FieldModel(bundle, "cpu"),
        estimator().anatomy.locate(as_photograph(left_fundus()), Eye.LEFT),
    )
    shape = (1, 1) if name == "future" else (1, len(bundle.card.architecture.history_items), 6)
    context = np.random.default_rng(0).uniform(0, 2, shape).astype(np.float32)
    fields = []
    for backend in (OnnxBackend(bundle), TorchBackend.of(bundle, "cpu")):
        forward = FieldForward(backend, bundle.card.architecture, model.target.grid)
        halves = {
            view.name: pooled(forward.cells(view.name, fundus.prepared(view)[None])) for view in model.views
        }
        fields.append(forward.field(halves, context))
    assert fields[0] == pytest.approx(fields[1], abs=0.05)
