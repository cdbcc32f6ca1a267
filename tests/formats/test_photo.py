import datetime as dt
import io
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from tests.formats.samples import picture, saved
from vfdesk.errors import RefusalError
from vfdesk.formats.photo import read_photograph

PICTURE = picture()


def encoded(image, format, **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def png(width, height, depth, rows):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = struct.pack(">IIBBBBB", width, height, depth, 2, 0, 0, 0)
    data = zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", data) + chunk(b"IEND", b"")


def difference(path, expected=PICTURE):
    return np.abs(read_photograph(path).content.pixels.astype(int) - expected).mean()


@pytest.mark.parametrize(
    "kind", ["JPEG RGB", "JPEG CMYK", "PNG RGB", "PNG RGBA", "PNG P", "TIFF RGB", "TIFF CMYK", "BMP RGB"]
)
def test_every_format_reads_whatever_its_extension(tmp_path, kind):
    format, mode = kind.split()
    image = Image.fromarray(PICTURE).convert(mode, palette=Image.Palette.ADAPTIVE)
    assert difference(saved(tmp_path, encoded(image, format), "photo.csv")) < 2.5


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
def test_exif_turns_the_picture_upright(tmp_path, format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    path = saved(tmp_path, encoded(Image.fromarray(np.rot90(PICTURE)), format, exif=exif))
    photograph = read_photograph(path, min_side_px=32).content
    assert difference(path) < 2
    assert (photograph.full_width_px, photograph.full_height_px) == (96, 64)
    assert photograph.pixels.shape == (32, 48, 3)


def test_the_cameras_clock_is_only_a_suggestion(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2021:03:04 10:00:00"
    reading = read_photograph(
        saved(tmp_path, encoded(Image.fromarray(PICTURE), "JPEG", exif=exif), "x_OD.jpg")
    )
    assert (reading.when, reading.eye, reading.content.camera_date) == (None, None, dt.date(2021, 3, 4))


def test_transparency_becomes_black(tmp_path):
    image = Image.new("RGBA", (4, 4), (255, 255, 255, 0))
    assert difference(saved(tmp_path, encoded(image, "PNG")), 0) == 0


@pytest.mark.parametrize("bits", [8, 12, 16])
def test_deep_samples(tmp_path, bits):
    samples = PICTURE.astype(np.uint16) << (bits - 8)
    assert difference(saved(tmp_path, png(96, 64, 16, samples.astype(">u2")))) == 0
    assert (
        difference(saved(tmp_path, encoded(Image.fromarray(samples[..., 0]), "PNG")), PICTURE[..., :1]) == 0
    )
    for options in ({}, {"byteorder": ">"}, {"compression": "zlib"}, {"rowsperstrip": 8}):
        tifffile.imwrite(tmp_path / "deep.tif", samples, photometric="rgb", **options)
        assert difference(tmp_path / "deep.tif") == 0


def test_deep_colour_planes_are_read_right_or_refused(tmp_path):
    def planar(bits, compression):
        planes = np.moveaxis(PICTURE.astype(np.uint16) << (bits - 8), 2, 0)
        options = {"photometric": "rgb", "planarconfig": "separate", "compression": compression}
        tifffile.imwrite(tmp_path / "planar.tif", planes, **options)
        return tmp_path / "planar.tif"

    assert difference(planar(16, "zlib")) == 0
    for bits, compression in ((16, None), (12, None), (12, "zlib")):
        with pytest.raises(RefusalError, match="separate planes"):
            read_photograph(planar(bits, compression))


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
@pytest.mark.parametrize("min_side_px", [10, 33, 100, 500])
def test_reduction_stops_above_the_asked_side(tmp_path, format, min_side_px):
    path = saved(tmp_path, encoded(Image.fromarray(picture(301, 450)), format))
    side_px = read_photograph(path, min_side_px=min_side_px).content.pixels.shape[0]
    assert min(min_side_px, 301) <= side_px <= 2 * min_side_px


def test_6000_pixels_a_side(tmp_path):
    path = saved(tmp_path, encoded(Image.new("L", (6000, 6000), 90), "JPEG"))
    assert read_photograph(path, min_side_px=700).content.pixels.shape == (750, 750, 3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"hello", "not an image"),
        (b"%PDF-1.7", "PDF"),
        (png(8000, 8000, 8, []), "8000 × 8000"),
        (png(90_000, 90_000, 8, []), "too large"),
        *[(encoded(Image.fromarray(PICTURE), f)[:-60], "truncated") for f in ("JPEG", "PNG", "TIFF", "BMP")],
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(tmp_path, content, cause):
    with pytest.raises(RefusalError, match=cause):
        read_photograph(saved(tmp_path, content))


def test_a_folder_and_a_missing_file(tmp_path):
    with pytest.raises(RefusalError, match="folder"):
        read_photograph(tmp_path)
    with pytest.raises(RefusalError, match="does not exist"):
        read_photograph(tmp_path / "none.jpg")


@given(
    st.sampled_from(["JPEG", "PNG", "TIFF", "BMP"]), st.integers(4, 200), st.binary(min_size=1, max_size=4)
)
def test_a_damaged_header_is_read_or_refused(tmp_path_factory, format, at, junk):
    data = encoded(Image.fromarray(PICTURE), format)
    try:
        path = saved(tmp_path_factory.getbasetemp(), data[:at] + junk + data[at + len(junk) :])
        assert read_photograph(path).content.pixels.shape[2] == 3
    except RefusalError as error:
        assert error.remedy


def test_a_jpeg_does_not_load_the_heavy_libraries(tmp_path):
    path = saved(tmp_path, encoded(Image.fromarray(PICTURE), "JPEG"))
    script = (
        "import sys, pathlib, vfdesk.formats.detect as detect;"
        "detect.read_file(pathlib.Path(sys.argv[1])); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script, path], text=True).split()
    assert not {"pydicom", "pandas", "openpyxl"} & set(modules)
