"""One of a model's figures, with its interval."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from vfdesk.errors import RefusalError

Metrics = dict[str, Any]


def figure(metrics: Metrics, key: str, style: str, with_interval: bool = True) -> str:
    if key not in metrics:
        return ""
    if metrics[key] is None:
        return "undefined"
    style = style.replace(".", "z.")  # no sign on what rounds to zero
    interval = metrics.get(f"{key}_interval") if with_interval else None
    text = f"{metrics[key]:{style}}" + (
        f" ({interval[0]:{style}} to {interval[1]:{style}})" if interval else ""
    )
    return text.replace("-", "−")


@contextmanager
def refusing_damage() -> Iterator[None]:
    """A card's figures and recipe differ from task to task, so opening it does not check them."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, StopIteration) as error:
        raise RefusalError("The figures on a model's card are damaged", "Copy its folder again") from error
