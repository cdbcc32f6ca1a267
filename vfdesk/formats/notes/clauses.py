"""Cuts a note into phrases, and works out of whom, of which eye and how surely each one speaks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from vfdesk.exams.identity import Eye
from vfdesk.formats.notes import terms
from vfdesk.formats.notes.terms import words


class Stance(Enum):
    AFFIRMED = auto()
    DENIED = auto()
    UNSURE = auto()  # doubted, planned, or beyond the clear reach of a negation


class NoteSubject(Enum):
    PATIENT = auto()
    FAMILY = auto()
    RELATIVE = auto()
    SOMEONE_ELSE = auto()


@dataclass(frozen=True, slots=True)
class Scope:
    stance: Stance = Stance.AFFIRMED
    subject: NoteSubject = NoteSubject.PATIENT
    eyes: frozenset[Eye] = frozenset()  # empty where no eye is named


@dataclass(frozen=True, slots=True)
class Clause:
    text: str
    scope: Scope
    is_eye_unclear: bool  # it names no eye, in a sentence that tells the two apart


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    heading: Scope
    phrases: list[Clause]


_LONGEST_SENTENCE = 1000  # characters; in a longer run of text no scope can be trusted
_SENTENCE_END = re.compile(r"[;!]|(?<!\bO)(?<!\by)(?<!\by\.o)(?<!\bvs)\.(?!\d)|(?<=\w\?)\s+(?=[A-Z])")
_CLAUSE_END = words(r"but|however|although|though|whereas")
_DENIAL = (
    r"no|not|never|nil|without|w/o|neither|den(?:y|ies|ying)|denied(?= \w)|neg(?:ative)? for|free of"
    r"|absence of"
)
_ABSENT = r"none|denied|absent|negative|neg|false"
_AFFIRMATION = r"reports?|complains?|c/o|endorses|admits|notes|presents|positive for|s/p|status post|only"
_PHRASE_END = re.compile(
    r",|\b(?:and|with)\b"
    rf"|(?<=\w )(?<!not )(?<!n.t )(?<!never )(?<!no )(?=(?:no|without|denies|{_AFFIRMATION}) \w)",
    re.IGNORECASE,
)

_DENIES = words(rf"{_DENIAL}|\w+n['’]t")
_DENIES_A_LIST = words(r"den(?:y|ies|ied|ying)|neg(?:ative)? for")
_DENIED_AFTER = re.compile(
    rf"\b(?:{_ABSENT}|nil|no|denies|not (?:present|reported|seen))\W*$"
    r"|\([-−]\)|-ve\b|:\s*[-−n0]\s*$",
    re.IGNORECASE,
)
_MINUS_FIRST = re.compile(r"\W*(?:\([-−]\)|-ve\b)", re.IGNORECASE)  # it may head a list
_PLUS = re.compile(r"\(\+\)|\+ve\b")
_STRAY_DENIAL = words(_ABSENT)
_AFFIRMS = words(rf"{_AFFIRMATION}|has|had|have|having|underwent|known|diagnosed|yes|present|since")
_PLANS = (
    r"consider\w*|plan\w*|schedul\w+|booked|listed|await\w*|pending|upcoming|next|tomorrow|need\w*|requir\w+"
    r"|recommend\w*|advis\w+|discuss\w*|offered|declin(?:es|ed)(?= \w)|refus\w+|refer\w* for|candidate|^for"
    r"|due (?:for|in|on)|will|should|wants?|wishes|cancell?ed|postponed|indicated|not yet|A/P"
)
_HEDGES = (
    r"r/o|rul(?:e|ed|ing) out|excluded?|may(?! \d)|might|could|would|if|whether|in case|possibl[ey]|query"
    r"|probabl[ey]|(?:un)?likely|suspect\w*|suspicio\w+|question\w*|versus|vs|risks?|warn\w*|counsel\w*"
    r"|(?:watch|monitor|screen\w*) for|unsure|not sure|unknown|unclear|uncertain|asked|precautions"
)
_FALSE_DENIALS = (
    r"no (?:new|change|improvement|increase|worsening|further|more|longer|other)|not (?:only|improved)"
    r"|except|other than|apart from"
)
_DOUBTS = words(f"{_PLANS}|{_HEDGES}|{_FALSE_DENIALS}")
_QUERIED = re.compile(r"\?|:\s*(?:n/?a)?\s*$", re.IGNORECASE)
_COMPANION = words(
    rf"(?:accompanied by|brought(?: in)? by|(?:came|here|attends|attended|lives|seen) with) "
    rf"(?:his |her |their |the )?(?:{terms.RELATIVES}|wife|husband|family)"
)
_SUBJECTS = {
    NoteSubject.SOMEONE_ELSE: words(
        r"wife|husband|spouse|partner|friend|neighbou?r|\w+-in-law|step-?(?:mother|father)"
    ),
    NoteSubject.RELATIVE: words(terms.RELATIVES),
    NoteSubject.FAMILY: words(terms.FAMILY),
    NoteSubject.PATIENT: words(r"patient|pt|complains?|c/o|presents|denies"),
}
_BOTH_EYES = words(terms.BOTH)
_EYES = {words(terms.RIGHT): {Eye.RIGHT}, words(terms.LEFT): {Eye.LEFT}, _BOTH_EYES: set(Eye)}
_SECTION = words(
    r"symptoms|complaints?|HPI|ROS|PMHx?|POHx?|history|exam\w*|impression|assessment|diagnosis|dx"
)
_HEADING = re.compile(r"\s*([A-Za-z][A-Za-z /&.]{0,30}):\s*")
_EYE_LABEL = re.compile(rf"\W*(?:{terms.RIGHT}|{terms.LEFT}|{terms.BOTH})\s*:", re.IGNORECASE)


def sentences(note: str) -> Iterator[Sentence]:
    """Splits a note into sentences.

    A heading on a line of its own applies until the next heading or empty line. Any other applies to its own
    line.
    """
    section = Scope()
    for line in note.splitlines():
        match = _HEADING.match(line)
        if not line.strip() or (match and match.end() == len(line)):
            section = _heading_scope(match[1], section) if match else Scope()
            continue
        if match and _SECTION.search(match[1]):
            section = Scope()
        yield from _line_sentences(line, section)


def eyes_in(text: str) -> frozenset[Eye]:
    return frozenset(eye for pattern, eyes in _EYES.items() if pattern.search(text) for eye in eyes)


def _heading_scope(title: str, section: Scope) -> Scope:
    if eyes := eyes_in(title):
        return replace(section, eyes=eyes)
    subject = _subject(title) or NoteSubject.PATIENT
    if _DOUBTS.search(title):
        return Scope(Stance.UNSURE, subject)
    return Scope(Stance.DENIED if _DENIES.search(title) else Stance.AFFIRMED, subject)


def _line_sentences(line: str, heading: Scope) -> Iterator[Sentence]:
    last_subject = NoteSubject.PATIENT
    for text in filter(None, map(str.strip, _SENTENCE_END.split(line))):
        if len(text) > _LONGEST_SENTENCE:
            continue
        if label := _HEADING.match(text):
            scope = _heading_scope(label[1], heading)
            if scope != Scope() or _SECTION.search(label[1]):  # "IOP: 18" is no heading
                heading = scope
        start = heading
        if last_subject is not NoteSubject.PATIENT and re.match(r"s?he\b", text, re.IGNORECASE):
            start = replace(heading, subject=NoteSubject.SOMEONE_ELSE)  # the pronoun could be either person
        phrases = list(_sentence_phrases(_COMPANION.sub("", text), start))
        last_subject = phrases[-1].scope.subject if phrases else NoteSubject.PATIENT
        yield Sentence(text, start, phrases)


def _sentence_phrases(sentence: str, heading: Scope) -> Iterator[Clause]:
    """A phrase that names no eye may be of any that its sentence names."""
    subject, labelled_eyes = heading.subject, frozenset[Eye]()
    named = eyes_in(sentence)
    is_mixed = len(named) > 1 and not _BOTH_EYES.search(sentence)
    for clause in _CLAUSE_END.split(sentence):
        for text, stance in _stances(clause, heading.stance):
            subject = _subject(text) or subject
            if _EYE_LABEL.match(text):
                labelled_eyes = eyes_in(text)
            eyes = eyes_in(text) or labelled_eyes or (frozenset() if is_mixed else named or heading.eyes)
            yield Clause(text, Scope(stance, subject, eyes), is_eye_unclear=is_mixed and not eyes)


def _subject(text: str) -> NoteSubject | None:
    return next((subject for subject, pattern in _SUBJECTS.items() if pattern.search(text)), None)


def _stances(clause: str, carried: Stance) -> Iterator[tuple[str, Stance]]:
    """A denial runs on through "denies A, B" and "no A, B or C". In "no A, B" its reach is unclear."""
    texts = [text for part in _PHRASE_END.split(clause) if (text := part.strip())]
    is_plan = carried is Stance.UNSURE
    if (
        texts
        and carried is Stance.AFFIRMED
        and re.search(r"\w (?:denied|absent)\W*$", texts[-1], re.IGNORECASE)
    ):
        carried = Stance.UNSURE  # "A, B and C denied"
    for i, text in enumerate(texts):
        if is_plan or _DOUBTS.search(text):
            stance = carried = Stance.UNSURE
        elif _DENIED_AFTER.search(text):
            stance = Stance.UNSURE if _PLUS.search(text) else Stance.DENIED
            carried = Stance.UNSURE if _MINUS_FIRST.match(text) else carried
        elif _QUERIED.search(text):
            stance = Stance.UNSURE
        elif _DENIES.search(text):
            stance = Stance.DENIED
            is_list = _DENIES_A_LIST.search(text) or any(re.search(r"\bn?or\b", t) for t in texts[i + 1 :])
            carried = Stance.DENIED if is_list else Stance.UNSURE
        elif _STRAY_DENIAL.search(text):
            stance = carried = Stance.UNSURE
        elif _AFFIRMS.search(text) or _PLUS.search(text):
            stance = carried = Stance.AFFIRMED
        else:
            stance = carried
        yield text, stance


def denial_follows(text: str, position: int) -> bool:
    """Whether the only negation comes after this position, as in "floaters that do not bother her"."""
    denial = _DENIES.search(text)
    return denial is not None and denial.start() > position and not _DENIED_AFTER.search(text)
