"""A patient's de-identified folder. Every file is written anew from values and pixels: none is copied."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from PIL import Image

from vfdesk import RESEARCH_NOTICE
from vfdesk.clinic.deidentifying.charts import AGES_NOTE, DATES_NOTE, is_over_89
from vfdesk.clinic.deidentifying.images import without_surround
from vfdesk.clinic.deidentifying.privacy import Privacy
from vfdesk.clinic.oct.stored import load_scan
from vfdesk.clinic.visits import known_history
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.reading import Reading
from vfdesk.formats.oct.simulated_pictures import write_simulated_picture
from vfdesk.formats.photo import read_photograph
from vfdesk.formats.scan import write_vol
from vfdesk.formats.thickness_map import write_map_reading
from vfdesk.library.kinds.table import content_of, kind_of_exam
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, StoredScan, time_order
from vfdesk.paper.saving import adding_to, make_folder, unused_path
from vfdesk.paper.spreadsheet import Record, write_records
from vfdesk.progress import Progress, unwatched
from vfdesk.reports.field_table import write_field_table
from vfdesk.reports.measured_export import exported_chart, field_readings


def export_research_folder(
    library: Library, chart: Chart, parent: Path, with_images: bool, progress: Progress = unwatched
) -> tuple[Path, list[str]]:
    """Makes a folder in `parent`, named by the patient's code. Returns it, and why any image is missing."""
    if not chart.examinations:
        raise RefusalError(
            "This patient has no examination to export", "Import a photograph or a field first"
        )
    privacy = Privacy.of(deidentify=True, with_images=with_images)
    notes = [f"The patient is {AGES_NOTE}."] if is_over_89(chart) else []
    chart = exported_chart(library, chart, privacy)
    folder = unused_path(parent, chart.patient.identity.patient_id)
    detail = f"research folder to {folder.resolve()}{privacy.audit_remark(chart.patient)}"
    with adding_to(parent, lambda: library.audit.record_export(chart.patient.key, detail)) as drafts:
        make_folder(draft := drafts / folder.name)
        make_folder(examinations := draft / "examinations")
        if fields := tuple(each for each in chart.fields if not each.left_out):
            write_field_table(examinations / "fields.csv", field_readings(replace(chart, fields=fields)))
        _write(examinations / "history.csv", list(_histories(chart)))
        for name, records in _tables(chart, with_images).items():
            _write(examinations / f"{name}.csv", records)
        _write(draft / "treatments.csv", list(_treatments(chart)))
        missing = _write_images(library, chart, examinations, progress) if with_images else []
        (draft / "README.txt").write_text(_read_me(chart, with_images, notes + missing), encoding="utf-8")
    return folder, missing


def _write(path: Path, records: Sequence[Record]) -> None:
    filled = (name for record in records for name, cell in record.items() if cell not in (None, ""))
    if header := list(dict.fromkeys(filled)):
        write_records(path, header, records)


def _visit(chart: Chart, eye: Eye, when: VisitTime, years: str = "years") -> Record:
    who: Record = {
        "id": chart.patient.identity.patient_id,
        "simulated": "yes" if chart.patient.simulated else None,
    }
    return who | {"eye": eye.value, "date": when.date, years: when.years}


def _histories(chart: Chart) -> Iterator[Record]:
    for eye, when in sorted(chart.histories, key=lambda visit: (time_order(visit[1]), visit[0].value)):
        if items := chart.histories[eye, when].chart_items():
            said = {k: ("yes" if v else "no") if isinstance(v, bool) else v for k, v in items.items()}
            yield _visit(chart, eye, when) | said


def _treatments(chart: Chart) -> Iterator[Record]:
    for each in chart.treatments:
        yield _visit(chart, each.eye, each.when) | {each.therapy.kind.value: each.therapy.name}


def _tables(chart: Chart, with_images: bool) -> dict[str, list[Record]]:
    """Sorts the examinations' values into tables. An exported image holds its own, so it gets no row."""
    tables = defaultdict(list)
    for exam in sorted(chart.examinations, key=lambda exam: time_order(exam.when)):
        kind = kind_of_exam(exam)
        cells = kind.table_cells(content_of(exam))
        if cells and not exam.left_out and not (with_images and kind.is_image):
            if kind.is_perimetry and cells["age"] is None:
                cells["age"] = known_history(chart, exam.eye, exam.when).age_years
            tables[kind.table_name].append(_visit(chart, exam.eye, exam.when) | cells)
    return tables


def _write_images(library: Library, chart: Chart, folder: Path, progress: Progress) -> list[str]:
    exams = [exam for exam in chart.examinations if kind_of_exam(exam).is_image]
    listed, missing = [], []
    for done, exam in enumerate(exams):
        progress(done, len(exams))
        if exam.left_out:
            continue
        stem = f"{exam.eye.value}_{exam.when}".replace(" ", "_")
        try:
            if isinstance(exam, StoredScan):
                reading = Reading(load_scan(library, exam), chart.patient.identity, exam.eye, exam.when)
                suffix, write = (".csv", write_map_reading) if reading.content.gcipl else (".vol", write_vol)
                write(path := unused_path(folder, f"{exam.facts.pattern.value}_{stem}", suffix), reading)
            else:
                photo = without_surround(
                    read_photograph(library.originals.path(exam.source.needed_original())).content
                )
                path = unused_path(folder, f"photo_{stem}", ".png")
                if chart.patient.simulated:
                    write_simulated_picture(path, photo.pixels)
                else:
                    Image.fromarray(photo.pixels).save(path, compress_level=3)
                listed.append(_visit(chart, exam.eye, exam.when, "visit_years") | {"image": path.name})
            path.chmod(0o600)
        except RefusalError:  # its words may name a file
            missing.append(f"An image of {exam.eye.value}, {exam.when}, cannot be read and is left out.")
    _write(folder / "photographs.csv", listed)
    return missing


def _read_me(chart: Chart, with_images: bool, notes: Sequence[str]) -> str:
    images = (
        "Photographs are black outside the retina. OCT scans are Heidelberg .vol files, with 8-bit pixels."
        if with_images
        else "Photographs and OCT images are withheld."
    )
    lines = (
        f"De-identified examinations of {chart.patient.identity.patient_id}. {chart.patient.notice}".strip(),
        f"All {DATES_NOTE}. The intervals are true.",
        "Examinations that were left out, as unreliable fields are, PDFs and all estimates are not included.",
        images,
        *notes,
        "treatments.csv, if present, lists drops, laser and surgery. Free text is withheld.",
        "`vfdesk import examinations` reads the rest. Fields are in right-eye form.",
        RESEARCH_NOTICE,
    )
    return "\n".join(lines) + "\n"
