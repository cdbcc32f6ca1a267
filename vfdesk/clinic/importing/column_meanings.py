"""What the clinic has said that its tables' columns are. It is kept in the library, for every import."""

from collections.abc import Mapping
from dataclasses import replace

from vfdesk.errors import RefusalError
from vfdesk.exams.acuity import Notation
from vfdesk.exams.history import CHART_LABELS
from vfdesk.exams.scan import QUADRANTS
from vfdesk.exams.treatment import TreatmentKind
from vfdesk.formats.headers import IGNORED, ColumnMeanings, normalised
from vfdesk.formats.values import quoted
from vfdesk.library.library import Library
from vfdesk.phrases import phrase

_DOCUMENT = "column meanings"

MEANINGS = {
    "id": "Patient ID",
    "name": "Name (family, given)",
    "family_name": "Family name",
    "given_name": "Given name",
    "birth_date": "Birth date",
    "eye": "Eye",
    "date": "Date of the visit",
    "years": "Years since the first visit",
    **CHART_LABELS,
    "iop": "IOP (mmHg)",
    "cct": "CCT (µm)",
    **{kind.value: f"Treatment: {kind.label.lower()}" for kind in TreatmentKind},
    "pattern": "Field: pattern",
    "time": "Field: time of day",
    "strategy": "Field: strategy",
    "seconds": "Field: duration",
    "perimeter": "Field: perimeter",
    "false_pos": "Field: false positives",
    "false_neg": "Field: false negatives",
    "fixation_loss": "Field: fixation losses",
    "md": "Field: mean deviation (Humphrey)",
    "mean_defect": "Field: mean defect (Octopus)",
    "psd": "Field: PSD",
    "vfi": "Field: VFI",
    "ght": "Field: hemifield test",
    **{f"rnfl_{part}": f"RNFL: {part} (µm)" for part in ("mean", *QUADRANTS)},
    **{f"gcipl_{part}": f"GCIPL: {part} (µm)" for part in ("mean", "minimum")},
    "oct_device": "OCT device",
    **{notation.value: f"Acuity: {notation.value}" for notation in Notation},
    "image": "Photograph's file",
    "camera": "Camera",
    IGNORED: "Nothing to import",
}


def stored_meanings(library: Library) -> ColumnMeanings:
    stored = library.documents.get(_DOCUMENT) or {}
    return ColumnMeanings(stored.get("said", {}), stored.get("id_by_layout", {}))


def checked_meanings(said: Mapping[str, str]) -> dict[str, str]:
    """Checks the meanings, and normalises their headings. An empty meaning takes back an earlier one."""
    for heading, meaning in said.items():
        if not normalised(heading) or (meaning and meaning not in MEANINGS):
            raise RefusalError(
                phrase("The column {} cannot mean {}", quoted(heading), quoted(meaning)),
                phrase("Give a heading and one of {}", ", ".join(MEANINGS)),
            )
    return {normalised(heading): meaning for heading, meaning in said.items()}


def updated_meanings(meanings: ColumnMeanings, said: Mapping[str, str]) -> ColumnMeanings:
    both = {heading: meaning for heading, meaning in {**meanings.said, **said}.items() if meaning}
    chosen = frozenset(heading for heading, meaning in said.items() if meaning == "id")
    return replace(meanings, said=both, chosen_ids=chosen)


def store_meanings(library: Library, said: Mapping[str, str], id_by_layout: Mapping[str, str]) -> None:
    with library.as_one_change():
        before = stored_meanings(library)
        now = updated_meanings(before, said).said
        forgotten = {heading for heading, meaning in said.items() if meaning != "id"}
        chosen = {
            key: each
            for key, each in {**before.id_by_layout, **id_by_layout}.items()
            if each not in forgotten
        }
        if (now, chosen) != (before.said, before.id_by_layout):
            library.documents.put(_DOCUMENT, {"said": now, "id_by_layout": chosen})
