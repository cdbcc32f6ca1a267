"""What test_processes.py runs, in one process and under torchrun. Its argument is the test's folder."""

import json
import sys
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import timm
import torch
from safetensors.torch import save_file
from torch import nn

from vfdesk.cli.app import app
from vfdesk.modelling.model_kind import kind_of_task
from vfdesk.modelling.training import fitting
from vfdesk.modelling.training.augment import chance, recoloured, turned_over
from vfdesk.modelling.training.task import Task, TrainingSetup
from vfdesk.modelling.training.torchrun import join_team

RING = ["train", "ring-policy", "--backbone", "tiny", "--epochs", "2", "--device", "cpu", "--json"]


class Awkward(Task):
    """All that a batch's division could upset: odd batches, random changes, and a loss that is no mean."""

    take = answer = error = None

    def loss(self, network, rows):
        pictures = turned_over(recoloured(self.pictures[rows]), chance(len(rows), 0.5), 2)
        features = torch.cat([network["convnext"](pictures), network["mobilenet"](pictures)], dim=1)
        weights = torch.tensor(1.0 + rows % 3)
        errors = network["head"](features)[:, 0] - torch.tensor(rows % 2)
        return (errors**2 * weights).sum() / weights.sum() + errors.std()


def fit_awkward_task(out, team, drop_path_rate=0.0, stop_after=None):
    """Trains in double precision, so that rounding cannot hide a real difference."""
    torch.set_default_dtype(torch.float64)
    try:
        torch.manual_seed(0)
        kind = kind_of_task("disc")
        recipe = replace(kind.tasks["disc"].recipe, epochs=2, batch_size=5)
        task = Awkward(TrainingSetup(kind, kind.tasks["disc"], recipe, "cpu", (), ()))
        task.pictures = torch.randn(11, 3, 32, 32)
        network = nn.ModuleDict(
            {
                "convnext": timm.create_model("test_convnext", num_classes=4, drop_path_rate=drop_path_rate),
                "mobilenet": timm.create_model("test_efficientnet", num_classes=4, drop_rate=0.2),
                "head": nn.Sequential(nn.BatchNorm1d(8), nn.Dropout(0.1), nn.Linear(8, 1)),
            }
        )
        seen = {"convnext": [], "mobilenet": []}
        for name, calls in seen.items():
            # For each pass through the first layer: how many pictures, and the seed in force.
            next(network[name].children()).register_forward_pre_hook(
                lambda _, inputs, calls=calls: calls.append((len(inputs[0]), torch.initial_seed()))
            )
        run = fitting.fit(task, network, np.arange(11), 0, out.with_suffix(".checkpoint"), team)
        epochs = list(islice(run, stop_after))
        Path(f"{out}-{team.rank}.json").write_text(json.dumps(seen))
        save_file(network.state_dict() | {"losses": torch.tensor(epochs)}, f"{out}-{team.rank}")
    finally:
        torch.set_default_dtype(torch.float32)


if __name__ == "__main__":
    folder, team = Path(sys.argv[1]), join_team("cpu")
    fit_awkward_task(folder / "two", team)
    fit_awkward_task(folder / "unbroken", team, drop_path_rate=0.3)
    for stop_after in (1, None):
        fit_awkward_task(folder / "resumed", team, drop_path_rate=0.3, stop_after=stop_after)
    # The second process is given a folder of its own, as on another computer. It must not make it.
    app([*RING, "--cohort", sys.argv[2], "--out", str(folder / f"ring-{team.rank}")])
