"""The commands, against a PACS that fails, or ignores what it is asked to match."""

import datetime as dt
from dataclasses import dataclass, field, replace

import pytest
from pydicom import dcmread, uid
from pynetdicom import AE, build_context, evt

from tests import dicom_peers as peers
from tests.charts import ADA, file_exam, flat_test
from tests.scans import noise
from vfdesk.exams.identity import Identity, Issuer
from vfdesk.formats.dicom import identity_of
from vfdesk.pacs.clinic.finding import FIND, GET, MOVE
from vfdesk.pacs.clinic.settings import load_settings, store_settings
from vfdesk.paper.dicom_items import dicom_item

PHOTO = uid.OphthalmicPhotography8BitImageStorage
NORTH, SOUTH = (replace(ADA, issuers=(each,)) for each in (Issuer("NORTH"), Issuer("", "1.2.3", "ISO")))
CAUSES = {
    0xA701: "while counting the matches",
    0xA702: "could not deliver the objects",
    0xA900: "does not accept this kind of request",
    0xC000: "failed while it worked",
    0xCF12: "failed while it worked",
}


@dataclass
class CarelessPacs:
    """It gives every study for any search, but only the keys that were asked for."""

    folder: object
    objects: list = field(default_factory=list)
    stored: list = field(default_factory=list)
    failures: dict = field(default_factory=dict)  # by the study's UID
    pending: int = 0xFF01

    def hold(self, identity, **tags):
        number = len(self.objects)
        path = peers.photo_file(
            self.folder / str(number),
            identity,
            pixels=noise(64, 64, 3, seed=number),
            StudyDate=f"2024011{number}",
        )
        self.objects.append(dcmread(path))
        self.objects[-1].update(tags)
        return self.objects[-1].StudyInstanceUID

    def find(self, event):
        query = event.identifier
        for each in self.objects:
            if query.StudyInstanceUID in ("", each.StudyInstanceUID):
                asked = {key.keyword: each[key.tag].value for key in query if key.tag in each}
                yield self.pending, dicom_item(**asked | {"SpecificCharacterSet": "ISO_IR 192"})

    def get(self, event):
        study = event.identifier.StudyInstanceUID
        yield 1
        if study in self.failures:
            yield self.failures[study], dicom_item(FailedSOPInstanceUIDList=[])
        else:
            yield 0xFF00, next(each for each in self.objects if each.StudyInstanceUID == study)

    def move(self, event):
        yield peers.HERE, load_settings().listen_port, {"contexts": [build_context(PHOTO)]}
        yield from self.get(event)

    def store(self, event):
        self.stored.append(event.dataset)
        return 0


@pytest.fixture
def pacs(tmp_path, library):
    careless, entity = CarelessPacs(tmp_path), AE("CARELESS")
    for kind in (FIND, GET, MOVE, uid.EncapsulatedPDFStorage):
        entity.add_supported_context(kind)
    entity.add_supported_context(PHOTO, scu_role=True, scp_role=True)
    handlers = [
        (evt.EVT_C_FIND, careless.find),
        (evt.EVT_C_GET, careless.get),
        (evt.EVT_C_MOVE, careless.move),
        (evt.EVT_C_STORE, careless.store),
    ]
    server = entity.start_server((peers.HERE, 0), block=False, evt_handlers=handlers)
    store_settings(peers.calling("CARELESS", server.server_address[1], listen_port=peers.free_port()))
    yield careless
    server.shutdown()


@pytest.mark.parametrize("way", [lambda settings: settings, peers.moving], ids=["get", "move"])
@pytest.mark.parametrize("code", CAUSES, ids=hex)
def test_each_failure_has_its_own_cause(vfdesk, pacs, code, way):
    store_settings(way(load_settings()))
    pacs.failures[pacs.hold(ADA)] = code
    status, [line] = vfdesk("pacs", "retrieve", "--patient", "A17")
    assert status == 1 and f"status {code:04X}" in line["error"]
    assert {cause for cause in CAUSES.values() if cause in line["error"]} == {CAUSES[code]}


def test_a_failure_is_named_beside_what_did_come(vfdesk, pacs):
    pacs.hold(ADA)
    pacs.failures[pacs.hold(ADA)] = 0xA701
    status, [added, failed] = vfdesk("pacs", "retrieve", "--patient", "A17")
    assert (status, added["status"]) == (1, "added")
    assert CAUSES[0xA701] in failed["error"] and "Try again later" in failed["error"]


def test_what_the_pacs_did_not_match_is_filtered(vfdesk, pacs):
    pacs.hold(ADA)
    pacs.hold(replace(ADA, patient_id="A170", given_name="Bo"))
    pacs.hold(Identity("M1", "Meier", "Ada", dt.date(1950, 1, 2)))
    pacs.hold(Identity("Y1", birth_date=dt.date(1940, 1, 2)), PatientName="Yamada^Taro=山田^太郎")

    def found(*options):
        return sorted(line["patient"] for line in vfdesk("pacs", "find", *options)[1])

    assert found("--patient", "A17") == found("--name", "muller, a") == ["A17"]
    assert found("--name", "Mül") == ["A17", "A170"]
    assert found("--name", "山田") == found("--name", "yama") == ["Y1"]
    assert found("--born", "1950-01-02") == ["M1"]
    pacs.pending = 0xFF00  # it has matched the name, in its own way
    assert "A17" in found("--name", "Mueller")


def test_one_id_from_two_issuers_is_two_patients(vfdesk, pacs, library):
    north, south = pacs.hold(NORTH), pacs.hold(SOUTH)
    found = vfdesk("pacs", "find", "--patient", "A17")[1]
    assert {line["study"]: line["issuer"] for line in found} == {north: "NORTH", south: "1.2.3"}
    retrieve = ("pacs", "retrieve", "--patient", "A17")
    status, [line] = vfdesk(*retrieve)
    assert status == 1 and "several issuers" in line["error"] and library.examinations.filings() == []
    assert vfdesk(*retrieve, "--study", north)[0] == 0
    assert "a different issuer" in vfdesk(*retrieve, "--study", south)[1][0]["error"]
    assert vfdesk(*retrieve, "--study", south, "--confirm", "other-patient")[1][0]["patient"] == "A17@1.2.3"


def test_a_report_carries_the_issuer_and_another_issuers_patient_is_a_doubt(vfdesk, pacs, library):
    file_exam(library, library.patients.add(replace(SOUTH, patient_id="A17@1.2.3")), flat_test())
    pacs.hold(NORTH)
    status, [line] = vfdesk("pacs", "send", "--patient", "A17@1.2.3")
    assert status == 1 and "issued by NORTH" in line["error"] and pacs.stored == []
    pacs.objects.clear()
    pacs.hold(SOUTH)
    assert vfdesk("pacs", "send", "--patient", "A17@1.2.3")[0] == 0
    assert [identity_of(each) for each in pacs.stored] == [SOUTH]
