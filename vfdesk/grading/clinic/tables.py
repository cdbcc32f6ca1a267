"""A round's results, method and remarks as tables, for the window, the PDF, the workbook and the terminal."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from vfdesk import SIMULATED_NOTICE
from vfdesk.clinic.patient_grades import grade_in_words, subject_of
from vfdesk.exams.grading.adjudication import Basis, certification_scores, counted_seats, judged_items
from vfdesk.exams.grading.keys import Item, Record
from vfdesk.exams.grading.masked import CEILINGS_DB, UNGRADABLE, Answer, Phase, Seat
from vfdesk.grading.clinic.masking_check import MASKED_UNDER_AUC, MIN_PATIENTS, TOO_FEW
from vfdesk.grading.clinic.results import (
    PAIRED_OUTCOMES,
    Cases,
    GraderAgreement,
    ModelResult,
    Results,
    model_names,
)
from vfdesk.grading.clinic.statistics import UNDEFINED_KAPPA, Statistic


@dataclass(frozen=True, slots=True)
class Cell:
    value: str | int | Statistic
    cases: Cases = ()  # the cases that a click opens
    shade: float = 0.0  # from 0 to 1
    strong: bool = False


@dataclass(frozen=True, slots=True)
class ResultTable:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""


def model_tables(results: Results, grader: str = "") -> list[ResultTable]:
    """Scores the models by the final grades, or by one grader's own."""
    models, protocol = results.models[grader], results.record.round.protocol
    masking = [_masking(results)] if results.masking else []
    side_by_side = _side_by_side(results, models, grader)
    control = [_control_arm(results, grader)] if results.control[grader] else []
    if protocol.is_paired:
        return [side_by_side, *masking, *control, _decisions(models)]
    names = protocol.scale.names
    confusions = (_confusion(model, names) for model in models)
    return [_by_grade(models, names), *masking, side_by_side, *control, *confusions]


def _masking(results: Results) -> ResultTable:
    record, rows = results.record, []
    for name, check in zip(model_names(record), results.masking, strict=True):
        cells = (f"A classifier, on {name}", check.pictures, check.auc or "", check.verdict)
        rows.append([Cell(value, strong=value == check.verdict) for value in cells])
    note = (
        "Chance is 0.50. A classifier's figure is its AUC on patients that it did not learn from, and needs "
        f"{MIN_PATIENTS} patients. Masked means that its whole interval lies between "
        f"{1 - MASKED_UNDER_AUC:.2f} and {MASKED_UNDER_AUC}."
    )
    if record.round.protocol.asks_guess:
        rows += [
            [
                Cell(f"The guesses of {name}"),
                Cell(each.count),
                Cell("" if each.right.value is None else each.right, each.right_cases),
                Cell(TOO_FEW * (each.right.value is None)),
            ]
            for name, each in results.guessing.items()
        ]
        note += " A grader's is the share of right guesses, averaged over the two kinds."
    if any(item.true_picture for item in record.items):
        note += " The accuracy is that of the pictures as shown, whose defects can differ from the true ones."
    title = f"Masking: {record.provenance.presentation.in_words.lower()}"
    return ResultTable(title, ["Kinds told apart by", "Pictures", "How well", "Verdict"], rows, note)


def _where(model: ModelResult, wanted: Callable[[int, int], bool]) -> Cases:
    rows = enumerate(model.matrix)
    return tuple(sorted(n for i, row in rows for j, cell in enumerate(row) if wanted(i, j) for n in cell))


def _by_grade(models: Sequence[ModelResult], names: Sequence[str]) -> ResultTable:
    rows = []
    for grade, name in enumerate(names):
        cases = tuple(sorted(number for cell in models[0].matrix[grade] for number in cell))
        shares = [Cell(model.agreement.by_grade[grade], cases) for model in models if model.agreement]
        rows.append([Cell(name), Cell(len(cases), cases), *shares])
    every = _where(models[0], lambda _i, _j: True)
    overall = [Cell(model.accuracy, every, strong=True) for model in models]
    rows.append([Cell("Overall", strong=True), Cell(len(every), every, strong=True), *overall])
    header = ["Measured grade", "Cases", *(model.name for model in models)]
    note = (
        "The share of measured fields whose estimate got the same grade. Intervals are 95%: a share's is "
        "exact, and allows for patients who recur. The others resample patients, if that can move the figure."
    )
    return ResultTable("Accuracy by grade", header, rows, note)


def _control_arm(results: Results, grader: str) -> ResultTable:
    table = _side_by_side(results, results.control[grader], grader, "the retest")
    note = (
        " A retest's agreement with the test is the ceiling that a model is held to. Months between the "
        "two add real change and lower it, so a model above it is not thereby as good as a test."
    )
    return ResultTable("Control arm: test against retest", table.header, table.rows, table.note + note)


def _side_by_side(
    results: Results, models: Sequence[ModelResult], grader: str, first: str = "the first model"
) -> ResultTable:
    protocol = results.record.round.protocol
    paired, rows = protocol.is_paired, []

    def add(name: str, figures: Iterable[Statistic | None], wanted: Callable[[int, int], bool]) -> None:
        cells = (Cell(f or "", _where(m, wanted) if f else ()) for f, m in zip(figures, models, strict=True))
        rows.append([Cell(name), *cells])

    add("Same decision" if paired else "Accuracy", (m.accuracy for m in models), int.__eq__)
    if len(models) > 1:
        add(f"Gain over {first}", (m.gain for m in models), int.__eq__)
    if not paired:
        add("Always the commonest grade", (m.baseline for m in models), lambda _i, _j: False)
        add("Cohen's kappa", (m.agreement.kappa if m.agreement else None for m in models), int.__ne__)
    if protocol.scale.ordered:
        add(
            "Weighted kappa",
            (m.agreement.weighted_kappa if m.agreement else None for m in models),
            int.__ne__,
        )
    if paired or protocol.scale.ordered:
        add("Understates severity", (m.understates for m in models), lambda i, j: j == 1 if paired else j < i)
        add("Overstates severity", (m.overstates for m in models), lambda i, j: j == 2 if paired else j > i)
    scored, held = _where(models[0], lambda _i, _j: True), {item.case for item in results.record.items}
    note = f"On {len(scored)} of the {len(held)} cases, by {_whose(results, grader)}."
    lacking = "a field without a grade" if models is results.models[grader] else "no retest, or lack a grade"
    note += f" The others have {lacking}." * (len(scored) < len(held))
    note += (
        " Cases were drawn by stage, so this is not the cohort's mix." * results.record.provenance.by_stage
    )
    if not grader and any(verdict.basis is Basis.LONE for verdict in results.verdicts.values()):
        note += " A lone grade is not final: score the models by that grader to see it."
    note += " Weights are quadratic." * protocol.scale.ordered + ("" if paired else _undefined(rows))
    return ResultTable("Models side by side", ["Figure", *(model.name for model in models)], rows, note)


def _whose(results: Results, grader: str) -> str:
    held = results.record.round
    if not held.seats:
        return "computed grades"
    if grader:
        return f"the grades of {grader}, without repeats"
    adjudicated = f", adjudicated by {held.senior}" * any(s.phase is Phase.ADJUDICATION for s in held.seats)
    return f"the final grades of {', '.join(results.graders()) or 'nobody'}{adjudicated}, without repeats"


def _counts(row: Sequence[Cases], agreeing: int) -> list[Cell]:
    total = max(sum(map(len, row)), 1)
    return [Cell(len(cases), cases, len(cases) / total, place == agreeing) for place, cases in enumerate(row)]


def _confusion(model: ModelResult, names: Sequence[str]) -> ResultTable:
    rows = [[Cell(name), *_counts(model.matrix[grade], grade)] for grade, name in enumerate(names)]
    note = "Rows are the measured field's grade, columns the estimate's."
    return ResultTable(f"Measured against estimated: {model.name}", ["Measured", *names], rows, note)


def _decisions(models: Sequence[ModelResult]) -> ResultTable:
    rows = [[Cell(model.name), *_counts(model.matrix[0], 0)] for model in models]
    return ResultTable(
        "Decisions on the estimate against the measured field", ["Model", *PAIRED_OUTCOMES], rows
    )


def grader_tables(results: Results) -> list[ResultTable]:
    protocol = results.record.round.protocol
    tables = [_graders(results.record)] if results.record.round.seats else []
    if results.between:
        pairs = {" and ".join(pair): concord for pair, concord in results.between.items()}
        fleiss = f"{results.group} No figure here has repeats, ungradable answers or the certification set."
        tables.append(_concords("Between graders", pairs, protocol.scale.ordered, fleiss))
    if any(item.is_repeat for item in results.record.items):
        note = "Each grader against themselves, on the items that were shown twice."
        tables.append(_concords("Within graders", dict(results.within), protocol.scale.ordered, note))
    return tables


def _graders(record: Record) -> ResultTable:
    scores, counted, rows = certification_scores(record), counted_seats(record), []
    cases = {item.number: item.case.number for item in record.shown}
    for seat, given in record.answers.items():
        ungradable = [cases[number] for number, answer in given.items() if answer.grade == UNGRADABLE]
        counts = "yes" if seat in counted or seat.phase is Phase.ADJUDICATION else "no"
        work = (Cell(f"{seat.done} of {seat.total}"), Cell(len(ungradable), tuple(sorted({*ungradable}))))
        certified = [Cell(str(scores.get(seat, "")))] * bool(scores)
        rows.append([Cell(seat_title(seat)), *work, *certified, Cell(counts)])
    header = ["Grader", "Items graded", "Ungradable", *["Certification"] * bool(scores), "Counts"]
    return ResultTable("Graders", header, rows)


def _concords(title: str, concords: dict[str, GraderAgreement], ordered: bool, note: str) -> ResultTable:
    rows = []
    for name, concord in concords.items():
        found = concord.agreement
        figures = (found.accuracy, found.kappa, found.weighted_kappa)[: 2 + ordered]
        rows.append([Cell(name), Cell(found.count), *(Cell(figure, concord.differing) for figure in figures)])
    header = ["Grader", "Items", "Agreement", "Cohen's kappa", "Weighted kappa"][: 4 + ordered]
    return ResultTable(title, header, rows, note + _undefined(rows))


def _undefined(rows: Sequence[Sequence[Cell]]) -> str:
    return f" {UNDEFINED_KAPPA}" if any(cell.value == Statistic() for row in rows for cell in row) else ""


@dataclass(frozen=True, slots=True)
class GivenAnswer:
    """One grader's answer to one item."""

    item: Item
    seat: Seat
    answer: Answer
    field_name: str  # which field or pair the item showed
    grade: str


def notice_of(record: Record) -> str:
    provenance = record.provenance
    simulated = provenance.simulated or any(m.evidence == "simulated" for m in provenance.models)
    return SIMULATED_NOTICE if simulated else ""


def seat_title(seat: Seat) -> str:
    return seat.name + {Phase.ADJUDICATION: " (adjudicating)", Phase.REPLACED: " (replaced)"}.get(
        seat.phase, ""
    )


def by_case(items: Iterable[Item]) -> list[Item]:
    return sorted(items, key=lambda i: (i.case.number, i.is_control, sorted(i.sources), i.is_repeat))


def answers_given(record: Record) -> list[GivenAnswer]:
    """Every answer that a grader gave, in order of case."""
    return [
        GivenAnswer(
            item,
            seat,
            answer,
            subject_of(record, item) + ", repeat" * item.is_repeat,
            "" if answer.grade is None else grade_in_words(record, item, answer.grade),
        )
        for item in by_case(record.shown)
        for seat, answers in record.answers.items()
        if (answer := answers.get(item.number, Answer())) != Answer()
    ]


def remarks_table(record: Record) -> ResultTable:
    rows = []
    for given in answers_given(record):
        answer, case = given.answer, given.item.case.number
        if answer.flagged or answer.comment:
            texts = (
                case,
                given.field_name,
                seat_title(given.seat),
                "flagged" * answer.flagged,
                answer.comment,
            )
            rows.append([Cell(text, (case,)) for text in texts])
    return ResultTable("Flags and comments", ["Case", "Field", "Grader", "Flag", "Comment"], rows)


def method_table(results: Results) -> ResultTable:
    record = results.record
    held, provenance, protocol = record.round, record.provenance, record.round.protocol
    cases = {item.case for item in record.items}
    eyes, patients = {(c.patient_id, c.eye) for c in cases}, {case.patient_id for case in cases}
    bases = Counter(verdict.basis.value for verdict in results.verdicts.values())
    ungradable = Counter(
        subject_of(record, item)
        for item in judged_items(record)
        if results.verdicts[item.number].basis is Basis.UNGRADABLE
    )
    facts = {
        "Scale": f"{protocol.scale.name}: {protocol.scale.origin}",
        "Cases": f"{len(cases)} {protocol.decibels.value} {protocol.pattern} fields of {len(eyes)} eyes of "
        f"{len(patients)} patients, from {provenance.origin}",
        **dict.fromkeys(("Cohort", "Sampling", "Normal values"), "Not recorded"),  # as by 0.1.0
        **provenance.facts,
        "Left out": "; ".join(f"{why}: {count}" for why, count in provenance.left_out.items()),
        "Models": "\n".join(
            f"{m.name} {m.version} ({m.evidence} evidence, checksum {m.checksum[:12]}): "
            f"out of fold for its training patients, in {m.out_of_fold_cases} cases"
            for m in provenance.models
        ),
        "Final grades": "; ".join(f"{basis}: {count}" for basis, count in bases.most_common()),
        "Ungradable": "; ".join(f"{subject}: {count}" for subject, count in ungradable.items()),
    }
    if any(item.number > len(record.shown) for item in record.shown):
        facts["Erased"] = (
            "Items have since been erased with their patients. The set-up's counts include them."
        )
    if held.seats:
        rule = "A majority decides, else the senior grader" if held.majority_decides else "The senior decides"
        lone = (
            "Lone grades were accepted as final" if held.accepts_lone_grades else "A lone grade is not final"
        )
        facts["Disagreements"] = f"{rule}. {lone}. A case without all its final grades is left out."
        facts["Masking"] = (
            f"{provenance.presentation.in_words}. "
            f"Voronoi pictures {'with' if protocol.shows_values else 'without'} values, as right eyes, "
            f"in whole decibels from 0 to {CEILINGS_DB[protocol.decibels]}, in each grader's own order"
        )
    facts["Dates"] = f"Started {held.started_at:%Y-%m-%d %H:%M}, unmasked {held.unmasked_at:%Y-%m-%d %H:%M}"
    facts["Seed"] = str(provenance.seed)
    rows = [[Cell(name), Cell(text)] for name, text in facts.items() if text]
    return ResultTable("Method", ["Part", "How"], rows)
