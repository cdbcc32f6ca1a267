"""Takes the time of making out of a file's metadata: a report is usually made on the day of the visit."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vfdesk.clinic.deidentifying.charts import FIRST_VISIT
from vfdesk.clinic.deidentifying.privacy import Privacy
from vfdesk.paper.saving import RecordExport, replacing

_XML_TIME = re.compile(rb"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d")
_PDF_TIME = re.compile(rb"(?<=Date \(D:)\d{14}")
_XMP = re.compile(rb"<\?xpacket begin.*?<\?xpacket end", re.DOTALL)


@contextmanager
def saving_export(path: Path, privacy: Privacy, record: RecordExport) -> Iterator[Path]:
    """Works as `replacing` does, and removes a de-identified file's dates before it takes its place."""
    with replacing(path, record) as draft:
        yield draft
        if privacy.hides_identity:
            _undate(draft)


def _undate(path: Path) -> None:
    """Removes the dates from a workbook, or a PDF as Qt writes it. Other files are left as they are."""
    if path.suffix.lower() == ".pdf":  # every replacement keeps its length, so the file's index stays true
        content = _PDF_TIME.sub(f"{FIRST_VISIT:%Y%m%d}000000".encode(), path.read_bytes())
        path.write_bytes(_XMP.sub(lambda packet: _undated_xml(packet[0]), content))
    elif path.suffix.lower() == ".xlsx":
        with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as old, zipfile.ZipFile(path, "w") as new:
            for name in old.namelist():
                content = _undated_xml(old.read(name)) if name.startswith("docProps/") else old.read(name)
                new.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def _undated_xml(content: bytes) -> bytes:
    return _XML_TIME.sub(f"{FIRST_VISIT}T00:00:00".encode(), content)
