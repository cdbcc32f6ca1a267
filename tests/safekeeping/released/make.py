"""Made the files beside it, from made-up patients. Run it with a checkout of version 0.1.0 on the path."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from vfdesk.clinic.grading.packages import open_package, results_path
from vfdesk.clinic.safekeeping.backups import back_up
from vfdesk.exams.acuity.measured import Acuity
from vfdesk.formats.macula.thickness_map import write_thickness_map
from vfdesk.imaging.macula.thickness_map import ThicknessMap
from vfdesk.reports.grading.package_file import write_package
from vfdesk.reports.whole_patient import export_patient

from tests import full_library, scans
from tests.charts import file_exam, import_files
from tests.rounds import case_fields, design
from vfdesk import __version__
from vfdesk.exams.scan import Rnfl, RnflOrigin
from vfdesk.exams.screening import ScreeningTest
from vfdesk.library.library import Library

HERE = Path(__file__).parent


def add_other_kinds(library, patient, folder):
    file_exam(library, patient, Rnfl(100, 60, 120, 80, 140, RnflOrigin.TABLE))
    file_exam(library, patient, Acuity(0.3, "6/12"))
    file_exam(library, patient, ScreeningTest(np.arange(28) >= 3))
    visit = {"id": patient.identity.patient_id, "eye": "OD", "date": "2024-01-15"}
    gcipl = ThicknessMap(np.full((60, 60), 80.0), 0.05 + 0.05j, (0.1, 0.1))
    write_thickness_map(folder / "map.csv", gcipl, 1, visit)
    import_files(library, folder / "map.csv")


if __name__ == "__main__":
    assert __version__ == "0.1.0"
    # Flat pictures keep the files small.
    full_library.noise = lambda *size, seed=0: scans.noise(*size) * 0 + 40 + seed
    with tempfile.TemporaryDirectory() as folder, Library(Path(folder, "library")) as library:
        marked, ada = full_library.fill(library, Path(folder))
        add_other_kinds(library, ada, Path(folder))
        seat = library.rounds.start(
            design(case_fields(2, [marked.key, ada.key]), "Away", graders=("G2",))
        ).seats[0]
        write_package(library, seat, package := Path(folder, "round.vfround"))
        open_package(package).grade(3)
        for file in (package, results_path(package)):
            shutil.copy(file, HERE)
        shutil.make_archive(str(HERE / "library"), "zip", library.folder)
        back_up(library, HERE / "backup.zip", overwrite=True)
        export_patient(library, marked.key, HERE / "patient.zip", overwrite=True)
