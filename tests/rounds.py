"""Grading rounds of made-up fields, which need no model."""

import numpy as np
import pandas as pd

from vfdesk.exams.grading.design import CaseFields, make_items, shuffled
from vfdesk.exams.grading.keys import Case, Design, ModelUse, Provenance
from vfdesk.exams.grading.masked import Answer, Protocol, masked
from vfdesk.exams.grading.scales import VORONOI, ScaleKind
from vfdesk.exams.identity import Eye, Identity, VisitTime
from vfdesk.perimetry.grids import Scale

GRADERS = ("Grader 1", "Grader 2", "Grader 3")


def case_fields(count, patient_keys=None, models=1):
    """Ever worse eyes, whose estimates are smooth and shrink towards 20 dB."""
    random = np.random.default_rng(0)
    cases = []
    for number, level_db in enumerate(np.linspace(29, 3, count)):
        key = patient_keys[number] if patient_keys else None
        case = Case(number + 1, f"P{number}", key, Eye.RIGHT, VisitTime(years=0.0))
        estimates = [np.full(59, 20 + (level_db - 20) * 0.7 / model) for model in range(1, models + 1)]
        fields = (level_db + random.normal(0, 2, 59), *estimates)
        cases.append(CaseFields(case, tuple(map(masked, fields))))
    return cases


def design(cases, name="Spring", scale=VORONOI, graders=GRADERS, repeat_share=0.2, seed=7, **rules):
    items = make_items(cases, scale.kind is ScaleKind.PAIRED, repeat_share, seed)
    models = tuple(ModelUse(f"model-{n}", "1", "clinical", "0", 0) for n in range(1, len(cases[0].fields)))
    orders = {grader: shuffled(items, seed, grader) for grader in graders}
    protocol = Protocol(scale, "G", Scale.OCTOPUS)
    return Design(name, protocol, Provenance(seed, "the library", models, {}), items, orders, **rules)


def start_round(library, patients=6, **options):
    """Adds the patients P0, P1 and so on."""
    added = library.patients.add_many(Identity(f"P{number}") for number in range(patients))
    return library.rounds.start(design(case_fields(patients, [p.key for p in added]), **options))


def honest_grade(picture):
    return int(np.digitize(-np.mean(picture[0]), [-25, -20, -15, -10]))


def grade_all(library, seat, grade_of=honest_grade):
    for position, picture in library.grading.assignment(seat.key).pictures.items():
        library.grading.answer(seat.key, position, Answer(grade_of(picture)))


def rnfl_cohort(path, patients=8, **columns):
    """A cohort table for the released model `rnfl`: ever thinner layers, and ever worse fields."""
    rows = []
    for case, health in zip(case_fields(patients), np.linspace(1, 0.45, patients), strict=True):
        layers_um = {"temporal": 70, "superior": 120, "nasal": 72, "inferior": 126}
        rnfl = {f"rnfl_{name}": round(um * health) for name, um in layers_um.items()}
        points = {f"p{n}": db for n, db in enumerate(case.fields[0], start=1)}
        who = {"patient": f"Secret-{case.case.number}", "eye": "OS", "age": 50, "date": "2024-01-15"}
        rows.append(who | rnfl | {"pattern": "G"} | points | columns)
    pd.DataFrame(rows).to_csv(path, index=False)
    return path


def certification_table(path, **columns):
    """A flat field of each grade, as `honest_grade` gives it."""
    rows = [
        {"grade": name, "pattern": "G"} | {f"p{n}": db for n in range(1, 60)} | columns
        for name, db in zip(VORONOI.names, (28, 23, 18, 13, 5), strict=True)
    ]
    pd.DataFrame(rows).to_csv(path, index=False)
    return path
