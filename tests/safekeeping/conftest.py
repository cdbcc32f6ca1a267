import pytest

from vfdesk.paths import RELEASED_MODELS
from vfdesk.safekeeping.clinic import checking


@pytest.fixture
def own_models_only(monkeypatch):
    """Each check would hash all the released models again. The commands' tests do."""
    every = checking.installed_folders
    monkeypatch.setattr(
        checking, "installed_folders", lambda: [f for f in every() if f.parent != RELEASED_MODELS]
    )
