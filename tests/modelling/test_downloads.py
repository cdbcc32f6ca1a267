import pytest

from vfdesk.errors import RefusalError
from vfdesk.subjects.photo.card import DISC


class AskedError(BaseException):
    """Stops the work before a network is built, and is not taken for a failed download."""


def test_imagenet_weights_are_fetched_only_on_the_user_s_word(monkeypatch):
    starting = pytest.importorskip("vfdesk.modelling.training.starting_weights")

    def create_model(_name, pretrained, **_):
        raise AskedError(pretrained)

    monkeypatch.setattr("timm.create_model", create_model)
    architecture = starting.Architecture("field", "mobilenet-v3", (DISC,), 59)
    with pytest.raises(RefusalError, match="--start-from imagenet"):
        starting.StartingWeights.named((), default=["imagenet"]).network(architecture, {}, None)
    for start, pretrained in (("random", "False"), ("imagenet", "True")):
        with pytest.raises(AskedError, match=pretrained):
            starting.StartingWeights.named([start]).network(architecture, {}, None)
