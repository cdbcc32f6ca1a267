"""A fundus photograph."""

from typing import Any

import sqlalchemy as sa

from vfdesk.library.kinds.kind import ExaminationKind
from vfdesk.library.records import Json, PhotoFacts, StoredPhotograph
from vfdesk.library.stored_form import box_from
from vfdesk.phrases import phrase


class PhotoKind(ExaminationKind[PhotoFacts]):
    name = "photo"
    content_type, stored_type = PhotoFacts, StoredPhotograph
    attribute, chart_attribute = "facts", "photographs"
    mark, legend = "●", "photograph"
    is_image = feeds_estimates = True

    def to_json(self, content: PhotoFacts) -> Json:
        return {"width_px": content.width_px, "height_px": content.height_px, "camera": content.camera}

    def from_json(self, stored: Json) -> PhotoFacts:
        return PhotoFacts(stored["width_px"], stored["height_px"], stored["camera"])

    def annotations(self, row: sa.Row[Any]) -> Json:
        return {
            "found_box": box_from(row.found_disc) if row.found_disc else None,
            "corrected_box": box_from(row.corrected_disc) if row.corrected_disc else None,
            "outlines": row.outlines,
        }

    def label(self, content: PhotoFacts) -> str:
        return phrase("Photograph, {} × {}", content.width_px, content.height_px)

    def deidentified(self, content: PhotoFacts, aliases: dict[str, str]) -> PhotoFacts:
        return PhotoFacts(content.width_px, content.height_px)
