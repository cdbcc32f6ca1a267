"""What a card says of the data that a model learned from."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from vfdesk.exams.history import Diagnosis
from vfdesk.modelling.card import TrainingData
from vfdesk.modelling.training.cohort import Example

_FEW_PATIENTS = 50

NO_HEALTHY_EYES = (
    "The training data holds no eye known to be healthy. A healthy eye will be estimated like the "
    "mildest eyes in it, some decibels too low, so an estimate can neither show nor rule out glaucoma."
)


def describe_data(examples: Sequence[Example], credit: str) -> TrainingData:
    ages = [age for example in examples if (age := example.history.age_years) is not None]
    diagnoses = {
        (e.patient, e.eye): e.history.diagnosis.value if e.history.diagnosis else "unknown" for e in examples
    }
    cameras = {e.file_checksums[0]: e.camera or "unknown" for e in examples if e.file_checksums}
    youngest, median, oldest = np.percentile(ages or [0], [0, 50, 100]).round(1).tolist()
    return TrainingData(
        credit=credit,
        patients=len({example.patient for example in examples}),
        eyes=len(diagnoses),
        examples=len(examples),
        ages_years=(youngest, median, oldest) if ages else None,
        cameras=dict(Counter(cameras.values())),
        diagnoses=dict(Counter(diagnoses.values())),
    )


def size_limits(data: TrainingData) -> list[str]:
    few = data.patients < _FEW_PATIENTS
    return [f"With only {data.patients} patients, its figures and its intervals are rough."] if few else []


def healthy_eye_limits(examples: Sequence[Example]) -> list[str]:
    return (
        []
        if any(example.history.diagnosis is Diagnosis.NORMAL for example in examples)
        else [NO_HEALTHY_EYES]
    )
