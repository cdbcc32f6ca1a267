"""`vfdesk read`: what a file holds, storing nothing."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from vfdesk.console.acuity_json import measured_json
from vfdesk.console.output import JsonOption, Output, field_json, rounded
from vfdesk.errors import RefusalError
from vfdesk.exams.acuity import Acuity
from vfdesk.exams.field_test import DeviceFigures, FieldTest
from vfdesk.exams.gcipl import StatedGcipl
from vfdesk.exams.identity import Eye, Eyes
from vfdesk.exams.photograph import Photograph
from vfdesk.exams.printout import Printout, Proposal
from vfdesk.exams.reading import Reading, Rejected, case_id_of
from vfdesk.exams.scan import Rnfl, Scan, ScanPattern, ring_rnfl
from vfdesk.exams.screening import ScreeningTest
from vfdesk.formats.detect import FileContent, read_file
from vfdesk.perimetry.grids import Scale
from vfdesk.perimetry.screening import SCREENING_GRID

Record = dict[str, Any]

_PROOF_SIDE_PX = 256  # a photograph is decoded only to prove that it can be


def read(
    files: Annotated[
        list[Path], typer.Argument(help="Photographs, OCT scans, perimeter exports, PDFs or tables.")
    ],
    as_json: JsonOption = False,
) -> None:
    """Show what files hold, storing nothing."""
    from vfdesk.formats.garbled_text import garbling_note
    from vfdesk.formats.oct.simulated_pictures import is_simulated_file

    with Output(as_json) as output:
        for path in files:
            with output.refusing(path.name):
                found = read_file(path, min_side_px=_PROOF_SIDE_PX)
                is_marked = is_simulated_file(path)
                for item in found:
                    if isinstance(item, Rejected):
                        output.refusal(case_id_of(item, path.name), item.message)
                    else:
                        record = _record(item, path)
                        simulated = item.simulated or record.get("simulated") or is_marked
                        output.case(record, _sentence(record), simulated)
                if note := garbling_note(path, found):
                    print(f"{path.name}: {note}", file=sys.stderr)


def _record(reading: Reading[FileContent], path: Path) -> Record:
    content, identity, when = reading.content, reading.identity, reading.when
    record = {
        "id": case_id_of(reading, path.name),
        "eye": reading.eye.value if reading.eye else None,
        "date": when.date.isoformat() if when and when.date else None,
        "years": when.years if when else None,
        "patient": identity.patient_id or None,
        "name": identity.name or None,
        "birth_date": identity.birth_date.isoformat() if identity.birth_date else None,
        "sex": identity.sex.value if identity.sex else None,
    } | ({"issuer": identity.issued_by} if identity.issuers else {})
    match content:
        case Photograph():
            return record | {"kind": "photo"} | _photograph(content)
        case FieldTest():
            return record | {"kind": "field"} | _test(content, reading.eye)
        case Scan():
            return record | {"kind": content.pattern.value} | _scan(content)
        case Rnfl():
            return record | {"kind": "rnfl", "oct_device": content.device or None} | _rnfl(content)
        case ScreeningTest():
            return record | {"kind": "screening"} | _screening(content, reading.eye)
        case Acuity():
            return record | {"kind": "acuity"} | measured_json(content)
        case StatedGcipl():
            return record | {
                "kind": "gcipl",
                "oct_device": content.device or None,
                "gcipl": dict(content.values_um),
            }
        case Printout():
            return record | {"kind": "printout"} | _printout(content)


def _printout(printout: Printout) -> Record:
    facts = printout.facts
    record = {"pages": facts.page_count, "title": facts.origin.value, "notes": list(printout.notes)}
    record |= {"eye": Eyes.BOTH.value} if facts.is_of_both_eyes else {}
    return record | {"proposals": [_proposal(each) for each in printout.proposals]}


def _proposal(proposal: Proposal) -> Record:
    from vfdesk.exams.printout_checks import disagreements

    values, eye, when = proposal.reading.content, proposal.reading.eye, proposal.reading.when
    record = {
        "confirmed": False,
        "page": proposal.page,
        "eye": eye.value if eye else None,
        "date": str(when) if when else None,
        "disagreements": [each.text for each in disagreements(values)],
        "notes": list(proposal.notes),
    }
    if isinstance(values, FieldTest):
        return record | {"kind": "field"} | _test(values, eye)
    kind = values.layer.value.lower()
    return record | {"kind": kind, "oct_device": values.device, kind: dict(values.values_um)}


def _screening(test: ScreeningTest, eye: Eye | None) -> Record:
    """The points are as the patient sees them. Without an eye they stay in right-eye form."""
    points = [
        {"x": int(x) * (eye.x_sign if eye else 1), "y": int(y), "seen": seen}
        for (x, y), seen in zip(SCREENING_GRID.xy_deg, test.seen.tolist(), strict=True)
    ]
    record = {"age": rounded(test.age_years), "missed": test.missed, "synthesised": test.synthesised}
    return record | {"points": points}


def _scan(scan: Scan) -> Record:
    count, depth_px, ascans = scan.bscans.shape
    record = {
        "oct_device": scan.device or None,
        "bscans": count,
        "ascans": ascans,
        "depth": depth_px,
        "lateral_mm": rounded(scan.lateral_mm_per_px, 6),
        "axial_mm": rounded(scan.axial_mm_per_px, 6),
        "layers": [layer.value for layer in scan.layers_px],
        "infrared": scan.infrared is not None,
        "simulated": scan.simulated,
    }
    try:
        return record | (_rnfl(ring_rnfl(scan)) if scan.pattern is ScanPattern.RING else {})
    except RefusalError as refusal:
        return record | {"note": str(refusal)}


def _rnfl(rnfl: Rnfl) -> Record:
    groups = {"rnfl": rnfl.values_um, "rnfl_sectors": rnfl.sectors_um}
    return {
        key: {name: rounded(um, 1) for name, um in group.items()} for key, group in groups.items() if group
    }


def _photograph(photograph: Photograph) -> Record:
    return {
        "width": photograph.full_width_px,
        "height": photograph.full_height_px,
        "camera": photograph.camera or None,
    }


def _test(test: FieldTest, eye: Eye | None) -> Record:
    figures = test.device_figures or DeviceFigures()
    record = {
        "pattern": test.grid.pattern,
        "stimulus_size": test.grid.stimulus_size,
        "scale": test.scale.value,
        "age": rounded(test.age_years),
        "time": test.time_of_day.isoformat() if test.time_of_day else None,
        "strategy": test.strategy or None,
        "seconds": test.duration_s,
        "perimeter": test.perimeter or None,
        "false_pos": rounded(test.reliability.false_positives, 4),
        "false_neg": rounded(test.reliability.false_negatives, 4),
        "fixation_loss": rounded(test.reliability.fixation_losses, 4),
    } | (_device_figures(figures, test.scale) if test.device_figures else {})
    if test.field is None:
        return record | {"ms": None, "points": []}
    maps = {"normal": test.normal_db, "td": figures.total_deviation_db, "pd": figures.pattern_deviation_db}
    maps |= {"td_level": figures.total_deviation_levels, "pd_level": figures.pattern_deviation_levels}
    return record | field_json(test.field, eye, **{key: db for key, db in maps.items() if db is not None})


def _device_figures(figures: DeviceFigures, scale: Scale) -> Record:
    """Gives the figures as the file states them, since `read` analyses nothing."""
    deviation_db = figures.mean_deviation_db
    if scale is Scale.OCTOPUS:
        return {
            "mean_defect": None if deviation_db is None else rounded(-deviation_db),
            "slv": figures.psd_db,
        }
    hemifield = figures.hemifield or None
    return {"md": deviation_db, "psd": figures.psd_db, "vfi": figures.vfi_percent, "hemifield": hemifield}


def _oct_phrase(record: Record) -> str:
    parts = []
    if record["kind"] == ScanPattern.MAP.value:
        parts.append(f"GCIPL thickness map of {record['ascans']} × {record['depth']} values")
    elif "bscans" in record:
        parts.append(f"{record['kind']} of {record['bscans']} × {record['ascans']} A-scans")
    for layer in filter(record.__contains__, ("rnfl", "gcipl")):
        values = ", ".join(f"{name} {um:.0f}" for name, um in record[layer].items())
        parts.append(f"{layer.upper()} {values} µm" if values else layer.upper())
    return "; ".join(filter(None, (*parts, record["oct_device"], record.get("note"))))


def _what(record: Record) -> str:
    if record["kind"] == "printout":
        what = f"{record['title']}, pages: {record['pages']}"
    elif record["kind"] == "photo":
        what = f"photograph of {record['width']} × {record['height']} pixels"
    elif record["kind"] == "screening":
        what = f"{'synthesised ' * record['synthesised']}screening test, {record['missed']} points missed"
    elif record["kind"] == "acuity":
        what = f"acuity {record['written']}: {Acuity(record['logmar'], '').equivalents}"
    elif "oct_device" in record:
        what = _oct_phrase(record)
    elif record["points"]:
        what = f"{record['scale']} {record['pattern']} field, mean sensitivity {record['ms']:.1f} dB"
    else:
        what = f"{record['scale']} {record['pattern']} summary without points"
    if record.get("stimulus_size") == "V":
        what += ", size V"
    if record.get("md") is not None:
        what += f", the device's mean deviation {record['md']:+.2f} dB"
    return what


def _sentence(record: Record) -> str:
    when = record["date"] or ("no date" if record["years"] is None else f"year {record['years']:g}")
    parts = [record["name"], record["eye"] or "eye not stated", when, _what(record)]
    lines = [f"{record['id']}: " + "; ".join(part for part in parts if part), *record.get("notes", ())]
    for each in record.get("proposals", ()):
        lines.append(
            f"UNCONFIRMED, page {each['page']}: {each['eye']}; {each['date'] or 'no date'}; {_what(each)}"
        )
        lines += (f"  {text}" for text in (*each["notes"], *each["disagreements"]))
    return "\n  ".join(lines)
