"""Files a photograph again, turned upright or cut to one half of a stereo pair."""

import hashlib
import io
from dataclasses import replace

from PIL import Image

from vfdesk.exams.photograph import Mend
from vfdesk.formats.photo import read_photograph
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, NewExamination, Source, StoredPhotograph


def file_mended(library: Library, chart: Chart, photograph: StoredPhotograph, mend: Mend) -> None:
    """As a lossless copy, so that every view and export shows it. The original can be brought back."""
    photo = read_photograph(library.originals.path(photograph.source.needed_original())).content.mended(mend)
    Image.fromarray(photo.pixels).save(content := io.BytesIO(), "PNG")
    digest = hashlib.sha256(content.getvalue()).hexdigest()
    library.originals.put(original := f"{digest}.png", [content.getvalue()])
    facts = replace(photograph.facts, width_px=photo.full_width_px, height_px=photo.full_height_px)
    source = Source(f"{photograph.source.name} ({mend})", original=original)
    with library.as_one_change():
        library.examinations.add(
            [NewExamination(chart.patient.key, photograph.eye, photograph.when, facts, digest, source)]
        )
        library.examinations.remove(photograph.key)
