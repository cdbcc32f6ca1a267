"""Files for the smoke test, made from the demonstration's photograph of a left eye."""

import io
from importlib.resources import files
from pathlib import Path

import numpy as np
from PIL import Image
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate


def write_photographs(folder: Path) -> list[str]:
    """A JPEG, and DICOM files that need pylibjpeg's plug-in and GDCM's process."""
    _photograph().save(folder / "eye.jpg", quality=95)
    _dicom(folder / "jpeg-2000.dcm", uid.JPEG2000Lossless, format="JPEG2000", no_jp2=True)
    _dicom(folder / "Müller.dcm", uid.JPEGExtended12Bit, format="JPEG", quality=95, keep_rgb=True)
    return ["eye.jpg", "jpeg-2000.dcm", "Müller.dcm"]


def write_cohort(folder: Path, patients: int = 12) -> str:
    """Made-up fields: a model of them only shows that training runs."""
    random, points = np.random.default_rng(0), range(1, 60)
    rows = [["patient", "eye", "image", "fold", "pattern", *(f"p{point}" for point in points)]]
    for number in range(patients):
        _photograph().rotate(-number / 2).save(folder / f"{number}.jpg")
        field_db = random.integers(10 + number, 16 + number, len(points))
        rows.append([f"P{number}", "OS", f"{number}.jpg", str(number % 2), "G", *map(str, field_db)])
    (folder / "cohort.csv").write_text("".join(",".join(row) + "\n" for row in rows), encoding="utf-8")
    return "cohort.csv"


def _photograph() -> Image.Image:
    with (files("skimage") / "data" / "retina.jpg").open("rb") as file:
        return Image.open(file).resize((1000, 1000))


def _dicom(path: Path, syntax: uid.UID, **encoding: object) -> None:
    dataset, frame = Dataset(), io.BytesIO()
    dataset.file_meta = FileMetaDataset()
    dataset.SOPClassUID, dataset.ImageLaterality = uid.OphthalmicPhotography8BitImageStorage, "L"
    dataset.set_pixel_data(np.asarray(_photograph()), "RGB", 8)
    _photograph().save(frame, **encoding)  # type: ignore[arg-type]
    dataset.PixelData, dataset.file_meta.TransferSyntaxUID = encapsulate([frame.getvalue()]), syntax
    dataset["PixelData"].VR = "OB"
    dataset.save_as(path, enforce_file_format=True)
