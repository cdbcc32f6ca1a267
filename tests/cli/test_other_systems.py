import pytest

from vfdesk.__main__ import with_patterns_expanded
from vfdesk.errors import explained
from vfdesk.modelling.backend import OnnxBackend
from vfdesk.modelling.bundle import find_bundle


def test_patterns_are_expanded_as_a_unix_shell_would(tmp_path):
    (folder := tmp_path / "day [1]").mkdir()
    for name in ("b.jpg", "a.jpg", "c.png"):
        (folder / name).touch()
    given = ["import", f"{folder}/*.jpg", "*.none", "--comment=why?"]
    assert with_patterns_expanded(given) == ["import", f"{folder}/a.jpg", f"{folder}/b.jpg", *given[2:]]


def test_low_memory_is_not_blamed_on_the_model(monkeypatch):
    def starve(*_):
        raise RuntimeError("Exception during initialization: std::bad_alloc")

    monkeypatch.setattr("vfdesk.modelling.backend._session", starve)
    with pytest.raises(MemoryError) as raised:
        OnnxBackend(find_bundle("rnfl"), threads=7).load("rnfl")
    assert "ran out of memory" in explained(raised.value)


def test_a_gpu_that_is_full_is_passed_over(monkeypatch):
    torch = pytest.importorskip("torch")
    from vfdesk.modelling.torch_backend import cuda_obstacle

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (10**8, 10**10))
    assert cuda_obstacle() == "its memory is full"
