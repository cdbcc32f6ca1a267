import json
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.charts import file_exam, flat_test, import_files, on
from tests.models import trained_here
from tests.photographs import as_photograph, left_fundus
from tests.servers import add_user, on_both, opened_as
from vfdesk.clinic.adopting import adopt, unadopt
from vfdesk.clinic.installed_models import installed_models
from vfdesk.clinic.loaded_models import LoadedModels
from vfdesk.clinic.serving import serving_at, serving_in
from vfdesk.errors import RefusalError
from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.exams.identity import Eye, Identity
from vfdesk.follow_up.clinic.worklist.standings import Order, all_standings
from vfdesk.library.copying import copy_library
from vfdesk.library.library import Library
from vfdesk.library.location import locate
from vfdesk.library.quick_look import holds_library
from vfdesk.library.roles import Role
from vfdesk.modelling.bundle import clinic_models_folder, find_bundle, released_bundles
from vfdesk.modelling.serving import RELEASED
from vfdesk.safekeeping.clinic.backups import back_up
from vfdesk.safekeeping.clinic.checking import check_library
from vfdesk.safekeeping.clinic.erasing import erase
from vfdesk.safekeeping.clinic.restoring import repair, restore
from vfdesk.subjects.oct.inference.estimator import Estimator

ONE_OF_EACH_DUTY = {bundle.card.duty: bundle.folder.name for bundle in released_bundles()}


def names(serving, kind, simulated=False):
    return [bundle.card.name for bundle in serving.models(kind, simulated=simulated)]


@pytest.fixture
def rnfl_cases(tmp_path):
    header = "id,eye,rnfl_mean,rnfl_superior,rnfl_nasal,rnfl_inferior,rnfl_temporal"
    (table := tmp_path / "cases.csv").write_text(f"{header}\na,OD,80,95,65,95,65\n")
    return table


@pytest.mark.parametrize("released", ONE_OF_EACH_DUTY.values())
def test_a_model_serves_only_between_its_adoption_and_the_undoing(library, released):
    own = trained_here(released)
    kind, before = own.card.architecture.kind, names(RELEASED, own.card.architecture.kind)
    assert names(serving_in(library), kind) == before

    adopt(library, own)
    shutil.rmtree(own.folder)
    serving = serving_in(library)
    [served] = [bundle for bundle in serving.models(kind) if bundle.card.duty == own.card.duty]
    assert served.card == own.card and all(map(served.verified, served.card.checksums))
    assert names(serving, kind, simulated=True) == names(RELEASED, kind, simulated=True)

    unadopt(library, own.card.duty)
    assert names(serving_in(library), kind) == before
    trail = [(e.action, e.user_name) for e in library.audit.entries() if e.detail.startswith("ours")]
    assert trail == [("undid adoption", library.user.name), ("adopted model", library.user.name)]


def test_an_adoption_leaves_other_duties_alone_but_not_what_is_built_on_the_replaced_model(library):
    adopt(library, trained_here("forecast-g", "g"))
    assert names(serving_in(library), "forecast") == ["g", "forecast-24-2"]
    replaced = {bundle.card.name for bundle in adopt(library, trained_here("disc"))}
    assert {"ensemble", "history", "future", "future-disc", "policy"} <= replaced and "rnfl" not in replaced
    assert [model.card.name for model in LibraryEstimator(library).loaded().models] == ["ours"]
    assert [each.name for each in unadopt(library, "photograph")] == ["ours"]
    assert names(serving_in(library), "forecast")[0] == "g"


@pytest.mark.parametrize("name", ["ring-policy", "gcipl", "acuity-simulated"])
def test_a_simulated_model_cannot_be_adopted(library, vfdesk, name):
    status, [record] = vfdesk("adopt", name)
    assert status == 1 and "simulated" in record["error"] and not library.originals.names()


@on_both
def test_commands_given_files_follow_the_library(library, vfdesk, rnfl_cases):
    def model(*options):
        return vfdesk("predict", "--cases", rnfl_cases, *options)[1][0]["model"]

    own = trained_here("rnfl")
    assert model() == "rnfl"
    assert vfdesk("adopt", "ours")[1][0]["replaces"] == ["rnfl"]
    shutil.rmtree(own.folder)
    assert (model(), model("--model", "rnfl")) == ("ours", "rnfl")
    listed = [(each["name"], each["adopted"]) for each in vfdesk("serving")[1] if each["duty"] == "rnfl"]
    assert listed == [("ours", True)]
    assert vfdesk("unadopt", "acuity")[0] == 1 and vfdesk("unadopt")[0] == 2
    assert vfdesk("unadopt", "--all") == (0, [{"name": "ours", "duty": "rnfl"}])
    assert (model(), model("--model", "ours")) == ("rnfl", "ours")
    assert vfdesk("adopt", "ours")[0] == 0 and model() == "ours"


def test_a_batch_is_not_resumed_across_an_adoption(library, vfdesk, rnfl_cases, tmp_path):
    command = ("predict", "--cases", rnfl_cases, "--out", tmp_path / "out.jsonl")
    assert vfdesk(*command)[0] == 0
    adopt(library, trained_here("rnfl"))
    assert "the models differ" in vfdesk(*command)[1][0]["error"]


def test_a_command_given_files_makes_no_library(vfdesk, rnfl_cases, tmp_path):
    assert vfdesk("predict", "--cases", rnfl_cases)[0] == 0 and not (tmp_path / "library").exists()


def test_a_command_given_files_makes_no_library_on_a_server(on_server):
    assert serving_at(None) == RELEASED and not holds_library(locate(on_server))


@pytest.mark.parametrize("library", ["sqlite"], indirect=True)
def test_following_a_library_loads_no_database_library(library):
    adopt(library, trained_here("rnfl"))
    script = (
        "import sys; from vfdesk.clinic.serving import serving_at;"
        "print(serving_at(None).model('rnfl').card.name, 'sqlalchemy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["ours", "False"]


def test_a_library_that_cannot_be_read_stops_a_command_unless_it_names_a_model(vfdesk, rnfl_cases, tmp_path):
    (tmp_path / "library").mkdir()
    (tmp_path / "library" / "library.sqlite").touch()
    assert "which models" in vfdesk("predict", "--cases", rnfl_cases)[1][0]["error"]
    assert vfdesk("predict", "--cases", rnfl_cases, "--model", "rnfl")[0] == 0


def test_a_lost_library_is_not_taken_for_one_that_adopted_nothing(tmp_path):
    Library(tmp_path / "disk").close()
    shutil.rmtree(tmp_path / "disk")
    with pytest.raises(RefusalError, match="not there any more"):
        serving_at(str(tmp_path / "disk"))


@on_both
def test_another_workstation_follows_at_once_and_a_grader_cannot_adopt(library):
    own, estimator = trained_here("rnfl"), LibraryEstimator(library)
    cleo, gus = add_user(library, "cleo", Role.CLINICIAN), add_user(library, "gus", Role.GRADER)
    mark, first = library.audit.news(None)[0], estimator.loaded()
    with opened_as(library, gus) as grader:
        for change in (lambda: adopt(grader, own), lambda: unadopt(grader)):
            with pytest.raises(RefusalError, match="is a grader"):
                change()
    assert estimator.loaded() is first
    with opened_as(library, cleo) as clinician:
        adopt(clinician, own)
    assert None in library.audit.news(mark)[1]
    assert estimator.loaded().oct.rnfl.card.name == "ours"


def test_two_first_calls_load_a_model_once(library):
    def load(**_):
        time.sleep(0.05)
        return object()

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(LoadedModels(library).serving, [load, load])
    assert first is second


@pytest.mark.parametrize("kind", ["finder", "outlines"])
def test_a_photograph_goes_through_the_adopted_finder_and_outlines(library, kind):
    adopt(library, trained_here(kind))
    for name in library.originals.names():
        library.originals.delete(name)
    with pytest.raises(RefusalError, match="ours cannot be read"):
        assert LibraryEstimator(library).loaded().examine(as_photograph(left_fundus()), Eye.LEFT).outlines


def test_the_worklist_does_not_outlive_an_adoption(library, tmp_path):
    def standings():
        return all_standings(library, LibraryEstimator(library), Order.DISAGREEMENT)

    left_fundus().save(tmp_path / "left.jpg")
    import_files(library, tmp_path / "left.jpg", patient_id="A", eye=Eye.LEFT, when=on("2024-01-15"))
    file_exam(library, library.patients.with_id("A"), flat_test(age_years=60), eye=Eye.LEFT)
    before = standings()
    adopt(library, find_bundle("disc"))
    assert standings() != before
    unadopt(library)
    assert standings() == before


@on_both
def test_an_adopted_model_survives_erasure_backup_copying_and_damage(library, tmp_path):
    own = trained_here("rnfl")
    adopt(library, own)
    shutil.rmtree(own.folder)
    files = library.originals.names()
    erase(library, library.patients.add(Identity("ours")))  # the card holds that word too
    checked = check_library(library)
    assert (library.originals.names(), checked.problems, checked.notes) == (files, [], [])

    back_up(library, backup := tmp_path / "backup.zip")
    assert restore(backup, locate(tmp_path / "restored")).problems == []
    with Library(tmp_path / "copy") as copy:
        copy_library(library, copy, lambda *_: None)
    for place in ("restored", "copy"):
        assert Estimator(serving=serving_at(str(tmp_path / place))).oct.rnfl.bundle.stamp == own.stamp

    library.originals.delete(files[0])
    assert "adopted model" in check_library(library).problems[0]
    with pytest.raises(RefusalError, match="ours cannot be read"):
        serving_in(library).model("rnfl")
    assert repair(backup, library).problems == []
    (serving_in(library).model("rnfl").folder / "rnfl.onnx").write_bytes(b"spoilt")
    assert serving_in(library).model("rnfl").verified("rnfl.onnx")


def test_what_was_chosen_in_the_first_version_is_carried_over(library):
    chosen = {
        "default model": {"model": "disc"},
        "forecast models": {"Octopus G": trained_here("forecast-g", "g").card.name},
        "screening-models": {"screening": trained_here("screening", "screen").card.name},
        "acuity-model": {"name": trained_here("acuity-simulated", "sight").card.name},
        "gcipl model": {"name": trained_here("gcipl", "norms").card.name},
    }
    for name, content in chosen.items():
        library.documents.put(name, content)
    assert {each.name for each in serving_at(None).adopted} == {"disc", "g", "screen", "sight", "norms"}
    shutil.rmtree(clinic_models_folder())
    assert not installed_models(library).damaged and not library.documents.get_many(chosen)


def test_an_earlier_choice_that_this_computer_lacks_is_refused_until_it_is_given_up(library, vfdesk):
    library.documents.put("default model", {"model": "elsewhere"})
    with pytest.raises(RefusalError, match="elsewhere was chosen"):
        LibraryEstimator(library).loaded()
    assert "elsewhere" in check_library(library).problems[0]
    assert names(serving_in(library), "screening") == ["screening"] and vfdesk("serving")[0] == 1
    assert vfdesk("unadopt", "elsewhere")[0] == 0 and serving_in(library) == RELEASED


def test_a_list_that_names_a_file_outside_the_models_folder_is_refused(library):
    adopt(library, trained_here("rnfl"))
    text = json.dumps(library.documents.get("adopted models")).replace('"rnfl.onnx"', '"../rnfl.onnx"')
    library.documents.put("adopted models", json.loads(text))
    with pytest.raises(RefusalError, match="damaged"):
        serving_in(library)


def test_a_damaged_library_does_not_pass_for_one_without_adoptions(library, tmp_path):
    (folder := tmp_path / "damaged").mkdir()
    (folder / "library.sqlite").write_bytes(library.file.read_bytes()[:200] + bytes(range(256)) * 40)
    with pytest.raises(RefusalError):
        serving_at(str(folder))
