"""Finds the model for an eye's OCT. Each loads on first use, so a photograph alone pays for none."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import FieldEstimate
from vfdesk.exams.history import History
from vfdesk.exams.photograph import MendableError, OtherEyeError
from vfdesk.exams.scan import DatedRnfl
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.serving import Serving
from vfdesk.phrases import phrase
from vfdesk.subjects.oct.card import POLICY, RING_POLICY, RNFL
from vfdesk.subjects.oct.inference.photo_policy import PhotoPolicy
from vfdesk.subjects.oct.inference.ring_model import RingModel
from vfdesk.subjects.oct.inference.rnfl_model import RnflModel


class OctModels:
    def __init__(self, serving: Serving, device: str, named: Bundle | None = None) -> None:
        """If a model is `named`, no other is looked for."""
        self._serving, self._device, self._named = serving, device, named
        self._rings: dict[bool, RingModel | None] = {}

    def _bundle(self, kind: str, simulated: bool = False) -> Bundle | None:
        if self._named:
            return self._named if self._named.card.architecture.kind == kind else None
        return self._serving.model(kind, simulated)

    @cached_property
    def policy(self) -> PhotoPolicy | None:
        return PhotoPolicy(bundle, self._device) if (bundle := self._bundle(POLICY)) else None

    @cached_property
    def rnfl(self) -> RnflModel | None:
        if bundle := self._bundle(RNFL):
            return RnflModel(bundle, self._device)
        return self.policy.rnfl if self.policy else None

    def ring(self, simulated: bool) -> RingModel | None:
        if simulated not in self._rings:
            bundle = self._bundle(RING_POLICY, simulated)
            self._rings[simulated] = RingModel(bundle, self._device) if bundle else None
        return self._rings[simulated]

    def from_rnfl(self, rnfl: DatedRnfl, history: History) -> FieldEstimate:
        if self.rnfl is None:
            raise RefusalError(
                "The model in use takes no RNFL values", "Give a photograph, or choose another"
            )
        return self.rnfl.estimate(rnfl, history)

    def instead_of_photograph(self, unfit: RefusalError, rnfl: DatedRnfl, history: History) -> FieldEstimate:
        """Estimates from the RNFL values when the photograph was refused, or raises that refusal again."""
        if not isinstance(unfit, OtherEyeError | MendableError):
            with suppress(RefusalError):
                estimate = self.from_rnfl(rnfl, history)
                notes = (
                    phrase("{}, so the estimate uses the RNFL values alone.", unfit.cause),
                    *estimate.notes,
                )
                return replace(estimate, inputs_unused=("image", *estimate.inputs_unused), notes=notes)
        raise unfit
