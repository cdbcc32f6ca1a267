"""A PDF. It prints the patient's name, so a de-identified chart has none."""

from collections.abc import Iterator

from vfdesk.exams.printout import PrintoutFacts, PrintoutOrigin
from vfdesk.library.kinds.kind import ExaminationKind
from vfdesk.library.records import Json, StoredPrintout


class PrintoutKind(ExaminationKind[PrintoutFacts]):
    name = "printout"
    content_type, stored_type = PrintoutFacts, StoredPrintout
    attribute, chart_attribute = "facts", "printouts"
    mark, legend = "", ""
    is_image, feeds_estimates = True, False

    def to_json(self, content: PrintoutFacts) -> Json:
        return {
            "pages": content.page_count,
            "origin": content.origin.name,
            "both_eyes": content.is_of_both_eyes,
            "proposals": content.proposal_count,
        }

    def from_json(self, stored: Json) -> PrintoutFacts:
        origin = PrintoutOrigin[stored["origin"]]
        return PrintoutFacts(stored["pages"], origin, stored["both_eyes"], stored["proposals"])

    def label(self, content: PrintoutFacts) -> str:
        return content.label

    def deidentified(self, content: PrintoutFacts, aliases: dict[str, str]) -> PrintoutFacts:
        raise TypeError("a printout cannot be de-identified")

    def move_notes(self, before: PrintoutFacts, after: PrintoutFacts, changes_eye: bool) -> Iterator[str]:
        yield "Its pages stay as they were printed. Values that were taken from it are moved separately."
