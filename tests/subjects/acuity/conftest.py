import pytest

from vfdesk.subjects.acuity.training.simulator import write_acuity_cohort


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """The table of twelve patients whom the released simulated model has not seen."""
    return write_acuity_cohort(tmp_path_factory.mktemp("acuity"), patients=12, folds=2, seed=1)["cohort"]
