"""Digests of all that a kept result rests on besides the patient's chart."""

import hashlib
import json
from functools import cache

from vfdesk import __version__
from vfdesk.clinic.earlier_choices import MODEL_DOCUMENTS
from vfdesk.library.library import Library
from vfdesk.paths import RELEASED_MODELS

NORMS_PREFIX = "norms "  # of the documents that hold the clinic's norms


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


@cache
def release_digest() -> str:
    """Tells apart versions of vfdesk, and of its models: a card holds the checksums of a model's files."""
    cards = sorted(RELEASED_MODELS.glob("*/card.json"))
    return digest(__version__, [hashlib.sha256(card.read_bytes()).hexdigest() for card in cards])


def settings_digest(library: Library) -> str:
    """Changes with the release, the norms, an adoption or a recalibration, and with no other setting."""
    return digest(release_digest(), library.documents.get_many(MODEL_DOCUMENTS, prefix=NORMS_PREFIX))
