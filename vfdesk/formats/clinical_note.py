"""Proposes history items from a pasted English note, each with its source, for a person to confirm."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from vfdesk.errors import RefusalError
from vfdesk.exams.history import FINDINGS, MEASUREMENTS, SYMPTOMS, History
from vfdesk.exams.identity import Eye
from vfdesk.formats.notes import measurements, terms
from vfdesk.formats.notes.clauses import (
    Clause,
    NoteSubject,
    Sentence,
    Stance,
    denial_follows,
    eyes_in,
    sentences,
)
from vfdesk.phrases import phrase

MAX_NOTE_CHARACTERS = 20_000

_OVER = terms.words(r"resolved|gone|settled|previous\w*|formerly|used to|in the past|as a child")
_SAYS_NOTHING_ELSE = re.compile(
    rf"\W*(?:no |nil |negative )?(?:known |relevant |significant )?(?:{terms.FAMILY})"
    r"\W*(?:is )?(?:none|nil|no|negative|neg)?\W*",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class ParsedNote:
    """The history found in a note. Both mappings have the keys of `history.ITEM_LABELS`."""

    history: History
    quotes: Mapping[str, str]  # the sentence behind each known item
    conflicts: Mapping[str, tuple[str, ...]]  # sentences that disagree, which leave their item unknown


class _Claim(NamedTuple):
    key: str
    value: Any


def parse_note(text: str, eye: Eye | None = None) -> ParsedNote:
    """Reads what the note says of this eye. Without an eye, only what concerns both or names none."""
    if len(text) > MAX_NOTE_CHARACTERS:
        raise RefusalError(
            phrase("The note has more than {:,} characters", MAX_NOTE_CHARACTERS),
            "Paste the note of one visit only",
        )
    text = re.sub(r"[^\S\n]+", " ", text.replace("\r\n", "\n").replace("\r", "\n"))
    said: dict[str, dict[Any, str]] = {}
    is_of_one_eye = eyes_in(text) <= {eye}
    for sentence in sentences(text):
        for key, value in _claims(sentence, eye, is_of_one_eye):
            if key not in MEASUREMENTS or MEASUREMENTS[key].lowest <= value <= MEASUREMENTS[key].highest:
                said.setdefault(key, {}).setdefault(value, sentence.text)
    agreed = {key: next(iter(values)) for key, values in said.items() if len(values) == 1}
    history = History(
        age_years=agreed.get("age"),
        iop_mmhg=agreed.get("iop"),
        cct_um=agreed.get("cct"),
        sex=agreed.get("sex"),
        diagnosis=agreed.get("diagnosis"),
        findings={key: agreed[key] for key in FINDINGS if key in agreed},
    )
    return ParsedNote(
        history,
        quotes={key: said[key][value] for key, value in agreed.items()},
        conflicts={key: tuple(values.values()) for key, values in said.items() if key not in agreed},
    )


def _claims(sentence: Sentence, eye: Eye | None, is_of_one_eye: bool) -> Iterator[_Claim]:
    for clause in sentence.phrases:
        if clause.scope.subject is NoteSubject.PATIENT:
            yield from _person(clause)
            if _concerns(clause.scope.eyes, eye) and not clause.is_eye_unclear:
                yield from _findings(clause)
        elif clause.scope.subject is not NoteSubject.SOMEONE_ELSE:
            yield from _family_history(clause)
    if sentence.heading.stance is Stance.AFFIRMED:
        yield from _measured(sentence, eye, is_of_one_eye)


def _concerns(eyes: frozenset[Eye], eye: Eye | None) -> bool:
    return len(eyes) != 1 or eye in eyes


def _person(clause: Clause) -> Iterator[_Claim]:
    if (match := terms.AGE.search(clause.text)) and not re.search(
        r"\b(when|at|since)\b", clause.text[: match.start()]
    ):
        yield _Claim("age", float(next(filter(None, match.groups()))))
    yield from (_Claim("sex", sex) for sex, pattern in terms.SEXES.items() if pattern.search(clause.text))


def _findings(clause: Clause) -> list[_Claim]:
    text, stance = clause.text, clause.scope.stance
    if stance is Stance.UNSURE:
        return []
    claims = []
    for key, pattern in terms.FINDINGS.items():
        match = (terms.UMBRELLA_TERMS.get(key, pattern) if stance is Stance.DENIED else pattern).search(text)
        if (
            match
            and not denial_follows(text, match.end() - 1)
            and not (key in SYMPTOMS and _OVER.search(text))
        ):
            claims.append(_Claim(key, stance is Stance.AFFIRMED))
    if stance is Stance.AFFIRMED:
        claims += [
            _Claim("diagnosis", kind) for kind, pattern in terms.DIAGNOSES.items() if pattern.search(text)
        ]
    names_each_eye = terms.words(terms.RIGHT).search(text) and terms.words(terms.LEFT).search(text)
    return [] if names_each_eye and len(claims) > 1 else claims  # which belongs to which is unclear


def _family_history(clause: Clause) -> Iterator[_Claim]:
    """One relative without glaucoma says nothing of the others."""
    names_glaucoma = terms.GLAUCOMA.search(clause.text)
    if clause.scope.stance is Stance.AFFIRMED and names_glaucoma:
        yield _Claim("family_history", True)
    is_family_denial = clause.scope.stance is Stance.DENIED and clause.scope.subject is NoteSubject.FAMILY
    if is_family_denial and (names_glaucoma or _SAYS_NOTHING_ELSE.fullmatch(clause.text)):
        yield _Claim("family_history", False)


def _measured(sentence: Sentence, eye: Eye | None, is_of_one_eye: bool) -> Iterator[_Claim]:
    """A lone value without an eye counts only in a note that never mentions the other eye."""
    for key, name in measurements.NAMES.items():
        clauses = [clause for clause in sentence.phrases if name.search(clause.text)]
        if any(clause.scope.subject is not NoteSubject.PATIENT for clause in clauses):
            continue
        for named, value in measurements.values_in(sentence.text, name):
            eyes = named or sentence.heading.eyes
            if _concerns(eyes, eye) and (eyes or is_of_one_eye):
                yield _Claim(key, value)
