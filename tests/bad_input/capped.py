"""A child process in which each piece of work has a cap on its processor time and on its memory."""

import faulthandler
import multiprocessing
import os
import re
import resource
import signal
import traceback
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from pathlib import Path

from vfdesk.errors import RefusalError

CAP_S = 10  # of the processor, so a busy machine does not matter
CAP_MB = 1000  # beyond what the process holds already


class Child:
    """It is slow to start, so it is kept until it dies."""

    def __init__(self):
        self._pool = None

    def call(self, function, *arguments):
        self._pool = self._pool or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _prepare)
        try:
            return self._pool.submit(_with_environment, dict(os.environ), function, *arguments).result()
        except BrokenProcessPool:
            self.close()
            raise ChildProcessError(f"the process crashed, or took over {CAP_S} s") from None

    def close(self):
        if self._pool:
            self._pool.shutdown()
        self._pool = None


def _prepare():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    faulthandler.enable()
    faulthandler.register(signal.SIGXCPU, chain=True)  # says where it was, and then dies


def _with_environment(environment, function, *arguments):
    os.environ.clear()
    os.environ.update(environment)
    return function(*arguments)


@contextmanager
def _capped(cap_s):
    held_kb = int(re.search(r"VmData:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    caps = {
        resource.RLIMIT_CPU: int(sum(os.times()[:2])) + 1 + cap_s,
        resource.RLIMIT_DATA: held_kb * 1024 + CAP_MB * 10**6,
    }
    before = {kind: resource.getrlimit(kind) for kind in caps}
    for kind, cap in caps.items():
        resource.setrlimit(kind, (cap, before[kind][1]))
    try:
        yield
    finally:
        for kind, limits in before.items():
            resource.setrlimit(kind, limits)


def outcome(read, path, cap_s=CAP_S):
    """In the child: ("read", ""), ("refused", the message) or ("failed", where and how)."""
    try:
        with _capped(cap_s):
            read(path)
    except RefusalError as refusal:
        # Without the cap, a reader that calls a lack of memory damage would have taken that memory.
        cause = refusal
        while cause and not isinstance(cause, MemoryError):
            cause = cause.__context__
        if cause is None and refusal.cause and refusal.remedy:
            return "refused", str(refusal)
        return "failed", _described(cause or refusal)
    except Exception as error:
        return "failed", _described(error)
    return "read", ""


def _described(error):
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if f"{os.sep}vfdesk{os.sep}" in frame.filename][-1:]
    places = (f"{Path(frame.filename).name}:{frame.lineno}" for frame in (*own, frames[-1]))
    return f"{type(error).__name__} at {', '.join(dict.fromkeys(places))}: {str(error)[:100]!a}"
