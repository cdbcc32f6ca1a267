"""A new bundle's card, which is written last: a folder without one holds no finished model."""

import datetime as dt
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vfdesk.atomic_files import write_whole
from vfdesk.modelling.bundle import CARD_FILE, Bundle
from vfdesk.modelling.card import UNSCORED, Card
from vfdesk.modelling.training.cohort import Example
from vfdesk.modelling.training.evaluation import evaluate
from vfdesk.modelling.training.request import TrainingRequest


def unscored_card(request: TrainingRequest, **entries: Any) -> Card:
    heading = {
        "name": request.name or request.out.resolve().name,
        "version": request.version or dt.date.today().strftime("%Y.%m.%d"),
        "task": request.task,
        "summary": request.spec.summary,
        "metrics": {},
    }
    return request.kind.card.model_validate(heading | entries, context=UNSCORED)


def write_card(out: Path, card: Card, examples: Sequence[Example], **further_metrics: Any) -> Bundle:
    """Scores the stored held-out answers for the card, so that `vfdesk evaluate` gives the same figures."""
    metrics = evaluate(Bundle(out, card), examples, cross_validation=True).metrics() | further_metrics
    write_whole(out / CARD_FILE, [card.model_copy(update={"metrics": metrics}).to_json()], owner_only=False)
    return Bundle.open(out)
