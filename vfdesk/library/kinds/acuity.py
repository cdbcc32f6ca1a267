"""A measured visual acuity."""

from vfdesk.exams.acuity import Acuity
from vfdesk.library.kinds.kind import ExaminationKind
from vfdesk.library.records import Json, StoredAcuity
from vfdesk.phrases import phrase


class AcuityKind(ExaminationKind[Acuity]):
    name = table_name = "acuity"
    content_type, stored_type = Acuity, StoredAcuity
    attribute, chart_attribute = "acuity", "acuities"
    mark, legend = "▬", "acuity"
    is_image = feeds_estimates = False

    def to_json(self, content: Acuity) -> Json:
        return {"logmar": content.logmar, "written": content.written}

    def from_json(self, stored: Json) -> Acuity:
        return Acuity(stored["logmar"], stored["written"])

    def label(self, content: Acuity) -> str:
        return phrase("Acuity, {}", content.written)

    def deidentified(self, content: Acuity, aliases: dict[str, str]) -> Acuity:
        return Acuity(content.logmar, content.written)  # written by vfdesk, in one of its notations

    def table_cells(self, content: Acuity) -> Json:
        return {"acuity": content.written}
