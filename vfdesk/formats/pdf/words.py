"""Finds text on a page by where it lies. The order in which a PDF draws its text means nothing."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

_BAND_PT = 3
_NEXT_LABEL = re.compile(r"(^|\s)[A-Za-z][A-Za-z. ]*:.*")


class Word(NamedTuple):
    """Points from the page's top left corner."""

    text: str
    left: float
    top: float
    right: float
    bottom: float

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def distance(self, x: float, y: float) -> float:
        return math.hypot(self.x - x, self.y - y)

    def is_level_with(self, other: "Word") -> bool:
        return abs(self.y - other.y) <= 0.4 * max(self.height, other.height)

    def is_continued_by(self, other: "Word") -> bool:
        return self.is_level_with(other) and -1 <= other.left - self.right <= 0.7 * self.height


@dataclass(frozen=True)
class PdfPage:
    width: float
    words: list[Word]

    @cached_property
    def runs(self) -> list[Word]:
        """The words, joined where only a space parts them. They run from the top down."""
        runs, bands = list[Word](), defaultdict[int, list[int]](list)
        for word in sorted(self.words, key=lambda word: word.left):
            band = round(word.y / _BAND_PT)
            near = (place for each in (band, band - 1, band + 1) for place in bands[each][-2:])
            if (place := next((each for each in near if runs[each].is_continued_by(word)), None)) is None:
                bands[band].append(len(runs))
                runs.append(word)
            else:
                runs[place] = runs[place]._replace(text=f"{runs[place].text} {word.text}", right=word.right)
        return sorted(runs, key=lambda run: (run.top, run.left))

    def find(self, pattern: str) -> Word | None:
        """The topmost run that holds the pattern, in any case."""
        return next((run for run in self.runs if re.search(pattern, run.text, re.IGNORECASE)), None)

    def named(self, text: str) -> list[Word]:
        return [word for word in self.words if word.text == text]

    def right_of(self, label: Word) -> list[Word]:
        beside = (run for run in self.runs if run.left >= label.right and run.is_level_with(label))
        return sorted(beside, key=lambda run: run.left)

    def texts_after(self, label: str) -> list[str]:
        """The texts between a label and the next on its line. `label` is a pattern for a run's start."""
        if (run := self.find(f"^(?:{label})")) is None:
            return []
        texts, edge = [], run.right
        for each in (run, *self.right_of(run)):
            text = re.sub(f"^(?:{label})", "", each.text, flags=re.IGNORECASE) if each is run else each.text
            if each.left - edge > self.width / 5:  # another column's
                break
            texts.append(_NEXT_LABEL.sub("", text).strip())
            if _NEXT_LABEL.search(text):
                break
            edge = each.right
        return [text for text in texts if text]

    def value(self, label: str) -> str:
        return next(iter(self.texts_after(label)), "")
