"""`train gcipl`: a bundle of norms from a cohort's healthy eyes, scored on eyes that they never saw."""

from collections.abc import Callable, Sequence
from typing import Any, cast

from vfdesk.atomic_files import write_whole
from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import Evidence
from vfdesk.exams.reading import Rejected
from vfdesk.formats.checksums import file_checksum
from vfdesk.modelling.architecture import Architecture
from vfdesk.modelling.bundle import HELD_OUT_FILE, Bundle
from vfdesk.modelling.card import OCT_DEVICE
from vfdesk.modelling.training.card_text import describe_data
from vfdesk.modelling.training.cohort import Cohort, fingerprints_of, with_folds
from vfdesk.modelling.training.held_out import Answers, save_held_out, stacked
from vfdesk.modelling.training.new_card import unscored_card, write_card
from vfdesk.modelling.training.progress import Progress, Report, silently
from vfdesk.modelling.training.request import TrainingRequest
from vfdesk.modelling.training.run_folder import RunFolder
from vfdesk.phrases import phrase
from vfdesk.subjects.macula.card import FEWEST_HEALTHY, GCIPL
from vfdesk.subjects.macula.inference.model import NORMS_FILE
from vfdesk.subjects.macula.results.norms import SEPARATIONS, TILTS_DEG, MacularNorms
from vfdesk.subjects.macula.training.cohort import MacularExample
from vfdesk.subjects.macula.training.family import answer_of, check_known_outcome
from vfdesk.subjects.macula.training.norms_fit import fit_norms

_ENOUGH_FOR_1_PERCENT = 100
_NO_DEVICE = "Its maps did not state their device, so nothing keeps it from flagging another device's scans."
_LIMITS = (
    "Thin layers are not a field defect. In the paper's early glaucoma, cluster limits found about half of "
    "the defective points, and fewer towards the macula's edge (Tong et al. 2022).",
    "Degrees become millimetres as in an eye 24 mm long. It does not suit refractive errors beyond "
    "6 dioptres, or any other disease of the macula.",
)


def build(
    request: TrainingRequest, cohort: Cohort, refuse: Callable[[Rejected], None], report: Report = silently
) -> Bundle:
    """Other eyes of the cohort shape nothing: with repeated fields, they are scored for the card."""
    for rejected in cohort.rejected:
        refuse(rejected)
    examples = cast(Sequence[MacularExample], cohort.examples)
    healthy = _one_eye_each([example for example in examples if example.healthy])
    norms, out = fit_norms(healthy), request.out
    answers = _held_out_answers(healthy, norms, report)
    own = fingerprints_of(healthy)
    for example in (e for e in examples if not e.healthy and not own.knows(e.marks())):
        try:
            check_known_outcome(example)
            answers[example] = answer_of(norms, example)
        except RefusalError as refusal:
            refuse(example.rejected(refusal))
    RunFolder(out).claim({"norms": norms.pooled_um})
    write_whole(out / NORMS_FILE, [norms.model_dump_json().encode()], owner_only=False)
    save_held_out(out, list(answers), stacked(list(answers.values())), own.salt, GCIPL)
    data = describe_data(healthy, request.credit).model_copy(update={"cameras": {}})
    ages_years = [example.age_years for example in healthy]
    few = f"With {len(healthy)} people, its 1st percentiles rest on the one or two thinnest of them."
    devices = sorted({example.device for example in healthy} - {""})
    cautions = {few: len(healthy) < _ENOUGH_FOR_1_PERCENT, _NO_DEVICE: not devices}
    card = unscored_card(
        request,
        evidence=Evidence.SIMULATED if any(example.simulated for example in examples) else request.evidence,
        inputs=["gcipl", "age"],
        input_ranges={"age": (min(ages_years), max(ages_years))},
        input_categories={OCT_DEVICE: devices},
        data=data,
        limits=[*_LIMITS, *(text for text, applies in cautions.items() if applies), *request.limits],
        recipe={"linkage": "ward", "separations": SEPARATIONS, "tilts_deg": TILTS_DEG},
        architecture=Architecture(GCIPL),
        training_patients=[own],
        checksums={name: file_checksum(out / name) for name in (HELD_OUT_FILE, NORMS_FILE)},
    )
    return write_card(out, card, list(answers), cluster_limits=_limits(norms))


def _one_eye_each(healthy: list[MacularExample]) -> list[MacularExample]:
    """Picks one scan a person, as theirs are too alike. Picking by checksum is as good as at random."""
    chosen = {e.patient: e for e in sorted(healthy, key=lambda example: example.file_checksums)}
    if len(chosen) < FEWEST_HEALTHY:
        raise RefusalError(
            phrase(
                "The cohort has {} people with a usable scan and the diagnosis normal in both eyes",
                len(chosen),
            ),
            phrase(
                "Norms take at least {}. In a table with fields or diagnoses, write normal under diagnosis "
                "for each healthy eye",
                FEWEST_HEALTHY,
            ),
        )
    if len(devices := {example.device.casefold() for example in chosen.values()}) > 1:
        names = ", ".join(device or "one that is not stated" for device in sorted(devices))
        raise RefusalError(
            phrase("The healthy scans are of {} devices, which measure differently: {}", len(devices), names),
            "Build norms for each device by itself, and state it in every thickness map",
        )
    return cast(list[MacularExample], with_folds(list(chosen.values())))


def _held_out_answers(
    healthy: list[MacularExample], final: MacularNorms, report: Report
) -> dict[MacularExample, Answers]:
    """Each fold has clusters of its own, so the final ones name the groups that figures are given for."""
    folds, answers = sorted({example.fold or "" for example in healthy}), {}
    for done, fold in enumerate(folds, start=1):
        norms = fit_norms([example for example in healthy if example.fold != fold])
        for example in (example for example in healthy if example.fold == fold):
            answers[example] = answer_of(norms, example) | {"cluster": answer_of(final, example)["cluster"]}
        report(Progress("Building norms", done, len(folds)))
    return answers


def _limits(norms: MacularNorms) -> list[dict[str, Any]]:
    return [
        {
            "separation": pattern.separation,
            "cluster": number,
            "mean_um": round(cluster.ageing_um[-1], 1),
            "um_per_decade": round(10 * cluster.ageing_um[-2], 2),
            "ageing": "quadratic" if len(cluster.ageing_um) == 3 else "linear",
            "limit_5_um": cluster.limit_um(5),
            "limit_1_um": cluster.limit_um(1),
        }
        for pattern in norms.patterns
        for number, cluster in enumerate(pattern.clusters, start=1)
    ]
