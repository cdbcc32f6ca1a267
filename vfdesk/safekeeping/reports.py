"""Everything that a library holds of one patient, as one archive that people and vfdesk can read."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from vfdesk import RESEARCH_NOTICE
from vfdesk.clinic.importing.column_meanings import stored_meanings
from vfdesk.clinic.patient_grades import patient_grades
from vfdesk.exams.identity import VisitTime
from vfdesk.formats.table_extracts import owned_rows
from vfdesk.library.archive import ArchiveWriter, writing_archive
from vfdesk.library.archived_rows import stored_rows, write_rows
from vfdesk.library.grading.tables import MASKED, UNMASKING
from vfdesk.library.library import Library
from vfdesk.library.moving import MOVED, WHERE_TO
from vfdesk.library.patient_rows import OriginalUse, patients_rows
from vfdesk.library.records import Chart, Json
from vfdesk.library.schema import REVISION, answers, audit, examinations, figures
from vfdesk.library.signed_reports import signed_reports
from vfdesk.progress import Progress, unwatched
from vfdesk.reports.field_table import field_table_csv
from vfdesk.reports.measured_export import field_readings
from vfdesk.safekeeping.clinic.backups import archive_label, check_may_write
from vfdesk.safekeeping.clinic.checking import CheckOutcome, counted, uses_by_original
from vfdesk.safekeeping.clinic.overwrite_guard import check_is_no_backup
from vfdesk.safekeeping.clinic.shared_files import extract_name, stated_ids

_GUIDE = """\
originals/   the imported files. Of a table of several patients, only this one's rows
fields.csv   the measured fields, in right-eye form
report-*.pdf the signed reports. The highest version of each stands
tables/      every record, one JSON object a line. Estimates are a model's, and are not measurements
To add this patient to a library: vfdesk restore THIS_FILE"""


def export_patient(
    library: Library,
    patient_key: int,
    path: Path,
    progress: Progress = unwatched,
    overwrite: bool = False,
    passphrase: str | None = None,
) -> CheckOutcome:
    """Nothing of another patient goes along, and nothing that would unmask a grading round."""
    check_may_write(library, path, overwrite)
    check_is_no_backup(path, passphrase)
    with library.database.reading() as connection:
        tables = {
            table: list(stored_rows(connection, table, theirs))
            for table, theirs in patients_rows(connection, patient_key).items()
            if table not in (*MASKED, *UNMASKING, answers, figures)
        }
        uses = uses_by_original(connection)
    chart = library.chart(patient_key)
    own = {name: every for name, every in uses.items() if any(u.patient_key == patient_key for u in every)}
    notes: list[str] = []
    detail = f"the whole patient to {archive_label(path.resolve(), passphrase)}"
    record = partial(library.audit.record_export, patient_key, detail)
    with writing_archive(path, "patient", REVISION, progress, passphrase, record) as archive:
        exported: dict[str, str | None] = {}
        for done, (name, every) in enumerate(own.items()):
            progress(done, len(own))
            exported[name] = _add_original(archive, library, chart, name, every, notes)
        for row in tables[examinations]:
            row["original"] = exported.get(row["original"])
        for row in tables[audit]:
            if row["action"] == MOVED:
                row["detail"] = row["detail"].partition(WHERE_TO)[0]
        for table, rows in tables.items():
            write_rows(archive, table, rows)
        archive.add("README.txt", ["\n".join(_summary(library, chart, tables[examinations])).encode()])
        for row in tables[signed_reports]:
            archive.add(f"report-{row['number']}-version-{row['version']}.pdf", [row["pdf"]])
        if chart.fields:
            archive.add("fields.csv", [field_table_csv(field_readings(chart))])
    held = counted(len(tables[examinations]), "examination")
    files = counted(len(set(filter(None, exported.values()))), "original")
    saved = f"Saved and verified {archive_label(path, passphrase)}"
    return CheckOutcome(f"{saved}: {chart.patient.title}, {held} and {files}.", notes=notes)


def _add_original(
    archive: ArchiveWriter,
    library: Library,
    chart: Chart,
    name: str,
    uses: Sequence[OriginalUse],
    notes: list[str],
) -> str | None:
    """Adds an original, or its extract, and returns its name in the archive. None means it was left out."""
    path, patient_id = library.originals.path(name), chart.patient.identity.patient_id
    own = [use for use in uses if use.patient_key == chart.patient.key]
    if not own[0].needs_pixels and (table := owned_rows(path, stored_meanings(library))):
        strangers = library.patients.with_ids(table.owners).keys() - {patient_id}
        filed = {use.place for use in own}
        places = [
            place
            for place, row in table.rows.items()
            if row.owner == patient_id or (place in filed and row.owner not in strangers)
        ]
        if len(places) < len(table.rows) or name.endswith(".xlsx"):  # another sheet may hold anyone
            content = table.extract(places)
            archive.add(f"originals/{extract_name(content)}", [content])
            return extract_name(content)
    elif (ids := stated_ids(path, patient_id)) - {patient_id} or (not ids and len(own) < len(uses)):
        if not own[0].needs_pixels and (len(ids) != 1 or library.patients.with_ids(ids)):
            notes.append(f"{own[0].source_name} names another patient, so only its values were exported.")
            return None
        if ids:
            notes.append(f"{own[0].source_name} carries another patient ID in its own tags.")
    archive.add_file(f"originals/{name}", path)
    return name


def _summary(library: Library, chart: Chart, exams: Sequence[Json]) -> Iterator[str]:
    yield from filter(None, (chart.patient.title, chart.patient.details, chart.patient.notice))
    sections = {
        "Examinations": [_described(row) for row in exams],
        "Histories": [
            f"{when}  {eye.value}  " + ", ".join(f"{k}={v}" for k, v in history.chart_items().items())
            for (eye, when), history in chart.histories.items()
        ],
        "Treatments": [f"{each.when}  {each.eye.value}  {each.label}" for each in chart.treatments],
        "Final grades": [
            f"{each.when}  {each.eye.value}  {each.subject}: {each.grade} ({each.round_name}, {each.scale})"
            for each in patient_grades(library, chart.patient.key)
        ],
    }
    for title, lines in sections.items():
        if lines:
            yield from ("", title, *sorted(f"  {line}" for line in lines))
    yield from ("", _GUIDE, "", RESEARCH_NOTICE, "")


def _described(row: Json) -> str:
    state = "removed" if row["removed_at"] else "left out" if row["left_out"] else ""
    file = row["original"] and f"originals/{row['original']}"
    parts = (VisitTime(row["date"], row["years"]), row["eye"], row["kind"], state, file, row["source_place"])
    return "  ".join(str(part) for part in parts if part)
