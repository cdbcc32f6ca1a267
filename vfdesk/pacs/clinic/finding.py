"""Asking the PACS: whether it is there, and which studies it has."""

import datetime as dt
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import combinations

from pydicom import Dataset, uid
from pydicom.multival import MultiValue
from pynetdicom import build_context
from pynetdicom.association import Association

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Identity
from vfdesk.exams.identity_match import differences, folded, issuers_differ
from vfdesk.formats.dicom import identity_of, text_of, visit_of
from vfdesk.pacs.clinic.link import Link, offers
from vfdesk.pacs.clinic.received_objects import UNCOMPRESSED
from vfdesk.pacs.clinic.settings import Settings
from vfdesk.phrases import phrase
from vfdesk.progress import Progress, unwatched

ECHO = uid.UID("1.2.840.10008.1.1")
# The study root model, which nearly every PACS has.
FIND, MOVE, GET = (uid.UID(f"1.2.840.10008.5.1.4.1.2.2.{last}") for last in (1, 2, 3))
_KEYS_IGNORED = 0xFF01
PENDING = (0xFF00, _KEYS_IGNORED)
MOST_ANSWERS = 500
# Older cameras, and converters, file photographs under the last three.
EYE_MODALITIES = {"OP": "photographs", "OPT": "OCT", "OPV": "fields", "DOC": "documents"} | dict.fromkeys(
    ("XC", "OT", "SC"), "pictures"
)
_SERVICES = {"find": FIND, "get": GET, "move": MOVE, "send": uid.EncapsulatedPDFStorage}


@dataclass(frozen=True, slots=True)
class Study:
    uid: str
    identity: Identity
    date: dt.date | None
    description: str
    modalities: tuple[str, ...]  # empty where the PACS does not say

    @property
    def may_be_of_eyes(self) -> bool:
        others = set(self.modalities) - {"DOC"}  # a CT's report is of no eye
        return not others or not others.isdisjoint(EYE_MODALITIES)

    @property
    def holds(self) -> str:
        return ", ".join(dict.fromkeys(EYE_MODALITIES.get(each, each) for each in self.modalities))


@dataclass(frozen=True, slots=True)
class Connection:
    services: dict[str, bool]
    summary: str


def check_connection(settings: Settings, progress: Progress = unwatched) -> Connection:
    link = Link(settings, progress)

    def say(association: Association) -> dict[str, bool]:
        if offers(association, ECHO) and (code := link.code(association.send_c_echo())):
            raise link.failure("answer an echo", code)
        return {name: offers(association, sop_class) for name, sop_class in _SERVICES.items()}

    services = link.talk([build_context(each, UNCOMPRESSED) for each in (ECHO, *_SERVICES.values())], say)
    used, other = ("move", "get") if settings.move else ("get", "move")
    lacks = {
        "find": " It offers no search.",
        used: f" It offers no C-{used.upper()}"
        + (f": choose C-{other.upper()}." if services[other] else "."),
        "send": " It takes no PDF reports.",
    }
    summary = f"{settings.pacs} answers, {'over TLS' if settings.tls else 'unencrypted'}."
    return Connection(services, summary + "".join(text for key, text in lacks.items() if not services[key]))


def find_studies(
    settings: Settings,
    patient_id: str = "",
    name: str = "",
    born: dt.date | None = None,
    progress: Progress = unwatched,
) -> list[Study]:
    """The matching studies, by patient and newest first.

    An ID must match whole. A name is "family, given", or how each begins.
    """
    patient_id, name = patient_id.strip(), name.strip(" ,*?^")
    if not (patient_id or name or born):
        raise RefusalError("There is nothing to search for", "Give a patient's ID, name or birth date")
    if re.search(r"[\\\x00-\x1f]", patient_id + name) or max(len(patient_id), len(name)) > 60:
        raise RefusalError("A PACS cannot be searched for this", "Use at most 60 letters, and no backslash")
    link = Link(settings, progress)
    studies = link.talk(
        [build_context(FIND, UNCOMPRESSED)], lambda talk: ask_studies(link, talk, patient_id, name, born)
    )
    studies.sort(key=lambda study: study.date or dt.date.min, reverse=True)
    return sorted(
        studies, key=lambda s: (s.identity.name.casefold(), s.identity.patient_id, s.identity.issued_by)
    )


def chosen_studies(
    settings: Settings, patient_id: str, uids: Collection[str], since: dt.date | None, one_person: bool
) -> list[Study]:
    """A patient's eye studies, for a script. One confirmation of identity must not merge several people."""
    studies = [study for study in find_studies(settings, patient_id) if study.may_be_of_eyes]
    if unknown := set(uids) - {study.uid for study in studies}:
        raise RefusalError(phrase("This patient has no eye study {}", min(unknown)), "See `vfdesk pacs find`")
    studies = [study for study in studies if not uids or study.uid in uids]
    studies = [study for study in studies if not (since and study.date and study.date < since)]
    if not studies:
        raise RefusalError(
            phrase(
                "The PACS has no eye study of patient {}{}",
                patient_id,
                phrase(" since {}", since) if since else "",
            ),
            "See `vfdesk pacs find`",
        )
    pairs = list(combinations({study.identity for study in studies}, 2))
    if any(issuers_differ(*pair) for pair in pairs):
        raise RefusalError(
            phrase("In the PACS, ID {} comes from several issuers", patient_id),
            "See whose each study is with `vfdesk pacs find`, and pick one person's with --study",
        )
    if one_person and any(differences(*pair) for pair in pairs):
        raise RefusalError(
            phrase("In the PACS, ID {} has several names or birth dates", patient_id),
            "Pick one person's with --study",
        )
    return studies


def ask_studies(
    link: Link, association: Association, patient_id: str, name: str = "", born: dt.date | None = None
) -> list[Study]:
    query = query_at(
        "STUDY",
        PatientID=patient_id,
        PatientName="^".join(f"{part.strip()}*" for part in name.split(",", 1)) if name else "",
        PatientBirthDate=f"{born:%Y%m%d}" if born else "",
        **dict.fromkeys(
            (
                "IssuerOfPatientID",
                "PatientSex",
                "StudyInstanceUID",
                "StudyDate",
                "StudyDescription",
                "ModalitiesInStudy",
            ),
            "",
        ),
    )
    query.IssuerOfPatientIDQualifiersSequence = []
    studies = [
        _study(answer)
        for code, answer in answers(link, association, query)
        # Otherwise the PACS has matched the name, perhaps by its sound.
        if code != _KEYS_IGNORED or _has_name(answer, name)
    ]
    # A PACS takes * and ? in an ID for wildcards, some ignore case, and none need search by birth date.
    own = [study for study in studies if study.uid and patient_id in ("", study.identity.patient_id)]
    return [study for study in own if born is None or study.identity.birth_date in (None, born)]


def _has_name(answer: Dataset, name: str) -> bool:
    """Whether the name begins as asked, whatever its case and accents, in any script that it is given in."""
    pattern = "^".join(f"{part.strip()}*" for part in folded(name).replace("[", "[[]").split(",", 1))
    return any(fnmatchcase(each, pattern) for each in folded(text_of(answer, "PatientName")).split("="))


def query_at(level: str, **keys: str) -> Dataset:
    query = Dataset()
    if not "".join(keys.values()).isascii():  # only then, since an old PACS may not know UTF-8
        query.SpecificCharacterSet = "ISO_IR 192"
    query.QueryRetrieveLevel = level
    for keyword, value in keys.items():
        setattr(query, keyword, value)
    return query


def answers(link: Link, association: Association, query: Dataset) -> Iterator[tuple[int, Dataset]]:
    """Each match, with its status."""
    for count, (status, answer) in enumerate(association.send_c_find(query, FIND), 1):
        code = link.code(status)
        if code and code not in PENDING:
            raise link.failure("search", code)
        if code and count > MOST_ANSWERS:
            raise RefusalError(
                phrase("More than {} studies match", MOST_ANSWERS),
                "Give the ID, more of the name, or the birth date",
            )
        if answer is not None:
            yield code, answer


def _study(answer: Dataset) -> Study:
    stated = answer.get("ModalitiesInStudy") or []
    when, _ = visit_of(answer)
    return Study(
        text_of(answer, "StudyInstanceUID"),
        identity_of(answer),
        when.date if when else None,
        text_of(answer, "StudyDescription"),
        tuple(stated if isinstance(stated, MultiValue | list) else [stated]),
    )
