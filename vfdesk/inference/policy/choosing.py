"""Which model takes an eye's OCT. Each loads on first use, so a photograph alone pays for none."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path

from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import Evidence, FieldEstimate
from vfdesk.exams.fusion import DatedRnfl
from vfdesk.exams.history import History
from vfdesk.inference.anatomy import OtherEyeError
from vfdesk.inference.bundle import Bundle, installed_folders
from vfdesk.inference.policy.photo_policy import PhotoPolicy
from vfdesk.inference.policy.ring_model import RingModel
from vfdesk.inference.policy.rnfl_model import RnflModel

OCT_KINDS = ("rnfl", "policy", "ring-policy")


class OctModels:
    def __init__(self, bundles: Sequence[Bundle], device: str, *, chosen: bool) -> None:
        """If the bundles were `chosen` by name, no other is looked for."""
        self._bundles = {bundle.card.architecture.kind: bundle for bundle in bundles}
        self._device, self._chosen = device, chosen

    @cached_property
    def policy(self) -> PhotoPolicy | None:
        return PhotoPolicy(self._bundles["policy"], self._device) if "policy" in self._bundles else None

    @cached_property
    def rnfl(self) -> RnflModel | None:
        if "rnfl" in self._bundles:
            return RnflModel(self._bundles["rnfl"], self._device)
        return self.policy.rnfl if self.policy else None

    def ring(self, simulated: bool) -> RingModel | None:
        return self._chosen_ring if self._chosen else best_ring_model(simulated, self._device)

    @cached_property
    def _chosen_ring(self) -> RingModel | None:
        bundle = self._bundles.get("ring-policy")
        return RingModel(bundle, self._device) if bundle else None

    def from_rnfl(self, rnfl: DatedRnfl, history: History) -> FieldEstimate:
        if self.rnfl is None:
            raise RefusalError(
                "The model in use takes no RNFL values", "Give a photograph, or choose another"
            )
        return self.rnfl.estimate(rnfl, history)

    def instead_of_photograph(self, unfit: RefusalError, rnfl: DatedRnfl, history: History) -> FieldEstimate:
        """Where the RNFL cannot stand in, the photograph's refusal stands."""
        if not isinstance(unfit, OtherEyeError):
            with suppress(RefusalError):
                estimate = self.from_rnfl(rnfl, history)
                notes = (f"{unfit.cause}, so the estimate uses the RNFL values alone.", *estimate.notes)
                return replace(estimate, inputs_unused=("image", *estimate.inputs_unused), notes=notes)
        raise unfit


def best_ring_model(simulated: bool, device: str) -> RingModel | None:
    """No clinical one is released, so a clinic's own serves real scans as soon as it is trained."""
    return _best_ring_model(tuple(installed_folders()), simulated, device)


@lru_cache(maxsize=2)
def _best_ring_model(folders: tuple[Path, ...], simulated: bool, device: str) -> RingModel | None:
    suitable = []
    for folder in folders:
        with suppress(RefusalError):  # the Models workspace names a damaged one
            card = (bundle := Bundle.open(folder)).card
            if card.architecture.kind == "ring-policy" and (card.evidence is Evidence.SIMULATED) == simulated:
                suitable.append(bundle)
    best = min(suitable, key=lambda bundle: bundle.card.metrics["mae"], default=None)
    return RingModel(best, device) if best else None
