"""Runs work that is killed, in a forked process, or finds its disk full, at a chosen write.

SQLite lets a program replace the system calls that it makes, so the moments include those inside a commit.
"""

import _sqlite3
import ctypes
import errno
import gc
import json
import os
import signal
import sqlite3
import sys
import traceback
from contextlib import contextmanager

import pytest
import sqlalchemy as sa

from vfdesk.errors import RefusalError

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="it forks, and replaces SQLite's pwrite64")

_WRITE = ctypes.CFUNCTYPE(
    ctypes.c_ssize_t, ctypes.c_int, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int64, use_errno=True
)
_SET_CALL = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_char_p, _WRITE)


class _Vfs(ctypes.Structure):
    """sqlite3_vfs, as far as xSetSystemCall."""

    _fields_ = (("sizes", ctypes.c_int * 3), ("before", ctypes.c_void_p * 16), ("set_call", _SET_CALL))


class Mishap:
    """`kind` is "kill", "full" (from that write on) or "full once". Without `at` it only counts."""

    def __init__(self, kind, at=None):
        self.kind, self.at, self.moments = kind, at, []

    def strikes(self, what):
        self.moments.append(what)
        late = -1 if self.at is None else len(self.moments) - 1 - self.at
        if self.kind == "kill" and late == 0:
            os.kill(os.getpid(), signal.SIGKILL)
        return late == 0 or (late > 0 and self.kind == "full")

    @contextmanager
    def installed(self):
        with pytest.MonkeyPatch.context() as patch, self._on_sqlite():
            for name in ("mkdir", "open", "fsync", "replace"):
                patch.setattr(os, name, self._guarded(getattr(os, name)))
            fdopen = os.fdopen
            patch.setattr(os, "fdopen", lambda *arguments: _HalfWritten(fdopen(*arguments), self))
            if self.kind == "kill":  # for good: the process is a fork
                for event in ("after_cursor_execute", "begin"):
                    sa.event.listen(sa.Engine, event, lambda *_: self.strikes("statement"))
            yield

    def _guarded(self, call):
        def guarded(*arguments, **options):
            if self.strikes(call.__name__):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return call(*arguments, **options)

        return guarded

    @contextmanager
    def _on_sqlite(self):
        def write(handle, content, count, offset):
            if self.strikes("database"):
                ctypes.set_errno(errno.ENOSPC)
                return -1
            return os.pwrite(handle, ctypes.string_at(content, count), offset)

        self._write, find = _WRITE(write), ctypes.CDLL(getattr(_sqlite3, "__file__", None)).sqlite3_vfs_find
        find.restype = ctypes.POINTER(_Vfs)
        vfs, names = find(None), (b"pwrite", b"pwrite64")
        assert sqlite3.SQLITE_OK in [vfs.contents.set_call(vfs, name, self._write) for name in names]
        try:
            yield
        finally:
            for name in names:
                vfs.contents.set_call(vfs, name, _WRITE())  # a null pointer restores SQLite's own


class _HalfWritten:
    def __init__(self, file, mishap):
        self._file, self._mishap = file, mishap

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._file.close()

    def __getattr__(self, name):
        return getattr(self._file, name)

    def writelines(self, parts):
        content = b"".join(parts)
        self._file.write(content[: len(content) // 2])
        self._file.flush()
        self._mishap._guarded(self._file.write)(content[len(content) // 2 :])


def suffer(work, mishap):
    """`work` yields what it confirms. Gives that, and how it ended: killed, refused, or with its moments."""
    if mishap.kind != "kill":
        confirmed = []
        return confirmed, _end_of(work, mishap, confirmed.append)
    reading, writing = os.pipe()

    def send(line):
        os.write(writing, json.dumps(line).encode() + b"\n")

    if (child := os.fork()) == 0:
        try:
            gc.disable()  # a collection would copy every page of the parent
            send(_end_of(work, mishap, send))
            os._exit(0)
        finally:
            traceback.print_exc()
            os._exit(1)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        lines = [json.loads(line) for line in pipe]
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status == -signal.SIGKILL:
        return lines, "killed"
    assert status == 0, "a user would have seen an unexpected error"
    return lines[:-1], lines[-1]


def _end_of(work, mishap, confirm):
    try:
        with mishap.installed():
            for confirmed in work():
                confirm(confirmed)
    except RefusalError:
        return "refused"
    return mishap.moments
