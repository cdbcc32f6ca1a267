"""Every way of writing a file syncs it before it appears, and leaves nothing behind when it fails."""

import errno
import os
import stat

import pytest

from vfdesk.atomic_files import draft_folder, drafting, put_in_place, write_whole

pytestmark = pytest.mark.skipif(os.name != "posix", reason="Windows has no modes, and cannot sync a folder")


def from_parts(path):
    write_whole(path, [b"ne", b"w"])


def from_a_draft(path):
    with drafting(path) as draft:
        draft.write_bytes(b"new")


each_way = pytest.mark.parametrize("write", [from_parts, from_a_draft])


@pytest.fixture
def path(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "file").write_bytes(b"old")
    return tmp_path / "out" / "file"


def fail_to_sync(monkeypatch, is_kind, number):
    def fsync(handle):
        if is_kind(os.fstat(handle).st_mode):
            raise OSError(number, os.strerror(number))

    monkeypatch.setattr(os, "fsync", fsync)


@each_way
def test_the_file_is_synced_before_it_appears_and_its_folder_after(write, path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda fd: synced.append((os.fstat(fd).st_ino, path.read_bytes())))
    write(path)
    assert synced == [(path.stat().st_ino, b"old"), (path.parent.stat().st_ino, b"new")]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600 and list(path.parent.iterdir()) == [path]


def test_a_folder_is_synced_with_all_that_it_holds(path, monkeypatch):
    synced, target = [], path.with_name("folder")
    monkeypatch.setattr(os, "fsync", lambda handle: synced.append(os.fstat(handle).st_ino))
    with draft_folder(path.parent) as drafts:
        (drafts / "folder").mkdir()
        (drafts / "folder" / "inner").write_bytes(b"new")
        put_in_place(drafts / "folder", target)
    assert synced == [each.stat().st_ino for each in (target / "inner", target, path.parent)]


@each_way
def test_a_full_disk_leaves_the_earlier_file_and_no_draft(write, path, monkeypatch):
    fail_to_sync(monkeypatch, stat.S_ISREG, errno.ENOSPC)
    with pytest.raises(OSError, match="space"):
        write(path)
    assert path.read_bytes() == b"old" and list(path.parent.iterdir()) == [path]


@each_way
def test_a_drive_that_cannot_sync_folders_is_written_but_a_failing_one_is_reported(write, path, monkeypatch):
    fail_to_sync(monkeypatch, stat.S_ISDIR, errno.EINVAL)
    write(path)
    assert path.read_bytes() == b"new"
    fail_to_sync(monkeypatch, stat.S_ISDIR, errno.EIO)
    with pytest.raises(OSError, match=os.strerror(errno.EIO)):
        write(path)


def test_a_file_that_is_not_owner_only_gets_the_usual_permissions(path):
    usual = path.stat().st_mode
    write_whole(path, [b"new"], owner_only=False)
    assert path.stat().st_mode == usual
