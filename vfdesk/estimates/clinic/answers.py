"""What the models make of a photograph or of OCT, and the form in which a library keeps it."""

from dataclasses import dataclass

from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import FieldEstimate
from vfdesk.exams.photograph import Mend, MendableError, OtherEyeError
from vfdesk.imaging.disc_box import DiscBox
from vfdesk.library.records import Json
from vfdesk.library.stored_form import (
    box_from,
    box_json,
    stamped_estimate_from,
    stamped_estimate_json,
    text_from,
    text_json,
)
from vfdesk.subjects.oct.results import Fusion


@dataclass(frozen=True, slots=True)
class ModelAnswer:
    estimate: FieldEstimate
    fusion: Fusion | None = None  # whose soft field is the estimate
    box: DiscBox | None = None
    horizon_years: float = 0.0
    is_makeshift: bool = False  # a damaged model had to be passed over


def answer_json(answer: ModelAnswer | RefusalError) -> Json:
    if isinstance(answer, RefusalError):
        return {
            "refusal": [text_json(answer.cause), text_json(answer.remedy)],
            "mends": list(answer.mends) if isinstance(answer, MendableError) else [],
            "other_eye": isinstance(answer, OtherEyeError),
        }
    fusion = answer.fusion
    return {
        "estimate": stamped_estimate_json(answer.estimate),
        "fused": fusion and [stamped_estimate_json(each) for each in (fusion.hard, fusion.image, fusion.oct)],
        "sources": fusion and [text_json(fusion.image_name), text_json(fusion.oct_name)],
        "disc": answer.box and box_json(answer.box),
        "horizon_years": answer.horizon_years,
    }


def answer_from(stored: Json) -> ModelAnswer:
    """Raises the refusal, if that was the answer."""
    if "refusal" in stored:
        cause, remedy = map(text_from, stored["refusal"])
        if stored["mends"]:
            raise MendableError(cause, *map(Mend, stored["mends"]))
        raise (OtherEyeError if stored["other_eye"] else RefusalError)(cause, remedy)
    estimate, fusion = stamped_estimate_from(stored["estimate"]), None
    if stored["fused"]:
        hard, image, from_oct = map(stamped_estimate_from, stored["fused"])
        fusion = Fusion(estimate, hard, image, from_oct, *map(text_from, stored["sources"]))
    return ModelAnswer(estimate, fusion, stored["disc"] and box_from(stored["disc"]), stored["horizon_years"])
