import datetime as dt
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from pydicom import uid

from tests import dicom_peers as peers
from tests.charts import ADA
from tests.scans import localiser_file, noise, tomography_file
from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.exams.identity import Identity
from vfdesk.pacs.clinic.settings import store_settings


@pytest.fixture(autouse=True)
def no_finder(monkeypatch):
    """These pictures are no fundi, and nothing here is about the model that would say so."""
    monkeypatch.setattr(LibraryEstimator, "likely_eye", lambda *_: None)


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return peers.make_certificates(tmp_path_factory.mktemp("certificates"))


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """Ada's visit, each file with the option by which dcmtk sends it as it is."""
    folder = tmp_path_factory.mktemp("study")
    files = {peers.photo_file(folder / "plain"): "-xe", peers.field_file(folder / "field"): "-xe"}
    for shade, (name, tool, option) in enumerate(
        (("jpeg", ["dcmcjpeg", "+eb"], "-xy"), ("jpeg-ls", ["dcmcjpls"], "-xt")), 1
    ):
        path = peers.photo_file(folder / name, shade=shade)
        subprocess.run([peers.program(tool[0]), *tool[1:], path, path], check=True)
        files[path] = option
    lines = [np.array([[row, 10], [row, 70]]) for row in (20, 30, 40)]
    scan = tomography_file(folder / "oct", noise(3, 64, 64), lines, syntax=uid.JPEG2000Lossless)
    files[peers.filed_as(scan, "OPT")] = "-xv"
    files[peers.filed_as(localiser_file(folder / "localiser"), "OP", series="infrared")] = "-xe"
    return files


@pytest.fixture(scope="session")
def archive(tmp_path_factory, study):
    """Orthanc, with Ada's study and a few that must not be taken for it."""
    folder = tmp_path_factory.mktemp("orthanc")
    others = [
        peers.photo_file(
            folder / "ct", shade=3, kind=uid.CTImageStorage, Modality="CT", StudyDate="20230101"
        ),
        peers.photo_file(folder / "mr", shade=4, kind=uid.MRImageStorage, Modality="MR"),
        peers.photo_file(folder / "longer", replace(ADA, patient_id="A170", given_name="Bo"), 5),
        peers.photo_file(folder / "kanji", Identity("J1", "山田", "太郎", dt.date(1950, 1, 2)), 6),
        peers.photo_file(folder / "raw", Identity("R1", "Raw"), 7, kind=uid.RawDataStorage),
        peers.photo_file(folder / "beside raw", Identity("R1", "Raw"), 8),
        peers.photo_file(folder / "large", Identity("L1", "Large"), pixels=noise(700, 700, 3)),
    ]
    with peers.orthanc(folder) as settings:
        peers.stock(settings, others)
        for path, option in study.items():
            peers.stock(settings, [path], option)
        yield settings


@pytest.fixture
def connected(archive, private_home):
    store_settings(archive)
    return archive
