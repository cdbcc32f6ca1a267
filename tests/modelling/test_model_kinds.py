import json
import subprocess
import sys
from dataclasses import fields
from pkgutil import resolve_name

import pytest

from tests.models import trained_here
from vfdesk.clinic.installed_models import installed_models
from vfdesk.declarations import SUBJECTS, declarations
from vfdesk.edition import torch_is_installed
from vfdesk.errors import RefusalError
from vfdesk.modelling.bundle import CARD_FILE, Bundle, find_bundle, released_bundles
from vfdesk.modelling.model_kind import model_kinds, task_names
from vfdesk.modelling.serving import RELEASED
from vfdesk.paths import RELEASED_MODELS


def test_no_two_kinds_share_a_name_a_task_or_an_option():
    options = [option.name for subject in declarations() for option in subject.training_options]
    for names in ([kind.name for kind in model_kinds()], task_names(), options):
        assert len(names) == len(set(names))
    assert {option.name for kind in model_kinds() for option in kind.options} == set(options)


@pytest.mark.parametrize("kind", list(model_kinds()), ids=lambda kind: kind.name)
def test_all_the_code_that_a_kind_names_exists(kind):
    assert bool(kind.network) == bool(kind.training_task) != bool(kind.builder)
    needs_torch = () if torch_is_installed() else ("network", "training_task")
    values = [getattr(kind, each.name) for each in fields(kind) if each.name not in needs_torch]
    assert all(resolve_name(value) for value in values if isinstance(value, str) and ":" in value)


@pytest.mark.parametrize(
    ("model", "entry"),
    [
        ("disc", "calibration"),
        ("rnfl", "target"),
        ("rnfl", "input_ranges"),
        ("policy", "sources"),
        ("ring-policy", "sources"),
        ("forecast-g", "forecast_calibration"),
        ("forecast-g", "input_ranges"),
        ("screening", "screening"),
        ("acuity-simulated", "acuity"),
        ("gcipl", "input_ranges"),
    ],
)
def test_a_card_without_an_entry_that_its_kind_needs_is_refused(tmp_path, model, entry):
    stored = json.loads((RELEASED_MODELS / model / CARD_FILE).read_bytes())
    del stored[entry]
    (tmp_path / CARD_FILE).write_text(json.dumps(stored))
    with pytest.raises(RefusalError, match="damaged"):
        Bundle.open(tmp_path)


def test_a_card_is_written_back_as_format_1_has_it():
    """Stored estimates and adopted models are known by checksums of this text."""
    for bundle in released_bundles():
        text = (bundle.folder / CARD_FILE).read_bytes()
        if len(json.loads(text)) == 24:  # older cards lack an entry or two, which are then written empty
            assert bundle.card.to_json() == text
    assert (
        find_bundle("gcipl").stamp.checksum
        == "c23c5962bdc18df178f78d8c450f7d14ee093eb3d1aa612a6faf10d6cc376b83"
    )


def test_a_model_of_an_unknown_kind_is_refused_by_name_and_stops_no_other(vfdesk, library):
    card = trained_here("rnfl").folder / CARD_FILE
    card.write_text(card.read_text().replace('"kind": "rnfl"', '"kind": "contrast"'))
    status, records = vfdesk("models")
    [refusal] = [record["error"] for record in records if "error" in record]
    assert status == 1 and "ours is of the kind contrast" in refusal
    installed = installed_models(library)
    assert installed.damaged == [refusal] and len(installed.models) == len(records) - 1 == len(
        released_bundles()
    )


def test_the_released_models_of_a_removed_subject_serve_nobody(monkeypatch):
    before = {bundle.folder.name for bundle in RELEASED.released()}
    monkeypatch.setattr("vfdesk.modelling.model_kind.SUBJECTS", [s for s in SUBJECTS if s != "acuity"])
    assert before - {bundle.folder.name for bundle in RELEASED.released()} == {"acuity-simulated"}


def test_a_photograph_s_models_open_without_the_other_subjects():
    program = (
        "import sys; from vfdesk.subjects.oct.inference.estimator import Estimator; Estimator(device='cpu');"
        "print(*sorted({name.split('.')[2] for name in sys.modules if name.startswith('vfdesk.subjects.')}))"
    )
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert ran.stdout.split() == ["oct", "photo"]


@pytest.mark.parametrize(
    "arguments",
    [
        ("train", "disc", "--side-px", 64),
        ("train", "acuity", "--variant", "real"),
        ("train", "screening", "--variant", "invented"),
        ("train", "acuity", "--side-px", 8),
        ("simulate", "--patients", 1, "--macula", "--acuity"),
    ],
)
def test_a_subject_s_option_is_checked_before_any_work(vfdesk, tmp_path, arguments):
    assert vfdesk(*arguments, "--out", tmp_path / "out") == (2, []) and not (tmp_path / "out").exists()


def test_explanations_are_refused_for_a_kind_without_a_check(vfdesk):
    status, [refusal] = vfdesk("evaluate", "rnfl", "--explanations")
    assert status == 1 and "no heatmaps" in refusal["error"]
