import datetime as dt
import subprocess
from dataclasses import replace

import pytest
from pydicom import dcmread, uid
from pynetdicom import AE, evt

from tests import dicom_peers as peers
from tests.charts import ADA, file_exam, flat_test
from tests.pdfs import pdf_pages
from vfdesk.clinic.loaded_models import LoadedModels
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Identity, Issuer
from vfdesk.formats.dicom import identity_of
from vfdesk.library.records import Patient
from vfdesk.pacs.clinic.finding import find_studies
from vfdesk.pacs.clinic.settings import Settings, store_settings
from vfdesk.pacs.clinic.storing import identity_doubt
from vfdesk.pacs.reports.encapsulated_pdf import PdfObject, encapsulate
from vfdesk.pacs.reports.sending import send_report, signed_report
from vfdesk.paper.scope import report_scope
from vfdesk.reports.choices import ReportChoices
from vfdesk.reports.patient_report import ReportDraft
from vfdesk.reports.signing import SigningRequest, sign

ODD_PDF = b"%PDF-1.4\n%%EOF\n"
NOON = dt.datetime(2024, 1, 15, 12, tzinfo=dt.UTC)


def faults(path):
    checked = subprocess.run([peers.program("dciodvfy", "dicom3tools"), path], capture_output=True)
    said = checked.stderr.decode(errors="replace").splitlines()
    assert "EncapsulatedPDF" in said
    return [line for line in said if line.startswith(("Error", "Warning"))]


def exports(library):
    return [entry.detail for entry in reversed(library.audit.entries()) if entry.action == "exported"]


@pytest.mark.parametrize(
    "identity",
    [
        ADA,
        Identity("患者7", "山田", "太郎"),
        Identity("7", "الحسيني", "محمد"),
        Identity("7", "Преображенская", "Александра"),
        Identity("7", "Александровская-Преображенская", "Александра"),
        Identity("7", "ศรีสวัสดิ์วงศ์ไพศาล", "ประภัสสรา"),
        Identity("7", "शर्मा", "अनुराधा"),
        Identity("7", "Raw", issuers=(Issuer("Hôpital Nord", "1.2.826.0.1.7", "ISO"),)),
        Identity("7"),
    ],
)
def test_dciodvfy_accepts_names_in_any_script(tmp_path, identity):
    encapsulate(PdfObject(Patient(1, identity), ODD_PDF, NOON)).save_as(
        tmp_path / "r", enforce_file_format=True
    )
    assert faults(tmp_path / "r") == []
    assert identity_of(dcmread(tmp_path / "r")) == identity
    subprocess.run([peers.program("dcm2pdf"), tmp_path / "r", tmp_path / "r.pdf"], check=True)
    assert (tmp_path / "r.pdf").read_bytes() == ODD_PDF


def test_the_report_reaches_dcmtk_whole(vfdesk, library, tmp_path):
    file_exam(library, library.patients.add(ADA), flat_test())
    with peers.storescp(tmp_path) as settings:
        store_settings(settings)
        status, [line] = vfdesk("pacs", "send", "--patient", "A17")
        assert status == 1 and "cannot be checked" in line["error"] and exports(library) == []
        status, [line] = vfdesk("pacs", "send", "--patient", "A17", "--confirm-identity")
    assert status == 0
    [stored] = tmp_path.glob(f"*{line['instance']}")
    assert faults(stored) == []
    subprocess.run([peers.program("dcm2pdf"), stored, tmp_path / "r.pdf"], check=True)
    assert "Müller, Ada" in pdf_pages(tmp_path / "r.pdf")[0]
    assert exports(library) == [
        f"unsigned report sent to the PACS {settings.pacs} ({line['instance']})",
        f"unsigned report confirmed by the PACS ({line['instance']})",
    ]


def test_a_signed_report_goes_unchanged_in_the_version_that_stands(vfdesk, library, tmp_path):
    patient, reports, kept = library.patients.add(ADA), library.signed_reports, None
    for pdf in (b"%PDF first", ODD_PDF):
        kept = reports.keep(patient.key, reports.next_signature(patient.key, "Dr Oh", kept, ""), pdf, {})
    with peers.storescp(tmp_path) as settings:
        store_settings(settings)
        assert vfdesk("pacs", "send", "--patient", "A17", "--signed", 2, "--confirm-identity")[0] == 1
        _, [line] = vfdesk("pacs", "send", "--patient", "A17", "--signed", 1, "--confirm-identity")
    [stored] = tmp_path.glob(f"*{line['instance']}")
    dataset = dcmread(stored)
    assert dataset.EncapsulatedDocument[: dataset.EncapsulatedDocumentLength] == ODD_PDF
    assert dataset.VerificationFlag == "VERIFIED" and faults(stored) == []
    assert exports(library)[0].startswith("signed report 1, version 2 sent")


def test_tags_never_name_another_than_the_pages_do(qapp, library):
    def signed(*correcting):
        draft = ReportDraft.of(report_scope(LoadedModels(library), library.chart(key)), ())
        return sign(draft, ReportChoices(), SigningRequest("Dr Oh", *correcting))[0]

    def edited(identity):
        library.patients.edit(key, identity)
        return library.chart(key).patient

    key = library.patients.add(replace(ADA, birth_date=None)).key
    file_exam(library, library.chart(key).patient, flat_test())
    first = signed()
    document = signed_report(library, edited(ADA), 1)  # a birth date that was missing contradicts nothing
    for what, change in (("ID", {"patient_id": "B2"}), ("name", {"family_name": "Weber"})):
        with pytest.raises(RefusalError, match=f"patient's {what} changed after"):
            signed_report(library, patient := edited(replace(ADA, **change)), 1)
    with pytest.raises(RefusalError, match="just been edited"):
        send_report(library, Settings(), document)
    signed(first, "Her name")
    assert encapsulate(signed_report(library, patient, 1)).PatientName == "Weber^Ada"


def test_a_name_of_many_bytes_is_kept_whole():
    identity = Identity("7", "சுப்பிரமணியன்", "வெங்கடேஸ்வரன்")
    assert identity_of(encapsulate(PdfObject(Patient(1, identity), ODD_PDF, NOON))) == identity


def test_orthanc_keeps_one_copy_of_a_report_sent_twice(archive, library):
    patient = library.patients.add(Identity("S1", "Øster", "Åse"))
    for made_at in (NOON, NOON, NOON + dt.timedelta(days=1)):
        send_report(library, archive, PdfObject(patient, ODD_PDF, made_at))
    found = find_studies(archive, "S1")
    assert [(study.identity, study.modalities) for study in found] == [(patient.identity, ("DOC",))] * 2


def test_the_id_must_be_the_same_person_there(archive):
    assert identity_doubt(archive, ADA) == ""
    assert "is Müller, Ada" in identity_doubt(archive, replace(ADA, family_name="Weber"))
    assert "no name or birth date to compare" in identity_doubt(archive, Identity("A17"))
    assert "would make a new one" in identity_doubt(archive, replace(ADA, patient_id="A1"))


@pytest.mark.parametrize("mark", ["demonstration", "simulated"])
def test_only_real_patients_are_sent(vfdesk, connected, library, mark):
    patient = library.patients.add(Identity("D1"), **{mark: True})
    status, [line] = vfdesk("pacs", "send", "--patient", "D1", "--confirm-identity")
    assert status == 1 and "never sent" in line["error"]
    with pytest.raises(RefusalError, match="never sent"):
        send_report(library, connected, PdfObject(patient, ODD_PDF, NOON))
    assert find_studies(connected, "D1") == exports(library) == []


def test_a_report_that_the_pacs_turns_down_is_audited_as_unconfirmed(library):
    entity = AE("FULL")
    entity.add_supported_context(uid.EncapsulatedPDFStorage)
    server = entity.start_server((peers.HERE, 0), False, evt_handlers=[(evt.EVT_C_STORE, lambda _: 0xA700)])
    document = PdfObject(library.patients.add(ADA), ODD_PDF, NOON)
    try:
        with pytest.raises(RefusalError, match=r"could not store the report: it is out of resources"):
            send_report(library, peers.calling("FULL", server.server_address[1]), document)
    finally:
        server.shutdown()
    [entry] = exports(library)
    assert "sent to the PACS" in entry
