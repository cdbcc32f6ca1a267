"""Keeps models loaded between uses, on the processor that the user chose."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

from vfdesk.library.library import Library

Loaded = TypeVar("Loaded")


class LoadedModels:
    """Any thread may call."""

    def __init__(self, library: Library, device: str = "auto", *ready: object) -> None:
        """`ready` holds objects to use in place of new ones of their class."""
        self.library, self.device = library, device
        self._lock = threading.Lock()
        self._loading = threading.Lock()  # a lock of its own, so that `get` never waits for a model
        self._kept: dict[object, Any] = {type(each): each for each in ready}
        self._by_serving: dict[object, tuple[object, Any]] = {}

    def get(self, make: Callable[..., Loaded]) -> Loaded:
        """The one `make(library, device=…)`, which must be quick and load its models on first use."""
        with self._lock:
            if make not in self._kept:
                self._kept[make] = make(self.library, device=self.device)
            return self._kept[make]

    def serving(self, make: Callable[..., Loaded]) -> Loaded:
        """The one `make(device=…, serving=…)`, made again when the library adopts another model."""
        from vfdesk.clinic.serving import serving_in

        with self._loading:
            serving, kept = serving_in(self.library), self._by_serving.get(make)
            if kept is None or kept[0] != serving:
                kept = self._by_serving[make] = serving, make(device=self.device, serving=serving)
            return kept[1]
