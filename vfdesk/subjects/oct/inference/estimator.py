"""Adds OCT to the estimator for photographs: RNFL values are fused with the photograph by a policy."""

from dataclasses import replace

from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import FieldEstimate
from vfdesk.exams.history import History
from vfdesk.exams.scan import RNFL_INPUTS, DatedRnfl
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.suitability import require_real_model
from vfdesk.phrases import phrase
from vfdesk.subjects.oct.card import OCT_KINDS, RING_POLICY
from vfdesk.subjects.oct.inference.models import OctModels
from vfdesk.subjects.oct.inference.sub_model_fields import with_notes
from vfdesk.subjects.oct.results import Fusion
from vfdesk.subjects.photo.inference.estimator import EncodedPhoto, PhotoEstimator
from vfdesk.subjects.photo.inference.field_model import FieldModel

_CONFLICT_DB = 9.0  # between the mean deviations from a photograph and from RNFL values


class Estimator(PhotoEstimator):
    def _photo_models(self, named: Bundle | None, device: str) -> list[FieldModel]:
        self.oct = OctModels(self._serving, device, named)
        if named is None or named.card.architecture.kind not in OCT_KINDS:
            return super()._photo_models(named, device)
        # A model of ring scans judges each scan itself, as a scan can be simulated too.
        if named.card.architecture.kind != RING_POLICY:
            require_real_model(named.card)
        return [self.oct.policy.photo] if self.oct.policy else []

    def estimate(
        self,
        examined: EncodedPhoto,
        history: History | None = None,
        years_ahead: float = 0.0,
        rnfl: DatedRnfl | None = None,
    ) -> FieldEstimate:
        """Fuses the RNFL values if they can be used. Otherwise it uses the photograph, and says why."""
        passed_over = []
        if rnfl and self.oct.policy and not years_ahead:
            try:
                return self.fuse(examined, rnfl, history or History()).soft
            except RefusalError as refusal:
                passed_over.append(phrase("{}, so the RNFL values were not used.", refusal.cause))
        estimate = examined.estimate(history, years_ahead)
        unused = (*estimate.inputs_unused, *(RNFL_INPUTS if rnfl else ()))
        return replace(estimate, inputs_unused=unused, notes=(*estimate.notes, *passed_over))

    def fuse(self, examined: EncodedPhoto, rnfl: DatedRnfl, history: History) -> Fusion:
        if (policy := self.oct.policy) is None:
            raise RefusalError("The model in use has no policy for RNFL values", "Choose one that has")
        if not all(map(examined.fundus.covers, policy.photo.views)):
            raise RefusalError("The policy needs a 45° photograph with the macula in view", "Use such a one")
        fusion = policy.fuse(examined.encoded(policy.photo), rnfl, history)
        fusion = with_notes(fusion, *examined.photograph_notes(policy.photo))
        gap_db = fusion.oct.field.mean_sensitivity_db - fusion.image.field.mean_sensitivity_db
        if abs(gap_db) < _CONFLICT_DB:
            return fusion
        note = phrase(
            "The photograph and the RNFL contradict each other: the RNFL suggests {:.0f} dB {} loss. "
            "Check the patient, the eye and the scan.",
            abs(gap_db),
            "less" if gap_db > 0 else "more",
        )
        return with_notes(fusion, note, sources_conflict=True)
