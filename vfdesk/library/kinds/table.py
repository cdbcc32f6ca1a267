"""The one list of the kinds of examination."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TypeVar

from vfdesk.exams.scan import ScanPattern
from vfdesk.library.kinds.acuity import AcuityKind
from vfdesk.library.kinds.kind import ExaminationKind
from vfdesk.library.kinds.oct import GciplKind, RnflKind, ScanKind
from vfdesk.library.kinds.perimetry import FieldKind, ScreeningKind
from vfdesk.library.kinds.photo import PhotoKind
from vfdesk.library.kinds.printout import PrintoutKind
from vfdesk.library.records import Content, Filed

Exam = TypeVar("Exam", bound=Filed)

_ROWS: tuple[ExaminationKind[Any], ...] = (
    PhotoKind(),
    FieldKind(),
    *map(ScanKind, ScanPattern),
    RnflKind(),
    GciplKind(),
    ScreeningKind(),
    AcuityKind(),
    PrintoutKind(),
)
KINDS = {kind.name: kind for kind in _ROWS}
IMAGE_KINDS = tuple(kind.name for kind in _ROWS if kind.is_image)
_ATTRIBUTES: dict[type, str] = {kind.stored_type: kind.attribute for kind in _ROWS}


def kind_of(content: Content) -> ExaminationKind[Any]:
    return next(kind for kind in _ROWS if kind.holds(content))


def content_of(exam: Filed) -> Any:
    return getattr(exam, _ATTRIBUTES[type(exam)])


def with_content(exam: Exam, content: Content) -> Exam:
    changes: dict[str, Any] = {_ATTRIBUTES[type(exam)]: content}
    return replace(exam, **changes)


def kind_of_exam(exam: Filed) -> ExaminationKind[Any]:
    return kind_of(content_of(exam))


def exam_label(exam: Filed) -> str:
    return kind_of_exam(exam).label(content_of(exam))


def by_chart_attribute(exams: Iterable[Filed]) -> dict[str, Any]:
    """Sorts examinations into the keyword arguments of a `Chart`."""
    sorted_out: dict[str, list[Filed]] = {kind.chart_attribute: [] for kind in _ROWS}
    for exam in exams:
        sorted_out[kind_of_exam(exam).chart_attribute].append(exam)
    return {attribute: tuple(some) for attribute, some in sorted_out.items()}
