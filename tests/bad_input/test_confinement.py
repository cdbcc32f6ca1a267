"""A model or a grading package from elsewhere reaches no file outside its folder, and runs no code."""

import json
import os
import pickle
import shutil
import sys

import pytest

from tests.bad_input import own_files as own
from tests.bad_input import uses
from tests.bad_input import valid_files as valid
from vfdesk.errors import RefusalError
from vfdesk.grading.clinic.packages import open_package, results_path
from vfdesk.modelling.backend import OnnxBackend
from vfdesk.modelling.bundle import Bundle, released_bundles
from vfdesk.modelling.graphs import check_graph

WEIGHTS, GRAPH = "rnfl.safetensors", "rnfl.onnx"


@pytest.fixture
def model(tmp_path, monkeypatch):
    """Its weights lie outside it too, so that reading them there would work."""
    monkeypatch.setattr(OnnxBackend, "_sessions", {})
    folder = valid.bundle("rnfl")(tmp_path / "models").parent
    for place in (tmp_path, tmp_path / "models", tmp_path / "models" / "private", folder / "inner"):
        place.mkdir(exist_ok=True)
        for name in (WEIGHTS, GRAPH):
            shutil.copyfile(folder / name, place / name)
    return folder


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


def run(folder):
    uses.from_rnfl(Bundle.open(folder))


def test_released_graphs_name_only_their_own_weights():
    for bundle in released_bundles():
        for part in bundle.parts:
            check_graph(bundle.verified(f"{part}.onnx"), bundle.verified(f"{part}.safetensors"))


@pytest.mark.parametrize("holder", ["weight", "constant"])
@pytest.mark.parametrize("place", ["..", "../private", "inner", "{outside}"])
def test_a_graph_cannot_name_another_file(model, tmp_path, holder, place):
    onnx = pytest.importorskip("onnx")
    graph = onnx.load(model / GRAPH, load_external_data=False)
    tensor = graph.graph.initializer[0]
    tensor.external_data[0].value = f"{place.format(outside=tmp_path)}/{WEIGHTS}"
    if holder == "constant":
        graph.graph.node.insert(0, onnx.helper.make_node("Constant", [], [tensor.name], value=tensor))
        del graph.graph.initializer[0]
    (model / GRAPH).write_bytes(graph.SerializeToString())
    uses.sign(model / GRAPH)
    with pytest.raises(RefusalError, match=r"rnfl\.onnx .* cannot be used") as refused:
        run(model)
    assert "names another file" in str(refused.value.__cause__)  # whatever ONNX Runtime would allow


@pytest.mark.parametrize("lender", ["..", ".", "../..", "private/..", "..\\..", "{outside}", "private"])
def test_only_another_model_lends_files(model, tmp_path, lender):
    edit(model / "card.json", borrowed=dict.fromkeys((WEIGHTS, GRAPH), lender.format(outside=tmp_path)))
    with pytest.raises(RefusalError, match=r"damaged|lacks"):
        run(model)


def test_a_borrowed_graph_does_not_run_on_its_lenders_unverified_weights(model):
    shutil.copytree(model, model.with_name("lender"))
    edit(model / "card.json", borrowed={WEIGHTS: "lender", GRAPH: "lender"})
    run(model)
    OnnxBackend._sessions.clear()
    edit(model / "card.json", borrowed={GRAPH: "lender"})
    with pytest.raises(RefusalError, match="cannot be used"):
        run(model)


def test_no_name_or_link_leads_out_of_a_model(model, tmp_path):
    with pytest.raises(RefusalError, match="lacks"):
        Bundle.open(model).verified(f"../{WEIGHTS}")
    (model / WEIGHTS).unlink()
    (model / WEIGHTS).symlink_to(tmp_path / WEIGHTS)
    with pytest.raises(RefusalError, match="only a link"):
        run(model)
    view = {"name": "/../../x", "side_px": 64, "span_boxes": 1}
    for change in (
        {"architecture": {"kind": "rnfl", "points": 59, "views": [view]}},
        {"checksums": {"../x": ""}},
    ):
        edit(card := valid.bundle("rnfl")(tmp_path / next(iter(change))), **change)
        with pytest.raises(RefusalError, match="damaged"):
            Bundle.open(card.parent)


class MakesFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.mark.parametrize("name", [WEIGHTS, GRAPH, "card.json"])
def test_a_pickle_in_a_model_is_not_run(model, tmp_path, name):
    (model / name).write_bytes(pickle.dumps(MakesFolder(tmp_path / "ran")))
    if name != "card.json":
        uses.sign(model / name)
    for use in (run, lambda folder: Bundle.open(folder).arrays(name)):
        with pytest.raises(RefusalError):
            use(model)
    assert not (tmp_path / "ran").exists()


def test_a_model_and_a_package_write_only_the_results_and_import_nothing_of_theirs(model, tmp_path):
    package = own.package(tmp_path / "away")
    code = f"__import__('os').mkdir({str(tmp_path / 'ran')!r})"
    for folder in (model, package.parent):
        (folder / "__init__.py").write_text(code)
    edit(model / "card.json", name="../x", task=code, recipe={"_target_": "os.mkdir", "path": "ran"})
    edit(package, round="../x", grader="{0.__class__}")
    before, places = {p: p.stat().st_mtime_ns for p in tmp_path.rglob("*") if p.is_file()}, list(sys.path)
    run(model), own.grade(package)
    after = {p: p.stat().st_mtime_ns for p in tmp_path.rglob("*") if p.is_file()}
    assert {path for path, _ in after.items() ^ before.items()} == {results_path(package)}
    assert not (tmp_path / "ran").exists() and sys.path == places


def test_a_packages_results_follow_no_link(tmp_path):
    package = own.package(tmp_path / "away")
    results_path(package).symlink_to(tmp_path / "outside")
    with pytest.raises(RefusalError, match="cannot be kept"):
        open_package(package)
    package.write_bytes(pickle.dumps(MakesFolder(tmp_path / "outside")))
    with pytest.raises(RefusalError, match="not a grading package"):
        open_package(package)
    assert not (tmp_path / "outside").exists()
