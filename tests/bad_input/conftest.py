import sys

import pytest


@pytest.fixture(scope="session")
def child():
    if sys.platform != "linux":
        pytest.skip("the caps on time and memory need Linux")
    from tests.bad_input.capped import Child

    started = Child()
    yield started
    started.close()
