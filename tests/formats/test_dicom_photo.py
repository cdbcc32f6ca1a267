import datetime as dt
import io

import gdcm
import numpy as np
import pytest
from PIL import Image
from pydicom import dcmread, uid
from pydicom.encaps import encapsulate, get_frame
from pydicom.pixels import convert_color_space

from tests.formats.samples import dicom, picture, saved, saved_dicom
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.formats.photo import read_photograph

PICTURE = picture()


def photo(pixels=PICTURE, colours="RGB", bits=8, **attributes):
    dataset = dicom(uid.OphthalmicPhotography8BitImageStorage)
    dataset.set_pixel_data(pixels, colours, bits)
    dataset.update(attributes)
    return dataset


def difference(path, expected=PICTURE):
    return np.abs(read_photograph(path).content.pixels.astype(int) - expected).mean()


def compressed_by_gdcm(path, syntax):
    reader, change, writer = gdcm.ImageReader(), gdcm.ImageChangeTransferSyntax(), gdcm.ImageWriter()
    reader.SetFileName(str(path))
    assert reader.Read()
    change.SetTransferSyntax(gdcm.TransferSyntax(syntax))
    change.SetInput(reader.GetImage())
    assert change.Change()
    writer.SetFileName(str(path))
    writer.SetFile(reader.GetFile())
    writer.SetImage(change.GetOutput())
    assert writer.Write()
    assert dcmread(path).file_meta.TransferSyntaxUID.is_compressed
    return path


def test_a_real_infrared_image(public_data):
    reading = read_photograph(public_data / "formats/dicom/spectralis_infrared_od.dcm")
    assert reading.eye is Eye.RIGHT
    assert reading.content.pixels.shape == (768, 768, 3)
    assert np.ptp(reading.content.pixels, axis=2).max() == 0


def test_patient_eye_date_and_camera(tmp_path):
    tags = {"SpecificCharacterSet": "ISO_IR 100", "PatientName": "Müller^Zoë", "PatientID": "007"}
    tags |= {"Laterality": "L", "AcquisitionDateTime": "20210304101112", "StudyDate": "20200101"}
    reading = read_photograph(saved_dicom(tmp_path, photo(Manufacturer="Topcon", **tags)))
    assert (reading.identity.name, reading.identity.patient_id) == ("Müller, Zoë", "007")
    assert (reading.eye, reading.when.date, reading.content.camera) == (
        Eye.LEFT,
        dt.date(2021, 3, 4),
        "Topcon",
    )


@pytest.mark.parametrize("tags", [{}, {"ImageLaterality": "B"}, {"ImageLaterality": "R", "Laterality": "L"}])
def test_an_unclear_eye_is_not_guessed(tmp_path, tags):
    assert read_photograph(saved_dicom(tmp_path, photo(**tags))).eye is None


def test_pixel_layouts(tmp_path):
    red = PICTURE[..., 0]
    planar = photo(PlanarConfiguration=1, PixelData=PICTURE.transpose(2, 0, 1).tobytes())
    assert difference(saved_dicom(tmp_path, planar)) == 0
    assert difference(saved_dicom(tmp_path, photo(np.stack([PICTURE, PICTURE[::-1]])))) == 0
    assert difference(saved_dicom(tmp_path, photo(PICTURE.astype("u2") << 4, bits=12))) == 0
    assert difference(saved_dicom(tmp_path, photo(255 - red, "MONOCHROME1")), red[..., None]) == 0
    ybr = convert_color_space(PICTURE, "RGB", "YBR_FULL")
    assert difference(saved_dicom(tmp_path, photo(ybr, "YBR_FULL"))) < 1


@pytest.mark.parametrize(
    "syntax", ["JPEGLosslessProcess14_1", "JPEGLSLossless", "JPEG2000Lossless", "RLELossless"]
)
def test_lossless_compression_whole_and_cut_short(tmp_path, syntax):
    path = compressed_by_gdcm(saved_dicom(tmp_path, photo()), getattr(gdcm.TransferSyntax, syntax))
    assert difference(path) == 0
    dataset = dcmread(path)
    frame = get_frame(dataset.PixelData, 0, number_of_frames=1)
    dataset.PixelData = encapsulate([frame[: len(frame) // 2]])
    with pytest.raises(RefusalError, match="truncated"):
        read_photograph(saved_dicom(tmp_path, dataset))


@pytest.mark.parametrize(
    ("colours", "options"), [("YBR_FULL_422", {}), ("RGB", {"keep_rgb": True}), ("RGB", {})]
)
@pytest.mark.filterwarnings("ignore:.*JFIF APP marker")
@pytest.mark.parametrize("planar", [0, 1])  # a JPEG has its own layout, whatever the tag says
def test_baseline_jpeg(tmp_path, colours, options, planar):
    buffer = io.BytesIO()
    Image.fromarray(PICTURE).save(buffer, "JPEG", quality=95, **options)
    dataset = photo(PhotometricInterpretation=colours, PixelData=encapsulate([buffer.getvalue()]))
    dataset.file_meta.TransferSyntaxUID, dataset.PlanarConfiguration = uid.JPEGBaseline8Bit, planar
    path = saved_dicom(tmp_path, dataset)
    assert difference(path) < 2
    assert read_photograph(path, min_side_px=16).content.pixels.shape == (16, 24, 3)


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        ({"SOPClassUID": uid.EncapsulatedPDFStorage}, "PDF"),
        ({"SOPClassUID": uid.OphthalmicTomographyImageStorage}, "OCT scan"),
        ({"SOPClassUID": uid.CTImageStorage}, "CT Image"),
        ({"Rows": 20_000, "Columns": 20_000}, "too large"),
    ],
)
def test_refusals(tmp_path, tags, cause):
    with pytest.raises(RefusalError, match=cause):
        read_photograph(saved_dicom(tmp_path, photo(**tags)))


def test_a_stream_that_crashes_gdcm_is_refused(tmp_path):
    path = compressed_by_gdcm(saved_dicom(tmp_path, photo()), gdcm.TransferSyntax.JPEGLosslessProcess14_1)
    data = bytearray(path.read_bytes())
    data[data.index(b"\xff\xc3") + 4] = 81  # the bits of each sample
    with pytest.raises(RefusalError, match="damaged"):
        read_photograph(saved(tmp_path, bytes(data)))


@pytest.mark.parametrize("length", [140, 400, 600, 9000])
def test_a_truncated_file(tmp_path, length):
    with pytest.raises(RefusalError, match="truncated"):
        read_photograph(saved(tmp_path, saved_dicom(tmp_path, photo()).read_bytes()[:length]))
