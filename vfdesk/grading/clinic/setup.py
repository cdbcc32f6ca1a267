"""Makes a round ready to start. No estimate comes from weights that have seen its patient."""

import dataclasses
import secrets
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from vfdesk.errors import RefusalError
from vfdesk.exams.grading.design import CaseFields, make_items, shuffled
from vfdesk.exams.grading.keys import PASS_PERCENT, Case, Design, ModelUse, Provenance
from vfdesk.exams.grading.masked import CEILINGS_DB, MaskedField, Protocol, masked
from vfdesk.exams.grading.presentation import Presentation
from vfdesk.exams.grading.scales import MAX_GRADERS, GradingScale, ScaleKind, check_names
from vfdesk.exams.reading import Rejected
from vfdesk.grading.clinic.candidates import EligibleField, Pool
from vfdesk.grading.clinic.certification import ReferenceField, read_certification
from vfdesk.grading.clinic.retests import Retests
from vfdesk.grading.clinic.same_look import Lender, feasible, presentation_note, with_same_look
from vfdesk.grading.clinic.sampling import Sampling, drawn, sampling_facts
from vfdesk.grading.clinic.stages import StageGrader
from vfdesk.library.grading.rounds import name_taken
from vfdesk.library.library import Library
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.training.cohort import Example, patients_known
from vfdesk.modelling.training.family import family_of
from vfdesk.modelling.training.held_out import Answers, HeldOut
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import Floats
from vfdesk.phrases import phrase
from vfdesk.progress import Progress, unwatched

MAX_CASES, MAX_SEED = 1000, 2**63 - 1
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
    sampling: Sampling = dataclasses.field(default_factory=Sampling)
    retest_months: int = 0  # how far from its case a control arm's retest may be; 0 for no such arm
    certification: Path | None = None
    pass_percent: int = PASS_PERCENT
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
        cases = design.cases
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
        told = ("Control arm", "Certification")
        sentences += [text for heading, text in design.provenance.facts.items() if heading in told]
        if len(design.orders) == 1:
            sentences.append(
                "A lone grade is final only if a senior checks it, or you accept it on unmasking."
            )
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
    sampling, field = request.sampling, chosen[0].field
    stager, retests = StageGrader(library, pool), Retests(pool, chosen, request.retest_months)
    references = (
        read_certification(request.certification, request.scale, field) if request.certification else []
    )
    reference_pictures = {_picture(each.field) for each in references}
    wanted = min(sampling.size or MAX_CASES, len(chosen))
    kept: dict[EligibleField, CaseFields] = {}
    rejected, left_out = [], Counter(pool.unreliable)
    for candidate in drawn(chosen, kept, stager if sampling.by_stage else None, seed):
        if len(kept) == wanted:
            break
        progress(len(kept), wanted)
        pairs, why = list(zip(models, candidate.examples, strict=True)), _UNSTAGED
        if any(model.is_barred(example, request.out_of_fold) for model, example in pairs):
            left_out[_TRAINED_ON] += 1
            continue
        if _picture(candidate.field) in reference_pictures:
            left_out["also in the certification set"] += 1
            continue
        try:
            if computed:
                stager.grades(candidate)  # before the models run, which is slow
            why = _REFUSED
            estimates_db = [model.estimate_db(example) for model, example in pairs]
            retest = retests.take(candidate)
            grades = stager.grades(candidate, estimates_db, retest) if computed else ()
            kept[candidate] = _case(len(kept) + 1, candidate, estimates_db, retest, grades)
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
    protocol = Protocol(request.scale, field.grid.name, field.scale, request.shows_values, request.asks_guess)
    # A lender's test can be recognised in the picture, so nobody outside the round lends.
    members = {each.case.patient_id: each.case for each in kept.values()}
    lenders = [Lender(c.patient_id, c.field.counted_db) for c in pool.candidates if c.patient_id in members]
    look = Presentation.PLAIN if computed else feasible(request.presentation, lenders)
    cases = [*kept.values(), *(_reference(n, each) for n, each in enumerate(references, len(kept) + 1))]
    cases = with_same_look(cases, range(1, len(models) + 1), look, protocol, lenders, seed)
    repeat_share = 0 if computed else request.repeat_share
    items = make_items(cases[: len(kept)], protocol.is_paired, repeat_share, seed, cases[len(kept) :])
    orders = {name.strip(): shuffled(items, seed, name.strip()) for name in request.graders}
    rules = (request.senior.strip(), request.majority_decides)
    facts = sampling_facts(sampling, pool, chosen, kept, stager) | retests.facts(kept)
    if references:
        facts["Certification"] = (
            f"{len(references)} fields with reference grades are among the items. "
            f"A grader counts only with {request.pass_percent}% of them right."
        )
    provenance = Provenance(
        seed, origin, uses, dict(left_out), simulated, look, facts, request.pass_percent, sampling.by_stage
    )
    whose = {each.case: each.lenders for each in cases}
    lent = [
        (i.number, members[p]) for i in items for source, p in whose[i.case].items() if source in i.sources
    ]
    design = Design(request.name.strip(), protocol, provenance, items, orders, *rules, lent)
    return PreparedRound(design, rejected)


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
    number: int,
    candidate: EligibleField,
    estimates_db: list[Floats],
    retest: Field | None,
    grades: tuple[int, ...],
) -> CaseFields:
    case = Case(number, candidate.patient_id, candidate.patient_key, candidate.eye, candidate.when)
    estimates = (masked(db, CEILINGS_DB[candidate.field.scale]) for db in estimates_db)
    fields = (_picture(candidate.field), *estimates, *([_picture(retest)] if retest else []))
    return CaseFields(case, fields, grades, has_retest=retest is not None)


def _reference(number: int, reference: ReferenceField) -> CaseFields:
    case = Case(number, reference.patient_id, None, reference.eye, None)
    return CaseFields(case, (_picture(reference.field),), (reference.grade,))


def _picture(test: Field) -> MaskedField:
    return masked(test.db[~test.grid.blind_spot], CEILINGS_DB[test.scale])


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
    if request.certification and request.scale.kind in (ScaleKind.HPA, ScaleKind.PAIRED):
        raise RefusalError(
            "A certification set needs a scale on which graders grade single fields",
            "Leave it out, or choose another scale",
        )
    if request.sampling.by_stage and not request.sampling.size:
        raise RefusalError("Sampling by stage needs the size of the sample", "Give it")
    if not 1 <= min(len(chosen), request.sampling.size or len(chosen)) <= MAX_CASES:
        raise RefusalError(
            phrase("A round holds 1 to {} cases, not {}", MAX_CASES, len(chosen)), "Choose eyes, or a sample"
        )
    points = int((~chosen[0].field.grid.blind_spot).sum())
    if any(len(grade.example_db) not in (0, points) for grade in request.scale.grades):
        raise RefusalError(
            "The scale's example fields are on another grid", "Give examples on the round's own"
        )
