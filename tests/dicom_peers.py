"""Real DICOM peers of the tests' own, on free ports, and things to put in them."""

import datetime as dt
import json
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from functools import cache

import pytest
from pydicom import dcmread, uid

from tests.charts import ADA, flat_test
from tests.formats.samples import dicom, picture
from tests.servers import free_port
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.reading import Reading
from vfdesk.pacs.clinic.settings import Sender, Settings
from vfdesk.paper.dicom_items import patient_attributes
from vfdesk.reports.dicom_perimetry import write_dicom_perimetry

HERE = "127.0.0.1"


def program(name, package="dcmtk"):
    """Not pynetdicom's scripts of the same names, which an active environment puts first."""
    found = shutil.which(name, path="/usr/bin:/usr/sbin:/usr/local/bin:/opt/homebrew/bin")
    return found or pytest.skip(f"{name} (Debian: {package}) is not installed")


@contextmanager
def storescp(folder):
    """It cannot be given an address, so each call is taken here, on loopback, and handed to it."""
    command = [program("storescp"), "--inetd"]

    def hand_on():
        with suppress(OSError):  # the listener has been shut
            while True:
                with listener.accept()[0] as call:
                    subprocess.run(command, stdin=call, cwd=folder)

    with socket.create_server((HERE, 0)) as listener:
        threading.Thread(target=hand_on, daemon=True).start()
        try:
            yield calling("STORE", listener.getsockname()[1])
        finally:
            with suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)


@contextmanager
def serving(command, port, folder):
    """Orthanc and dcmqrscp listen on every address, whatever they are told. So have them admit only HERE."""
    with (folder / "peer.log").open("wb") as log:
        process = subprocess.Popen(list(map(str, command)), cwd=folder, stdout=log, stderr=log)
    try:
        while True:
            assert process.poll() is None, (folder / "peer.log").read_text()
            with socket.socket() as probe:
                if probe.connect_ex((HERE, port)) == 0:
                    break
            time.sleep(0.05)
        yield
    finally:
        process.kill()
        process.wait()


@contextmanager
def orthanc(folder, **more):
    """It knows only VFDESK, and has no web server. Yields the settings with which to call it."""
    port, back = free_port(), free_port()
    configuration = {
        "StorageDirectory": str(folder / "storage"),
        "IndexDirectory": str(folder / "storage"),
        "SyncStorageArea": False,
        "HttpServerEnabled": False,
        "Plugins": [],
        "DicomAet": "ORTHANC",
        "DicomPort": port,
        "DicomCheckCalledAet": True,
        "DicomCheckModalityHost": True,
        "DicomAlwaysAllowEcho": False,
        "DicomAlwaysAllowStore": False,
        "DefaultEncoding": "Utf8",
        "DicomModalities": {"vfdesk": ["VFDESK", HERE, back]},
    }
    (folder / "orthanc.json").write_text(json.dumps(configuration | more))
    with serving([program("Orthanc", "orthanc"), "orthanc.json"], port, folder):
        yield calling("ORTHANC", port, listen_port=back)


def calling(ae_title, port, **more):
    return Settings(host=HERE, port=port, pacs_ae_title=ae_title, listen_address=HERE, **more)


def moving(settings):
    sender = Sender(ae_title=settings.pacs_ae_title, address=HERE)
    return settings.changed(move=True, receive=True, senders=(sender,))


def storescu(port, files, *options, called="VFDESK", caller="CAMERA"):
    """Whether dcmtk could send them all, each in the compression that it has."""
    command = [program("storescu"), "-R", "-aet", caller, "-aec", called, *options, HERE, port, *files]
    return subprocess.run(list(map(str, command)), capture_output=True, timeout=120).returncode == 0


def stock(settings, files, *options):
    assert storescu(settings.port, files, *options, called=settings.pacs_ae_title, caller="VFDESK")


@cache
def _uid(*words):
    return uid.generate_uid(entropy_srcs=list(map(str, words)))


def filed_as(path, modality, identity=ADA, date="20240115", series=""):
    """Gives a DICOM file its place in that patient's study of that day."""
    dataset = dcmread(path)
    dataset.update(patient_attributes(identity) | {"StudyDate": date, "Modality": modality})
    dataset.StudyInstanceUID = _uid(identity, date)
    dataset.SeriesInstanceUID = _uid(identity, date, modality, series)
    dataset.save_as(path, enforce_file_format=True)
    return path


def photo_file(
    path, identity=ADA, shade=0, pixels=None, kind=uid.OphthalmicPhotography8BitImageStorage, **tags
):
    dataset = dicom(kind)
    dataset.set_pixel_data(picture() + shade if pixels is None else pixels, "RGB", 8)
    dataset.update({"ImageLaterality": "R"} | tags)
    dataset.save_as(path, enforce_file_format=True)
    return filed_as(path, tags.get("Modality", "OP"), identity, tags.get("StudyDate", "20240115"))


def field_file(path, identity=ADA, db=25.0):
    write_dicom_perimetry(path, Reading(flat_test(db), identity, Eye.RIGHT, VisitTime(dt.date(2024, 1, 15))))
    return filed_as(path, "OPV", identity)


def make_certificates(folder):
    """An authority, a PACS and a workstation that it vouches for, and a stranger who vouches for itself."""
    for name, issuer in (("ca", None), ("pacs", "ca"), ("workstation", "ca"), ("stranger", None)):
        command = [program("openssl", "openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt"]
        command += ["ec_paramgen_curve:P-256", "-nodes", "-days", "2", "-subj", f"/CN={name}"]
        command += ["-keyout", f"{name}.key", "-out", f"{name}.pem", "-addext", f"subjectAltName=IP:{HERE}"]
        if issuer:
            command += ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=critical,CA:FALSE"]
        else:
            command += ["-addext", "keyUsage=critical,keyCertSign,digitalSignature"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder


def credentials(certificates, name="workstation", trusted="ca"):
    files = {"trusted": f"{trusted}.pem", "certificate": f"{name}.pem", "key": f"{name}.key"}
    return {setting: str(certificates / file) for setting, file in files.items()}
