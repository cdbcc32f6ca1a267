"""Made-up printouts, written by ReportLab. A page is a list of texts, each with its place in points.

Labels and places follow public readers of the real pages. No real page was at hand.
"""

import random

import numpy as np
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset
from reportlab.pdfgen.canvas import Canvas

from tests.charts import ADA
from vfdesk.exams.identity import Eye
from vfdesk.perimetry.grids import GRID_10_2, GRID_24_2

WIDTH, HEIGHT = 595, 842
PRIVATE_BLOCK = {
    0x01: ("LO", "Central 24-2 Threshold Test"),
    0x02: ("LO", "SITA-Standard"),
    0x03: ("CS", "III"),
    0x04: ("SH", "White"),
    0x08: ("IS", "14"),
    0x09: ("IS", "1"),
    0x10: ("DS", "3"),
    0x13: ("DS", "0"),
    0x16: ("DS", "-4.61"),
    0x17: ("LO", "P < 0.5%"),
    0x18: ("DS", "8.12"),
    0x23: ("LO", "Outside Normal Limits"),
    0x32: ("DA", "20240115"),
    0x33: ("TM", "140500.000"),
    0x34: ("DS", "88"),
}
RNFL_UM = {
    Eye.RIGHT: {"mean": 91, "temporal": 62, "superior": 112, "nasal": 71, "inferior": 119},
    Eye.LEFT: {"mean": 72, "temporal": 55, "superior": 98, "nasal": 67, "inferior": 68},
}
GCIPL_UM = {
    Eye.RIGHT: {"mean": 81, "minimum": 77, "superior": 83, "superotemporal": 79, "inferotemporal": 80}
    | {"inferior": 78, "inferonasal": 82, "superonasal": 84},
    Eye.LEFT: {"mean": 68, "minimum": 52, "superior": 76, "superotemporal": 72, "inferotemporal": 54}
    | {"inferior": 58, "inferonasal": 70, "superonasal": 78},
}


def write_pdf(path, *pages, turned=False, scale=1, creator="a device", **options):
    """The texts are drawn in no order. `turned` stores the page on its side, with a rotation to right it."""
    canvas = Canvas(str(path), (WIDTH, HEIGHT), invariant=True, **options)
    canvas.setCreator(creator)
    for page in pages:
        if turned:
            canvas.setPageRotation(90)
            canvas.transform(0, 1, -1, 0, HEIGHT, 0)
        canvas.scale(scale, scale)
        canvas.setFont("Helvetica", 8)
        canvas.rect(20, 20, WIDTH - 40, HEIGHT - 40)
        for text, x, y, *align in random.Random(0).sample(page, len(page)):
            draw = {"centre": canvas.drawCentredString, "right": canvas.drawRightString}
            draw.get(next(iter(align), ""), canvas.drawString)(x, HEIGHT - y, str(text))
        canvas.showPage()
    canvas.save()
    return path


def wrapped(pdf, block=None, syntax=uid.ExplicitVRLittleEndian, **tags):
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.SOPClassUID, dataset.SpecificCharacterSet = uid.EncapsulatedPDFStorage, "ISO_IR 192"
    for level in ("Study", "Series", "SOP"):
        setattr(dataset, f"{level}InstanceUID", uid.generate_uid(entropy_srcs=[level, pdf.name]))
    usual = {"PatientID": ADA.patient_id, "PatientName": "Müller^Ada", "PatientBirthDate": "19600314"}
    dataset.update(usual | {"StudyDate": "20240116", "Modality": "DOC"} | tags)
    dataset.EncapsulatedDocument = pdf.read_bytes()
    if block:
        dataset.private_block(0x7717, "ANOTHER MAKER", create=True).add_new(0x16, "DS", "-30")
        own = dataset.private_block(0x7717, "99CZM_HFA_EMR_2", create=True)
        for offset, element in block.items():
            own.add_new(offset, *element)
    dataset.save_as(path := pdf.with_suffix(".dcm"), enforce_file_format=True)
    return path


def field_values(grid=GRID_24_2):
    """Thresholds and total deviations in right-eye form: an upper nasal loss, with one point not seen."""
    x, y = grid.xy_deg.T
    normal = np.round(33 - 0.18 * np.hypot(x, y) - 0.04 * y)
    total = np.where((x < 0) & (y > 0), -9.0 - np.arange(len(grid)) % 7, np.arange(len(grid)) % 3 - 2.0)
    total[0] = -2 - normal[0]
    return np.where(grid.blind_spot, 0, normal + total), np.where(grid.blind_spot, np.nan, total)


def _labelled(x, y, gap, *pairs):
    rows = [(y + 11 * line, *pair) for line, pair in enumerate(pairs)]
    return [each for y, label, value in rows for each in ((label, x, y), (value, x + gap, y))]


def _map(grid, eye, values, x, y, step, texts, align):
    per_deg = step / (2 if grid is GRID_10_2 else 6)
    return [
        (texts(value), x + across * eye.x_sign * per_deg, y - up * per_deg, align)
        for (across, up), value in zip(grid.xy_deg, values, strict=True)
        if np.isfinite(value)
    ]


def field_page(grid=GRID_24_2, eye=Eye.RIGHT, identity=ADA, values=None, older=False, **said):
    """A Single Field Analysis. `older` has an HFA II's wording, with its numbers set flush right."""
    thresholds, total = values or field_values(grid)
    said = {"md": "-4.61", "stimulus": "III, White", "side": eye, "title": "Single Field Analysis"} | said
    align, not_seen = ("right", "< 0") if older else ("centre", "<0")
    page = [(said["title"], 90, 112), (f"Central {grid.name} Threshold Test", 400, 112)]
    page += [("Carl Zeiss Meditec", 40, 800), ("30°", 318, 305), ("30", 105, 305), ("P < 5%", 460, 640)]
    conduct = [("Fixation Losses:", "1/14"), ("False POS Errors:", "3%"), ("False NEG Errors:", "0%")]
    page += _labelled(40, 140, 90, *conduct, ("Test Duration:", "05:42"), ("Fovea:", "35 dB"))
    page += _labelled(250, 140, 70, ("Stimulus:", said["stimulus"]), ("Strategy:", "SITA Standard"))
    page += _map(grid, eye, thresholds, 219, 305, 20, lambda db: not_seen if db < 0 else f"{db:.0f}", align)
    page += _map(grid, eye, total, 125, 490, 15, "{:.0f}".format, align)
    if said.get("withheld"):
        page += [("MD Threshold exceeded.", 280, 485), ("See Total Deviation plot.", 280, 496)]
    else:
        page += _map(grid, eye, total + 1, 318, 490, 15, "{:.0f}".format, align)
    if older:
        page += [(f"Name: {identity.name}", 40, 50), (f"ID: {identity.patient_id}", 40, 62)]
        page += [
            (f"Eye: {said['side'].name.title()}", 480, 50),
            (f"DOB: {identity.birth_date:%m-%d-%Y}", 480, 62),
        ]
        page += [("Date: 01-15-2024", 480, 140), ("Time: 2:05 PM", 480, 151)]
        page += [("Total", 45, 575), ("Deviation", 45, 585), ("Pattern", 240, 575), ("Deviation", 240, 585)]
        page += [("GHT", 430, 470), ("Outside normal limits", 430, 481), ("VFI", 430, 515), ("88%", 460, 515)]
        return page + _labelled(430, 535, 30, ("MD", f"{said['md']} dB P < 0.5%"), ("PSD", "8.12 dB"))
    who = [("Patient:", identity.name), ("Date of Birth:", f"{identity.birth_date:%b %d, %Y}")]
    page += _labelled(40, 50, 70, *who, ("Gender:", "Other"), ("Patient ID:", identity.patient_id))
    page += _labelled(480, 140, 30, ("Date:", "Jan 15, 2024"), ("Time:", "2:05 PM"), ("Age:", "63"))
    page += [(said["side"].value, 40, 112), ("Total Deviation", 125, 580, "centre")]
    page += [("Pattern Deviation", 318, 580, "centre"), ("GHT:", 410, 475), ("Outside Normal", 460, 475)]
    indices = [
        ("VFI:", "88%"),
        (f"MD{grid.name}:", f"{said['md']} dB P < 0.5%"),
        (f"PSD{grid.name}:", "8.12 dB"),
    ]
    return [*page, ("Limits", 460, 485), *_labelled(410, 510, 50, *indices)]


def _cirrus(title, eyes, date):
    page = _labelled(
        40, 50, 50, ("Name:", ADA.name), ("", ""), ("ID:", ADA.patient_id), ("DOB:", "3/14/1960")
    )
    page += [
        ("Exam Date:", 220, 72),
        ("Exam Time:", 220, 83),
        (title, 40, 125),
        ("OD", 470, 125),
        ("OS", 540, 125),
    ]
    for eye, x in zip(Eye, (300, 360), strict=True):
        page += [(eye.value, x + 10, 50), *([(date, x, 72), ("8:35 AM", x, 83)] if eye in eyes else [])]
    return [*page, ("Carl Zeiss Meditec, Inc", 450, 800)]


def _table(y, rows, values_um, eyes):
    page = [(label, 195, y + 13 * line) for line, label in enumerate(rows.values(), start=1)]
    for eye, x in zip(Eye, (335, 380), strict=True):
        page.append((eye.value, x, y, "centre"))
        for line, name in enumerate(rows if eye in eyes else (), start=1):
            page.append((f"{values_um[eye][name]} µm", x, y + 13 * line, "centre"))
    return page


def _round(x, y, radius, eye, values):
    """From the top, through the temporal side."""
    angles = np.arange(len(values)) * 2 * np.pi / len(values)
    return [
        (value, x - eye.x_sign * radius * np.sin(angle), y - radius * np.cos(angle), "centre")
        for value, angle in zip(values, angles, strict=True)
    ]


def cirrus_rnfl_page(eyes=tuple(Eye), as_pictures=False, values_um=RNFL_UM):
    page = _cirrus("ONH and RNFL OU Analysis:Optic Disc Cube 200x200", eyes, "1/15/2024")
    page += [
        ("RNFL", 326, 550, "centre"),
        ("Quadrants", 326, 560, "centre"),
        ("Clock Hours", 326, 650, "centre"),
    ]
    if as_pictures:
        return page
    page += _table(150, {"mean": "Average RNFL Thickness"}, values_um, eyes)
    for eye in eyes:
        x, um = 326 - 67 * eye.x_sign, values_um[eye]
        page += _round(x, 558, 36, eye, [um[name] for name in ("superior", "temporal", "inferior", "nasal")])
        page += _round(x, 648, 36, eye, range(100, 112))
    return page


def cirrus_gcipl_page(date="1/15/2024"):
    page = _cirrus("Ganglion Cell OU Analysis: Macular Cube 512x128", tuple(Eye), date)
    rows = {"mean": "Average GCL + IPL Thickness", "minimum": "Minimum GCL + IPL Thickness"}
    page += [*_table(480, rows, GCIPL_UM, tuple(Eye)), ("Fovea: 256, 66", 120, 320)]
    for eye, um in GCIPL_UM.items():
        x = 298 - 60 * eye.x_sign
        page += [(f"{eye.value} Sectors", x, 345, "centre"), *_round(x, 400, 32, eye, list(um.values())[2:])]
    return page


def pie(x, y, eye, values, radius=38):
    """Each label over its value, and the normal value under that."""
    angles_deg = {"T": 0, "TS": 62, "S": 90, "NS": 118, "N": 180, "NI": 242, "I": 270, "TI": 298}
    page = []
    for label, value in values.items():
        at = 0 if label == "G" else radius * np.exp(1j * np.radians(angles_deg[label]))
        across, down = x - eye.x_sign * at.real, y - at.imag
        page += [
            (text, across, down + 9 * line, "centre") for line, text in enumerate((label, value, "(97)"))
        ]
    return page


def spectralis_page(title="RNFL Single Exam Report OU", eyes=tuple(Eye), with_quadrants=True):
    page = [(title, 40, 40), ("SPECTRALIS® Tracking Laser Tomography", 40, 52)]
    page += _labelled(40, 75, 50, ("Patient:", ADA.name), ("Patient ID:", ADA.patient_id))
    page += _labelled(330, 75, 35, ("DOB:", "14.03.1960"), ("Exam.:", "15.01.2024"))
    page += [("Sex:", 480, 75), ("F", 505, 75)]
    for eye in eyes:
        um, side = RNFL_UM[eye], eye.x_sign
        page.append((eye.value, 298 - 250 * side, 125))
        sectors = {"G": um["mean"], "T": um["temporal"], "N": um["nasal"]}
        sectors |= {"TS": um["superior"] + 9, "NS": um["superior"] - 9}
        page += pie(
            298 - 200 * side, 640, eye, sectors | {"TI": um["inferior"] + 5, "NI": um["inferior"] - 5}
        )
        if with_quadrants:
            quadrants = {name[0].upper(): value for name, value in um.items() if name != "mean"}
            page += pie(298 - 75 * side, 640, eye, quadrants)
    if eyes[1:]:  # the differences between the eyes
        page += pie(298, 200, Eye.RIGHT, dict.fromkeys(("G", "T", "TS", "NS", "N", "NI", "TI"), 33))
        page += pie(298, 320, Eye.RIGHT, dict.fromkeys("TSNI", 33))
    return page
