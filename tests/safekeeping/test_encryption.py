import io
import random
import shutil
import subprocess
import sys
import tracemalloc
import zipfile

import pytest

from tests.full_library import all_originals, all_rows, fill
from vfdesk.errors import RefusalError
from vfdesk.formats import encryption
from vfdesk.formats.encryption import PART_BYTES, Key, decrypting, encrypted, encrypting, key_of
from vfdesk.library.library import Library
from vfdesk.safekeeping.clinic.backups import back_up

WORDS = "lantern óptica harbour nine"


@pytest.fixture(scope="module")
def key():
    return Key.new(WORDS)


@pytest.fixture
def one_key(key, monkeypatch):
    """Spares the second that a new key takes."""
    monkeypatch.setattr(Key, "new", lambda _: key)


@pytest.fixture
def words(tmp_path):
    (path := tmp_path / "words.txt").write_bytes(f"{WORDS}\r\n".encode("utf-8-sig"))  # as Notepad saves it
    return "--passphrase-file", path


@pytest.mark.parametrize("size", [0, 1, PART_BYTES - 1, PART_BYTES, 2 * PART_BYTES + 5])
def test_content_comes_back_from_any_place(key, tmp_path, size):
    content = (chance := random.Random(size)).randbytes(size)
    (path := tmp_path / "file").write_bytes(encrypted(content, key))
    with decrypting(path, key) as plain:
        assert plain.read() == content
        for start in (chance.randint(0, size), max(0, size - 3), min(size, PART_BYTES - 2)):
            plain.seek(start)
            assert plain.read(70_000) == content[start : start + 70_000]


def test_memory_does_not_grow_with_the_file(key, tmp_path):
    tracemalloc.start()
    with (path := tmp_path / "file").open("wb") as file, encrypting(file, key) as plain:
        plain.writelines(bytes(2**20) for _ in range(60))
    with decrypting(path, key) as plain:
        size = sum(map(len, iter(lambda: plain.read(2**20), b"")))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert size == 60 * 2**20 and peak < 6 * PART_BYTES


@pytest.mark.skipif(not shutil.which("age"), reason="age (Debian: age) is not installed")
def test_the_age_program_opens_the_parts(key, tmp_path):
    content = random.Random(1).randbytes(PART_BYTES + 100)
    zipfile.ZipFile(io.BytesIO(encrypted(content, key))).extractall(tmp_path)
    (tmp_path / "key.txt").write_text(str(key.identity))  # age takes a passphrase only from a terminal
    command = ["age", "--decrypt", "--identity", tmp_path / "key.txt"]
    parts = sorted(tmp_path.glob("part-*.age"))
    assert b"".join(subprocess.check_output([*command, part]) for part in parts) == content


@pytest.mark.parametrize("harm", ["cut", "flipped", "last part gone", "first part gone", "part changed"])
def test_damage_is_named(key, tmp_path, harm):
    whole, path = encrypted(bytes(PART_BYTES + 9), key), tmp_path / "file"
    old = zipfile.ZipFile(io.BytesIO(whole))
    members = {name: old.read(name) for name in old.namelist()}
    first, last = old.namelist()[-2:]
    if harm in ("cut", "flipped"):
        path.write_bytes(whole[:-50] if harm == "cut" else whole[:9000] + b"changed" + whole[9007:])
    else:
        changed = members[first][:9000] + b"changed" + members[first][9007:]
        members |= {"last part gone": {last: None}, "first part gone": {first: None}}.get(
            harm, {first: changed}
        )
        with zipfile.ZipFile(path, "w") as new:
            for name in filter(members.get, members):
                new.writestr(name, members[name])
    assert encryption.is_encrypted(path)
    with pytest.raises(RefusalError, match="damaged or cut short"), decrypting(path, key) as plain:
        plain.read()


def test_a_damaged_key_is_not_taken_for_a_wrong_passphrase(key, tmp_path):
    whole = encrypted(b"", key)
    (path := tmp_path / "file").write_bytes(whole[:100] + b"changed" + whole[107:])
    with pytest.raises(RefusalError, match="damaged"):
        key_of(path, WORDS)


@pytest.mark.parametrize("library", ["sqlite", "postgresql"], indirect=True)
def test_an_encrypted_backup_restores_only_with_its_passphrase(
    vfdesk, library, tmp_path, words, one_key, monkeypatch
):
    fill(library, tmp_path)
    rows, originals, path, new = (
        all_rows(library),
        all_originals(library),
        tmp_path / "b.zip",
        tmp_path / "new",
    )
    status, [said] = vfdesk("backup", path, *words)
    assert status == 0 and "(encrypted)" in said["summary"] and b"tables/" not in path.read_bytes()
    for typed, cause in (("", "is encrypted"), ("another one altogether\n", "not the passphrase")):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        status, [said] = vfdesk("restore", path, "--library", new)
        assert (status, said["ok"]) == (1, False) and cause in said["error"] and not new.exists()
    monkeypatch.setattr(sys, "stdin", io.StringIO(f"{WORDS}\n"))
    assert vfdesk("restore", path, "--library", new)[0] == 0
    with Library(new) as restored:
        assert all_rows(restored) | {"audit": []} == rows | {"audit": []}
        assert all_originals(restored) == originals


def test_an_encrypted_patient_is_added_to_another_library(vfdesk, library, tmp_path, words, one_key):
    fill(library, tmp_path)
    assert vfdesk("export-patient", "--patient", "A17", "--out", tmp_path / "p.zip", *words)[0] == 0
    assert encryption.is_encrypted(tmp_path / "p.zip")
    status, [said] = vfdesk("restore", tmp_path / "p.zip", "--library", tmp_path / "new", *words)
    assert status == 0 and "A17" in said["summary"]


def test_no_draft_is_plain_at_any_moment(library, tmp_path, one_key, monkeypatch):
    """What is beside the target while it is written is what a kill would leave."""
    fill(library, tmp_path)
    monkeypatch.setattr(encryption, "PART_BYTES", 2_000)
    (folder := tmp_path / "safe").mkdir()
    seen = set()

    def look(*_):
        seen.update(file.read_bytes() for file in folder.rglob("*") if file.is_file())

    back_up(library, folder / "b.zip", look, passphrase=WORDS)
    assert len(seen) > 2 and not any(b"tables/" in draft or b"originals/" in draft for draft in seen)


@pytest.mark.parametrize("typed", ["", "short\n", " " * 20])
def test_asking_for_encryption_never_gives_a_plain_file(vfdesk, library, tmp_path, monkeypatch, typed):
    monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
    status, [said] = vfdesk("backup", tmp_path / "b.zip", "--encrypt")
    assert status == 1 and "fewer than 12" in said["error"]
    status, [said] = vfdesk("backup", tmp_path / "b.zip", "--passphrase-file", WORDS)
    assert status == 1 and "cannot be read" in said["error"] and WORDS not in said["error"]
    assert not (tmp_path / "b.zip").exists()
