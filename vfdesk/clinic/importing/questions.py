"""The questions that only a person can settle. A record waits until one of the replies is given."""

from collections.abc import Collection
from enum import StrEnum


class Reply(StrEnum):
    """The reply to a question. Its value is the word that `--confirm` takes."""

    IDENTITY = "identity"
    SAME_PATIENT = "same-patient"
    OTHER_PATIENT = "other-patient"
    UNNAMED = "unnamed"
    SECOND_PATIENT = "second-patient"
    CORRECTION = "correction"
    RETEST = "retest"


OPPOSITES = ({Reply.SAME_PATIENT, Reply.OTHER_PATIENT}, {Reply.CORRECTION, Reply.RETEST})

_OPTIONS = {
    Reply.IDENTITY: "--patient ID --confirm-identity if you are sure who it is",
    Reply.SAME_PATIENT: "--confirm same-patient if they are one person",
    Reply.OTHER_PATIENT: "--confirm other-patient if this is another person",
    Reply.UNNAMED: "--confirm unnamed if it is this patient's all the same",
    Reply.SECOND_PATIENT: "--confirm second-patient to file it under this patient too",
    Reply.CORRECTION: "--confirm correction to replace that one",
    Reply.RETEST: "--confirm retest to keep both",
}


class UnansweredError(Exception):
    def __init__(self, question: str, replies: tuple[Reply, ...]) -> None:
        super().__init__(question)
        self.replies = replies


def ask(given: Collection[Reply], question: str, *replies: Reply) -> Reply:
    """Gives the user's reply. Without one, it raises the error that holds the record back."""
    for reply in replies:
        if reply in given:
            return reply
    raise UnansweredError(question, replies)


def options_for(replies: Collection[Reply]) -> str:
    """How to answer on the command line."""
    return f"Give {', or '.join(_OPTIONS[reply] for reply in replies)}." if replies else ""
