"""Whether two statements of who a patient is can both be true."""

import re
import unicodedata

from vfdesk.exams.identity import Identity, Issuer

# Only the accents of European alphabets: in Indic scripts, Thai or kana another mark spells another name.
_ACCENTS = re.compile("[\u0300-\u036f]")
_LEADING_ZEROS = re.compile(r"(?<!\d)0+(?=\d)")
_SPACING = re.compile(r"[\s\u200b-\u200f\u2060\ufeff]")


def plain_id(patient_id: str) -> str:
    """Drops case, spacing and leading zeros, which spreadsheets and typists change."""
    return _LEADING_ZEROS.sub("", _SPACING.sub("", unicodedata.normalize("NFKC", patient_id).casefold()))


def folded(text: str) -> str:
    """Drops case and accents, as people do when they search."""
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))


def differences(first: Identity, second: Identity) -> list[str]:
    """Names the details that both identities state, and state differently. IDs are not compared."""
    found = [] if _same_name(first, second) else ["name"]
    if first.birth_date and second.birth_date and first.birth_date != second.birth_date:
        found.append("birth date")
    if first.sex and second.sex and first.sex is not second.sex:
        found.append("sex")
    if issuers_differ(first, second):
        found.append("issuer")
    return found


def issuers_differ(first: Identity, second: Identity) -> bool:
    """Whether both state one ID, and who issued it, and have no issuer in common."""
    pairs = [(one, other) for one in first.issuers for other in second.issuers]
    return bool(pairs) and _same_id(first, second) and not any(_same_issuer(*pair) for pair in pairs)


def joined_issuers(known: Identity, other: Identity) -> tuple[Issuer, ...]:
    """Adds the other's issuers. An issuer belongs to its ID, so those of another ID are left out."""
    joined = list(known.issuers)
    for new in other.issuers if not known.patient_id or _same_id(known, other) else ():
        place = next((place for place, old in enumerate(joined) if _same_issuer(old, new)), None)
        if place is None:
            joined.append(new)
        elif new.universal_id and not joined[place].universal_id:
            joined[place] = new
    return tuple(joined)


def merged(known: Identity, other: Identity) -> Identity:
    """Fills the gaps in `known` from `other`."""
    named = other if _words(known.name) < _words(other.name) else known
    return Identity(
        known.patient_id or other.patient_id,
        named.family_name,
        named.given_name,
        known.birth_date or other.birth_date,
        known.sex or other.sex,
        joined_issuers(known, other),
    )


def _same_id(first: Identity, second: Identity) -> bool:
    return first.patient_id == second.patient_id or plain_id(first.issued_id) == plain_id(second.issued_id)


def _same_issuer(first: Issuer, second: Issuer) -> bool:
    """Two hospitals may use one local name, so universal IDs decide where both have one."""
    if first.universal_id and second.universal_id:
        return first.universal_id == second.universal_id
    return first.name == second.name


def _same_name(first: Identity, second: Identity) -> bool:
    """Case, accents and the order of the words do not count, nor does a given name that one leaves out."""
    if first.name == second.name or not first.name or not second.name:
        return True
    if not (first.given_name and second.given_name) and _words(first.family_name) == _words(
        second.family_name
    ):
        return True
    return _words(first.name) == _words(second.name)


def _words(name: str) -> set[str]:
    """Splits by Unicode category, since a regular expression's word characters leave out combining marks."""
    return set("".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in folded(name)).split())
