"""Small files of each format, built from the formats' descriptions."""

from xml.sax.saxutils import escape

import numpy as np
from pydicom import Dataset, FileMetaDataset, uid

from vfdesk.perimetry.grids import GRID_24_2, GRID_G

POINTS = [f"p{i}" for i in range(1, 55)]
VALUES = [str(10 + i % 20) for i in range(54)]


def saved(folder, content, name="file.csv", encoding="utf-8"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return path


def field_csv(*changes):
    """A 24-2 table with a row for each mapping of changed cells."""
    clean = {"id": "007", "eye": "OD", "age": "61.5", "date": "2020-03-04", "pattern": "24-2"}
    rows = [clean | dict(zip(POINTS, VALUES, strict=True)) | change for change in changes]
    header = list(dict.fromkeys(name for row in rows for name in row))
    return "\n".join(
        ",".join(cells) for cells in [header, *([row.get(n, "") for n in header] for row in rows)]
    )


def eyesuite_row(changes=None, second_phase=-1):
    """A left eye whose value is 20 dB + x / 10, with x as the patient sees it."""
    stated = {1: "A1", 2: "Müller", 4: "1.7.1950", 18: "1", 19: "G", 20: "3", 22: "127", 23: "1", 24: "0"}
    stated |= {26: "00:05:00", 27: "02.01.2020", 28: "09:00:00", 30: "59", 33: "8", 34: "2"} | (changes or {})
    points = [(-x * 10, y * 10, 200 - x, second_phase, 290) for x, y in GRID_G.xy_deg.astype(int)[::-1]]
    return ";".join(
        [stated.get(i, "") for i in range(1, 44)] + [str(v) for p in points for v in p] + ["-1"] * 9
    )


def humphrey_xml(site=0, name="SS-24-2 Thr", status=1):
    """A left eye at 30 dB, but for three points on the row y = 3."""
    special = {27: "<RESULT_1>2</RESULT_1><THRESHOLD_1>0</THRESHOLD_1>"}
    special[21] = "<THRESHOLD_1>20</THRESHOLD_1><THRESHOLD_2>24</THRESHOLD_2>"
    special[-15] = "<RESULT_1>0</RESULT_1><THRESHOLD_1>0</THRESHOLD_1>"
    sites = "".join(
        f"<THRESHOLD_XY_LOCATION><X>{-x}</X><Y>{y}</Y>"
        f"{(y == 3 and special.get(-x)) or '<THRESHOLD_1>30</THRESHOLD_1>'}</THRESHOLD_XY_LOCATION>\n"
        for x, y in GRID_24_2.xy_deg.astype(int)
    )
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<HFA_EXPORT><PATIENT><FULL_NAME>Dü, Anne</FULL_NAME><PATIENT_ID>007</PATIENT_ID>
<BIRTH_DATE>1950-03-04</BIRTH_DATE><STUDY><VISIT_DATE>2020-03-04</VISIT_DATE>
<SERIES><SITE>{site}</SITE><DISPLAY_NAME>{name}</DISPLAY_NAME><FIELD_EXAM><EXAM_TIME>10:57:20</EXAM_TIME>
<STATIC_TEST><EXAM_DURATION>00:05:10</EXAM_DURATION>
<FALSE_POSITIVE_METHOD>1</FALSE_POSITIVE_METHOD><FALSE_POSITIVE_PERCENT>4</FALSE_POSITIVE_PERCENT>
<FALSE_NEGATIVE_METHOD>1</FALSE_NEGATIVE_METHOD><FALSE_NEGATIVE_PERCENT>-100</FALSE_NEGATIVE_PERCENT>
<FIXATION_CHECK><TRIALS>16</TRIALS><ERRORS>4</ERRORS></FIXATION_CHECK>
<THRESHOLD_TEST><THRESHOLD_SITE_LIST>{sites}</THRESHOLD_SITE_LIST><STATPAC_STATUS>{status}</STATPAC_STATUS>
<STATPAC><GLOBAL_INDICES><MD>-1.25</MD><PSD>4.5</PSD><VFI>97</VFI></GLOBAL_INDICES>
<TOTAL_DEVIATION_VALUE_LIST><TOTAL_DEV_XY_LOCATION><X>27</X><Y>3</Y>
<TOTAL_DEVIATION_VALUE>-28</TOTAL_DEVIATION_VALUE></TOTAL_DEV_XY_LOCATION></TOTAL_DEVIATION_VALUE_LIST>
</STATPAC></THRESHOLD_TEST></STATIC_TEST></FIELD_EXAM></SERIES></STUDY></PATIENT></HFA_EXPORT>
"""


def picture(height=64, width=96):
    """Smooth, so that it survives JPEG, and different in every direction and channel."""
    y, x = np.mgrid[0 : 1 : height * 1j, 0 : 1 : width * 1j]
    return np.stack([100 + 150 * x, 20 + 130 * y, 60 - 40 * x], axis=2).astype(np.uint8)


def item(**attributes):
    dataset = Dataset()
    dataset.update(attributes)
    return dataset


def dicom(sop_class, **attributes):
    dataset = item(SOPClassUID=sop_class, SOPInstanceUID=uid.generate_uid(), **attributes)
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    return dataset


def saved_dicom(folder, dataset):
    dataset.save_as(folder / "IM0001", enforce_file_format=True)
    return folder / "IM0001"


def tag_dump(dataset, root="dicom"):
    """As FORUM writes a DICOM object in XML."""

    def attr(element):
        if element.VR == "SQ":
            text = "".join(tag_dump(each, "item") for each in element.value)
        else:
            text = escape(
                "\\".join(map(str, element.value if element.VM > 1 else [element.value] * element.VM))
            )
        return f'<!--{element.name}-->\n<attr tag="{element.tag:08X}" vr="{element.VR}">{text}</attr>\n'

    return f"<{root}>{''.join(map(attr, dataset))}</{root}>"
