"""Examples whose input is a fundus photograph."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import ReliabilityLimits
from vfdesk.exams.history import Diagnosis
from vfdesk.exams.photograph import PHOTO_SIDE_PX, Photograph
from vfdesk.formats.photo import read_photograph
from vfdesk.formats.table import Row
from vfdesk.imaging.disc_box import DiscBox
from vfdesk.imaging.views import Fundus, View
from vfdesk.modelling.training.cohort import Cohort, Example, common_columns, existing_file, read_examples
from vfdesk.subjects.photo.card import FUTURE
from vfdesk.subjects.photo.inference.anatomy import Anatomy

_BOX_COLUMNS = ("disc_left", "disc_top", "disc_side")
_DIAGNOSED = {Diagnosis.NORMAL: False, Diagnosis.OPEN_ANGLE: True, Diagnosis.ANGLE_CLOSURE: True}


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class PhotoExample(Example):
    image: Path
    box_px: tuple[float, ...] | None = None  # left, top and side in the full-size photograph
    outline: Path | None = None
    has_glaucoma: bool | None = None

    @property
    def image_checksum(self) -> str:
        return self.file_checksums[0]

    def input_key(self, kind: str) -> str:
        return f"{self.image_checksum} {self.eye.value} {self.years_ahead if kind == FUTURE else 0:.3f}"

    def photograph(self) -> Photograph:
        return read_photograph(self.image, min_side_px=PHOTO_SIDE_PX).content

    def box(self, photo: Photograph) -> DiscBox | None:
        if self.box_px is None:
            return None
        left, top, side = (length / photo.full_width_px for length in self.box_px)
        return DiscBox(left + side / 2, top + side / 2, side)

    def locate(self, anatomy: Anatomy) -> Fundus:
        photo = self.photograph()
        return anatomy.locate(photo, self.eye, self.box(photo))

    def locate_for(self, anatomy: Anatomy, views: Sequence[View]) -> Fundus:
        """Locates the disc, and outlines it if one of those views needs that."""
        fundus = self.locate(anatomy)
        if not all(map(fundus.covers, views)):
            raise RefusalError(
                "It is not a 45° photograph with the macula in view",
                "Train the task disc on it, or start from disc",
            )
        outlined = any(view.outlined for view in views)
        return replace(fundus, outlines=anatomy.outline(fundus)) if outlined else fundus


def read_photo_cohort(
    path: Path, fields: Path | None = None, limits: ReliabilityLimits = ReliabilityLimits.STANDARD
) -> Cohort:
    return read_examples(path, ["image"], lambda row: PhotoExample(**photo_columns(row)), fields, limits)


def photo_columns(row: Row) -> dict[str, Any]:
    image, checksum = existing_file(row, "image")
    box_px = tuple(value for column in _BOX_COLUMNS if (value := row.decimal(column)) is not None)
    if box_px and (len(box_px) < len(_BOX_COLUMNS) or box_px[2] <= 0):
        raise row.refusal("the disc box is incomplete", f"Give all of {', '.join(_BOX_COLUMNS)}, or none")
    columns, stated = common_columns(row), row.yes_no("glaucoma")
    return columns | {
        "case_id": row.text("id") or image.name,
        "image": image,
        "file_checksums": (checksum,),
        "box_px": box_px or None,
        "outline": row.path("outline"),
        "has_glaucoma": _DIAGNOSED.get(columns["history"].diagnosis) if stated is None else stated,
    }
