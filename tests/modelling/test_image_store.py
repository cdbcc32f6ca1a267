import errno
import io
import tempfile

import numpy as np
import pytest

from vfdesk.modelling.training.image_store import ImageStore, StoreFailedError


def test_images_come_back_as_they_went_in_and_no_file_has_a_name(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    store, random = ImageStore(), np.random.default_rng(0)
    images = {
        0: random.normal(size=(3, 5, 4)).astype(np.float16),
        ("disc", "ab"): random.integers(0, 255, (6, 6, 3), dtype=np.uint8)[:, ::-1].transpose(2, 0, 1),
        1: random.normal(size=(3, 5, 4)).astype(np.float16),
    }
    for key, image in images.items():
        store[key] = image
        store[0]  # a read between writes moves the file's position
    for key, image in images.items():
        np.testing.assert_array_equal(store[key], image, strict=True)
    np.testing.assert_array_equal(store.stack(np.array([1, 0, 1])), [images[1], images[0], images[1]])
    assert 2 not in store and not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_full_disk_is_named(monkeypatch):
    class Full(io.BytesIO):
        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: Full())
    with pytest.raises(StoreFailedError, match="No space left"):
        ImageStore()[0] = np.zeros(4)
