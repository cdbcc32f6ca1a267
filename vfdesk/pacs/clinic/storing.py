"""Handing a document to the PACS, under an ID that must be the same person's there."""

from collections.abc import Callable

from pydicom import Dataset
from pynetdicom import build_context
from pynetdicom.association import Association
from pynetdicom.status import code_to_category

from vfdesk.clinic.importing.people import identity_text
from vfdesk.exams.identity import Identity
from vfdesk.exams.identity_match import differences
from vfdesk.pacs.clinic.finding import ECHO, FIND, ask_studies
from vfdesk.pacs.clinic.link import Link, offers
from vfdesk.pacs.clinic.received_objects import UNCOMPRESSED
from vfdesk.pacs.clinic.settings import Settings
from vfdesk.progress import Progress, unwatched


def identity_doubt(settings: Settings, identity: Identity, progress: Progress = unwatched) -> str:
    """Why the PACS's patient of this ID may be someone else. Empty where name or birth date bears it out."""
    link, patient_id = Link(settings, progress), identity.issued_id

    def say(association: Association) -> list[Identity] | None:
        if not offers(association, FIND):
            return None
        return [study.identity for study in ask_studies(link, association, patient_id)]

    theirs = link.talk([build_context(each, UNCOMPRESSED) for each in (FIND, ECHO)], say)
    if theirs is None:
        return f"The PACS offers no search, so whose ID {patient_id} is there cannot be checked."
    if not theirs:
        return f"The PACS has no patient with ID {patient_id}, and would make a new one."
    for other in theirs:
        there = f"In the PACS, ID {patient_id} is {identity_text(other) or 'without a name'}"
        if differences(identity, other):
            return f"{there}; here it is {identity_text(identity)}."
        if not ((identity.name and other.name) or (identity.birth_date and other.birth_date)):
            return f"{there}, and there is no name or birth date to compare."
    return ""


def store(
    settings: Settings, document: Dataset, leaving: Callable[[], None], progress: Progress = unwatched
) -> None:
    """`leaving` is called once the PACS is ready and before anything is sent."""
    link = Link(settings, progress)

    def say(association: Association) -> None:
        leaving()
        code = link.code(association.send_c_store(document))
        if code_to_category(code) not in ("Success", "Warning"):
            raise link.failure("store the report", code)

    link.talk([build_context(document.SOPClassUID, UNCOMPRESSED)], say)
