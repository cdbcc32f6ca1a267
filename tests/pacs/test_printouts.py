from tests import dicom_peers as peers
from tests.printouts import PRIVATE_BLOCK, field_page, wrapped, write_pdf
from vfdesk.pacs.clinic.settings import store_settings


def test_printouts_are_retrieved_and_filed(vfdesk, tmp_path):
    field = wrapped(
        write_pdf(tmp_path / "field.pdf", field_page()), PRIVATE_BLOCK, Modality="OPV", Laterality="R"
    )
    letter = wrapped(write_pdf(tmp_path / "letter.pdf", [("Dear colleague", 40, 40)]))
    (tmp_path / "orthanc").mkdir()
    with peers.orthanc(tmp_path / "orthanc") as settings:
        peers.stock(settings, [field, letter])
        for way, status in (
            (settings, "added"),
            (peers.moving(settings), "duplicate"),
        ):  # C-MOVE uses the receiver
            store_settings(way)
            lines = vfdesk("pacs", "retrieve", "--patient", "A17")[1]
            found = {(line["kind"], line["eye"], line["status"]) for line in lines}
            assert found == {("printout", "OD", status), ("field", "OD", status), ("printout", None, status)}
