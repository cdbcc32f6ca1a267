"""Finding patients by the starts of their words, at a cost that does not grow with the library."""

import re
from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from vfdesk.exams.identity import Identity
from vfdesk.exams.identity_match import folded
from vfdesk.library.records import Json
from vfdesk.library.schema import patient_words, patients

PAGE = 40  # patients that the list fetches at a time: a tall screen's worth

_KEY_CHARACTERS = 100  # PostgreSQL limits the size of an index's entry
_SHORTEST_ID_END = 4
_LAST_CHARACTER = "\U0010ffff"
# A run of letters, a run of digits with or without its zeros, or one character of a script without spaces.
_STARTS = re.compile(r"(?<![^\W\d_])[^\W\d_]|(?<!\d)\d|[\u0e00-\u0eff\u1100-\u1112\u3040-\u9fff]")
_AFTER_ZEROS = re.compile(r"(?<!\d)0+(?=\d)")
_PRESENT = patients.c.removed_at.is_(None)
_word = patient_words.c


def sort_text(identity: Identity) -> str:
    padded_id = re.sub(r"\d+", lambda digits: digits[0].zfill(12), folded(identity.patient_id))  # 2 before 10
    return f"{folded(identity.name)} {padded_id}"[: 4 * _KEY_CHARACTERS]


def word_rows(key: int, identity: Identity) -> list[Json]:
    """Smith-Jones is found by "jones" too, and the ID A0012345 by "12345" and by its last digits, "2345"."""
    words = {str(identity.birth_date)} if identity.birth_date else set()
    for word in _split(f"{identity.patient_id} {identity.name}"):
        starts = {
            0,
            *(m.start() for m in _STARTS.finditer(word)),
            *(m.end() for m in _AFTER_ZEROS.finditer(word)),
        }
        words |= {word[start:] for start in starts}
    for word in _split(identity.patient_id):
        words |= {word[-length:] for length in range(_SHORTEST_ID_END, 7) if word[-length:].isdigit()}
    words = {word[:_KEY_CHARACTERS] for word in words}
    common = {"patient": key, "sort_text": sort_text(identity), "all_words": " " + " ".join(sorted(words))}
    return [common | {"word": word} for word in words]


def index(connection: sa.Connection, identities: Mapping[int, Identity]) -> None:
    """Replaces the words of these patients."""
    if identities:
        stale = patient_words.delete().where(_word.patient == sa.bindparam("key"))
        connection.execute(stale, [{"key": key} for key in identities])
    if rows := [row for key, identity in identities.items() for row in word_rows(key, identity)]:
        connection.execute(patient_words.insert(), rows)


def matches(connection: sa.Connection, text: str, limit: int | None) -> list[sa.Row[Any]]:
    """Finds patients, sorted by the matching word and then by name.

    That is the index's order, so the index is read no further than needed.
    """
    words = sorted((word[:_KEY_CHARACTERS] for word in _split(text)), key=_rarity, reverse=True)
    if not words:
        return list(
            connection.execute(patients.select().where(_PRESENT).order_by(patients.c.sort_text).limit(limit))
        )
    query = (
        sa.select(patients)
        .join_from(patient_words, patients)
        .where(_PRESENT, _word.word >= words[0], _word.word < words[0] + _LAST_CHARACTER)
        .where(*(_word.all_words.contains(f" {word}", autoescape=True) for word in words[1:]))
        .order_by(_word.word, _word.sort_text)
    )
    asked = limit
    while True:
        rows = connection.execute(query.limit(asked)).all()
        found = list({row[0]: row for row in rows}.values())  # two of a patient's words may start alike
        if asked is None or limit is None or len(found) >= limit or len(rows) < asked:
            return found[:limit]
        asked *= 2


def _split(text: str) -> list[str]:
    return folded(text).replace(",", " ").replace("\0", " ").split()


def _rarity(word: str) -> int:
    """Guesses how rare a word is. Longer is rarer, but nearly everyone has a century or leading zeros."""
    return len(re.sub(r"^(19|20|0+)", "", word))
