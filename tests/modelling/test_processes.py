import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from vfdesk.errors import RefusalError
from vfdesk.modelling.training.request import TrainingRequest
from vfdesk.subjects.oct.training.cohort import read_ring_cohort
from vfdesk.subjects.oct.training.simulator import write_cohort

pytest.importorskip("torch", reason="training is not installed")
import torch

from tests.modelling.in_processes import fit_awkward_task
from vfdesk.modelling.network.encoder import Encoder
from vfdesk.modelling.training import fitting
from vfdesk.modelling.training.distributed_batches import synchronise_batch_norm
from vfdesk.modelling.training.torchrun import ALONE
from vfdesk.modelling.training.trainer import train


def under_torchrun(*arguments):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    loopback = ["--master-addr", "127.0.0.1", "--master-port", str(port)]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": socket.if_nameindex()[0][1]}
    return subprocess.run([*launcher, *loopback, *arguments], capture_output=True, text=True, env=environment)


def test_two_processes_learn_what_one_does_and_resume_its_run(tmp_path):
    table = write_cohort(tmp_path / "simulated", 11, 1, 2, seed=7)["cohort"]
    cohort, one_steps = read_ring_cohort(table, None), []

    def ring(name, report):
        return train(
            TrainingRequest("ring-policy", tmp_path / name, backbone="tiny", epochs=2), cohort, print, report
        )

    def stop(step):
        if step.training_loss:
            raise KeyboardInterrupt

    fit_awkward_task(tmp_path / "one", ALONE)
    ring("ring", one_steps.append)
    with pytest.raises(KeyboardInterrupt):
        ring("ring-0", stop)
    done = under_torchrun(Path(__file__).with_name("in_processes.py"), tmp_path, table)
    assert done.returncode == 0, done.stderr

    one, leader, other = (load_file(tmp_path / name) for name in ("one-0", "two-0", "two-1"))
    for name, values in one.items():
        np.testing.assert_array_equal(other[name], leader[name], name)
        np.testing.assert_allclose(leader[name], values, rtol=0, atol=1e-8, err_msg=name)

    seen = [json.loads((tmp_path / f"two-{rank}.json").read_text()) for rank in (0, 1)]
    pictures = {name: [[count for count, _ in own[name]] for own in seen] for name in seen[0]}
    assert pictures == {"convnext": [[3, 2, 3, 2], [3, 3, 3, 3]], "mobilenet": [[6, 5, 6, 5]] * 2}
    assert len({seed for own in seen for _, seed in own["convnext"]}) == 8  # no share repeats a dropout

    unbroken = load_file(tmp_path / "unbroken-0")
    assert not np.array_equal(unbroken.pop("losses"), leader["losses"])  # stochastic depth took effect
    for same in (load_file(tmp_path / name) for name in ("unbroken-1", "resumed-0", "resumed-1")):
        for name, values in unbroken.items():
            np.testing.assert_array_equal(same[name], values, name)

    assert json.loads(done.stdout)["task"] == "ring-policy" and not (tmp_path / "ring-1").exists()
    two_steps = [json.loads(line) for line in done.stderr.splitlines() if line.startswith("{")]
    assert [step["training_loss"] for step in two_steps if step["training_loss"]] == pytest.approx(
        [step.training_loss for step in one_steps if step.training_loss][1:], rel=1e-3
    )
    one_db, two_db = (
        load_file(tmp_path / name / "held-out.safetensors")["db"] for name in ("ring", "ring-0")
    )
    # Each run's salt puts the rows in another order.
    assert np.sort(two_db, axis=0) == pytest.approx(np.sort(one_db, axis=0), abs=0.05)


def test_synchronising_batch_norm_for_gpus_changes_no_weight_and_no_answer():
    network = torch.nn.ModuleDict({"encoder": Encoder("mobilenet-v3", imagenet=False)})
    planes = torch.randn(4, 3, 64, 64)
    names, parameters, expected = (
        list(network.state_dict()),
        set(network.parameters()),
        network["encoder"](planes),
    )
    for _stage in range(2):
        synchronise_batch_norm(network)
    kinds = {type(layer) for layer in network.modules() if hasattr(layer, "running_mean")}
    assert kinds and all(issubclass(kind, torch.nn.SyncBatchNorm) for kind in kinds)
    assert list(network.state_dict()) == names and set(network.parameters()) == parameters
    assert torch.equal(network["encoder"](planes), expected)


def test_processes_that_have_drifted_apart_are_stopped():
    fitting._check_losses(np.array([[2.0, 1.5], [2.0, 1.5]]))
    with pytest.raises(RefusalError, match="disagree"):
        fitting._check_losses(np.array([[2.0, 1.5], [2.0, 1.6]]))
