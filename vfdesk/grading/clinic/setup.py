"""Makes a round ready to start. No estimate comes from weights that have seen its patient."""

import secrets
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from vfdesk.clinic.progress import Progress, unwatched
from vfdesk.errors import RefusalError
from vfdesk.exams.grading.design import CaseFields, generator, make_items, shuffled
from vfdesk.exams.grading.keys import Case, Design, ModelUse, Provenance
from vfdesk.exams.grading.masked import CEILINGS_DB, Protocol, masked
from vfdesk.exams.grading.presentation import Presentation
from vfdesk.exams.grading.scales import GradingScale, ScaleKind, check_names
from vfdesk.exams.reading import Rejected
from vfdesk.grading.clinic.candidates import EligibleField, Pool
from vfdesk.grading.clinic.same_look import Lender, feasible, presentation_note, with_same_look
from vfdesk.grading.clinic.stages import StageGrader
from vfdesk.library.grading.rounds import name_taken
from vfdesk.library.library import Library
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.training.cohort import Example, patients_known
from vfdesk.modelling.training.family import family_of
from vfdesk.modelling.training.held_out import Answers, HeldOut
from vfdesk.perimetry.grids import Floats
from vfdesk.phrases import phrase

MAX_CASES, MAX_GRADERS, MAX_SEED = 1000, 20, 2**63 - 1
_TRAINED_ON, _REFUSED, _UNSTAGED = "a model's training patient", "refused by a model", "no normal values"
_OTHERS = "Choose other patients, or allow out-of-fold estimates of the inputs that it was trained on"


@dataclass(frozen=True, slots=True)
class RoundRequest:
    name: str
    scale: GradingScale
    graders: tuple[str, ...] = ()
    senior: str = ""
    majority_decides: bool = True
    repeat_share: float = 0.1
    sample: int | None = None  # at most so many cases, drawn at random
    out_of_fold: bool = True  # else a model's training patients are left out
    shows_values: bool = False
    asks_guess: bool = True
    seed: int | None = None  # None draws one that nobody could guess
    presentation: Presentation = Presentation.NOISE


@dataclass(frozen=True, slots=True)
class PreparedRound:
    design: Design
    rejected: Sequence[Rejected]  # by a model, or for want of normal values

    @property
    def summary(self) -> str:
        design = self.design
        cases = {item.case for item in design.items}
        patients, repeats = {case.patient_id for case in cases}, sum(item.is_repeat for item in design.items)
        work = f"{len(design.items)} items for each grader, {repeats} of them repeats"
        sentences = [
            f"{len(cases)} cases of {len(patients)} patients: {work if design.orders else 'computed'}."
        ]
        sentences += [
            f"{model.name}: {model.out_of_fold_cases} estimates are out of fold."
            for model in design.provenance.models
            if model.out_of_fold_cases
        ]
        sentences += [f"Left out, {why}: {count}." for why, count in design.provenance.left_out.items()]
        sentences += [presentation_note(design.provenance.presentation)] * bool(design.orders)
        visits = Counter((case.patient_id, case.eye) for case in cases)
        if design.orders and (recurring := sum(count > 1 for count in visits.values())):
            sentences.append(
                f"Eyes with several cases: {recurring}. Graders may notice a field that recurs: "
                "one visit of each eye is masked better."
            )
        return " ".join(sentences)


class _HeldOutModel:
    """Runs a model on new patients, and gives its out-of-fold estimates for its training patients."""

    def __init__(self, bundle: Bundle, traces: Sequence[Example], device: str) -> None:
        self._bundle, self._device = bundle, device
        self.seen = patients_known(traces, bundle.card.training_patients)
        self.held_out = HeldOut(bundle)

    @cached_property
    def _live(self) -> Callable[[Example], Answers]:
        return family_of(self._bundle.card.architecture.kind).live_answers(self._bundle, self._device)

    def is_barred(self, example: Example, out_of_fold: bool) -> bool:
        return example.patient in self.seen and not (out_of_fold and self.held_out.answer(example))

    def estimate_db(self, example: Example) -> Floats:
        answer = self.held_out.answer(example) if example.patient in self.seen else self._live(example)
        assert answer is not None
        return answer["db"]

    def use(self, examples: Sequence[Example]) -> ModelUse:
        stamp, out_of_fold = self._bundle.stamp, sum(example.patient in self.seen for example in examples)
        return ModelUse(stamp.name, stamp.version, stamp.evidence.value, stamp.checksum, out_of_fold)


def prepare(
    library: Library,
    request: RoundRequest,
    pool: Pool,
    chosen: Sequence[EligibleField],
    device: str = "auto",
    progress: Progress = unwatched,
) -> PreparedRound:
    """Estimates the fields and designs the round. Nothing is stored until `library.rounds.start`."""
    computed = request.scale.kind is ScaleKind.HPA
    _check(library, request, chosen, computed)
    seed = secrets.randbelow(MAX_SEED) if request.seed is None else request.seed
    traces = _traces(pool)
    models = [_HeldOutModel(bundle, traces, device) for bundle in pool.bundles]
    stager, wanted = (
        StageGrader(library, pool) if computed else None,
        min(request.sample or MAX_CASES, len(chosen)),
    )
    kept: dict[EligibleField, CaseFields] = {}
    rejected, left_out = [], Counter[str]()
    if unreliable := max(cohort.unreliable_tests for cohort in pool.cohorts):
        left_out["false positives over 15%"] = unreliable
    for candidate in (chosen[i] for i in generator(seed, "sample").permutation(len(chosen))):
        if len(kept) == wanted:
            break
        progress(len(kept), wanted)
        pairs, why = list(zip(models, candidate.examples, strict=True)), _UNSTAGED
        if any(model.is_barred(example, request.out_of_fold) for model, example in pairs):
            left_out[_TRAINED_ON] += 1
            continue
        try:
            if stager:
                stager.grades(candidate)  # before the models run, which is slow
            why = _REFUSED
            estimates_db = [model.estimate_db(example) for model, example in pairs]
            kept[candidate] = _case(len(kept) + 1, candidate, estimates_db, stager)
        except RefusalError as refusal:
            left_out[why] += 1
            rejected.append(candidate.examples[0].rejected(refusal))
    if not kept:
        cause = rejected[0].message.rstrip(".") if rejected else "A model has learned from every patient"
        raise RefusalError(
            phrase("No case is left. {}", cause), "Then set the round up again" if rejected else _OTHERS
        )
    uses = tuple(model.use([c.examples[i] for c in kept]) for i, model in enumerate(models))
    origin = "a cohort table" if pool.table else "the library"
    if any(gaps_years := [max(example.years_ahead for example in c.examples) for c in kept]):
        origin += f", tested {min(gaps_years):.1f} to {max(gaps_years):.1f} years after the photograph"
    simulated = any(candidate.examples[0].simulated for candidate in kept)
    field = chosen[0].field
    protocol = Protocol(request.scale, field.grid.name, field.scale, request.shows_values, request.asks_guess)
    tested = (c for c in pool.candidates if simulated or not c.examples[0].simulated)
    lenders = [Lender(c.patient_id, c.field.counted_db) for c in tested]
    look = Presentation.PLAIN if computed else feasible(request.presentation, lenders)
    cases = with_same_look(list(kept.values()), range(1, len(models) + 1), look, protocol, lenders, seed)
    items = make_items(cases, protocol.is_paired, 0 if computed else request.repeat_share, seed)
    orders = {name.strip(): shuffled(items, seed, name.strip()) for name in request.graders}
    rules = (request.senior.strip(), request.majority_decides)
    provenance = Provenance(seed, origin, uses, dict(left_out), simulated, look)
    return PreparedRound(Design(request.name.strip(), protocol, provenance, items, orders, *rules), rejected)


def _traces(pool: Pool) -> list[Example]:
    """Every image and field of the pool's patients, since any of them can show that a model knows one."""
    examples = [example for cohort in pool.cohorts for example in cohort.examples]
    by_patient = {example.patient: example for example in examples}
    return examples + [
        replace(example, field=test.content.field, file_checksums=())
        for cohort in pool.cohorts
        for test in cohort.other_tests
        if (example := by_patient.get(test.identity.patient_id.casefold()))
    ]


def _case(
    number: int, candidate: EligibleField, estimates_db: list[Floats], stager: StageGrader | None
) -> CaseFields:
    case = Case(number, candidate.patient_id, candidate.patient_key, candidate.eye, candidate.when)
    measured_db = candidate.field.db[~candidate.field.grid.blind_spot]
    grades = stager.grades(candidate, estimates_db) if stager else ()
    ceiling_db = CEILINGS_DB[candidate.field.scale]
    return CaseFields(case, tuple(masked(db, ceiling_db) for db in (measured_db, *estimates_db)), grades)


def _check(library: Library, request: RoundRequest, chosen: Sequence[EligibleField], computed: bool) -> None:
    check_names("round", [request.name])
    check_names("grader", list(request.graders))
    check_names("senior grader", [request.senior] if request.senior else [])
    if any(held.name == request.name.strip() for held in library.grading.rounds()):
        raise name_taken(request.name)
    if computed and (request.graders or request.senior):
        raise RefusalError(
            "This scale is computed, and takes no graders", "Name none, or choose another scale"
        )
    if not computed and not 1 <= len(request.graders) <= MAX_GRADERS:
        raise RefusalError(phrase("A round has 1 to {} graders", MAX_GRADERS), "Name them")
    if not request.majority_decides and not request.senior:
        raise RefusalError("Disagreements are to go to a senior grader, and none is named", "Name one")
    if not 1 <= min(len(chosen), request.sample or len(chosen)) <= MAX_CASES:
        raise RefusalError(
            phrase("A round holds 1 to {} cases, not {}", MAX_CASES, len(chosen)), "Choose eyes, or a sample"
        )
    points = int((~chosen[0].field.grid.blind_spot).sum())
    if any(len(grade.example_db) not in (0, points) for grade in request.scale.grades):
        raise RefusalError(
            "The scale's example fields are on another grid", "Give examples on the round's own"
        )
