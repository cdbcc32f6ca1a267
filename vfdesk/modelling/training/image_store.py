"""A cohort's prepared images, kept on disk so that memory does not grow with the cohort."""

import tempfile
import weakref
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import platformdirs
from numpy.typing import NDArray

from vfdesk.errors import RefusalError
from vfdesk.phrases import phrase


class StoreFailedError(RefusalError):
    """The disk failed. That is no fault of one example, so it ends the run and leaves out no rows."""


class ImageStore:
    """Arrays of any shape and type, by key. Its file has no name, so not even a kill leaves images behind.

    It reads, and does not map: mapped pages would count as the process's own memory.
    """

    def __init__(self) -> None:
        # The temporary folder is itself in memory on many Linux systems.
        self._folder = platformdirs.user_cache_path("vfdesk", appauthor=False)
        self._places: dict[Hashable, tuple[int, tuple[int, ...], np.dtype[Any]]] = {}
        self._end = 0
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._file = tempfile.TemporaryFile(dir=self._folder, buffering=0)  # noqa: SIM115
        except OSError as error:
            raise self._failure(error) from error
        weakref.finalize(self, self._file.close)

    def __contains__(self, key: Hashable) -> bool:
        return key in self._places

    def __setitem__(self, key: Hashable, image: NDArray[Any]) -> None:
        unwritten = memoryview(image.tobytes())
        try:
            self._file.seek(self._end)
            while unwritten:
                unwritten = unwritten[self._file.write(unwritten) :]
        except OSError as error:
            raise self._failure(error) from error
        self._places[key] = self._end, image.shape, image.dtype
        self._end += image.nbytes

    def __getitem__(self, key: Hashable) -> NDArray[Any]:
        start, shape, dtype = self._places[key]
        image = np.empty(shape, dtype)
        self._file.seek(start)
        if self._file.readinto(image.data) != image.nbytes:
            raise self._failure(OSError("a read was cut short"))
        return image

    def stack(self, keys: Iterable[Hashable]) -> NDArray[Any]:
        return np.stack([self[key] for key in keys])

    def _failure(self, error: OSError) -> StoreFailedError:
        return StoreFailedError(
            phrase("The cohort's images cannot be kept in {}: {}", self._folder, error.strerror or error),
            "Make room on that disk, and repeat the command",
        )
