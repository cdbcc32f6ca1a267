"""Estimates a field from a photograph, with the best model that the inputs allow."""

from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import replace
from functools import cached_property

from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import FieldEstimate, ModelStamp
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye
from vfdesk.exams.photograph import Photograph
from vfdesk.imaging.disc_box import DiscBox
from vfdesk.imaging.outlines import Outlines
from vfdesk.imaging.views import Fundus, View
from vfdesk.modelling.backend import OnnxBackend, resolve_device
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.fingerprints import image_mark
from vfdesk.modelling.serving import RELEASED, Serving
from vfdesk.modelling.suitability import require_real_model
from vfdesk.phrases import phrase
from vfdesk.subjects.photo.card import FIELD, FUTURE, HISTORY, PHOTO_KINDS
from vfdesk.subjects.photo.inference.anatomy import Anatomy, FoundDisc
from vfdesk.subjects.photo.inference.field_model import EncodedView, FieldModel

_LEARNED_FROM = "The model was trained on this photograph, so it does better here than on a new patient."


class PhotoEstimator:
    def __init__(self, model: str | None = None, device: str = "auto", serving: Serving = RELEASED) -> None:
        """A `model` that is named makes every estimate, in place of all that serve."""
        device = resolve_device(device)
        self._named, self._serving = serving.find(model) if model else None, serving
        self.anatomy = Anatomy(device, serving)
        self.models = sorted(self._photo_models(self._named, device), key=lambda m: m.card.metrics["mae"])

    def _photo_models(self, named: Bundle | None, device: str) -> list[FieldModel]:
        if named:
            require_real_model(named.card)
        bundles = [named] if named else self._serving.models(*PHOTO_KINDS)
        if not bundles:
            raise RefusalError("No model is installed", "Reinstall vfdesk")
        return [FieldModel(bundle, device) for bundle in bundles]

    @cached_property
    def stamps(self) -> list[ModelStamp | str]:
        """Identifies every model that could have a part in an estimate."""
        bundles = [self._named] if self._named else self._serving.released()
        return [*(bundle.stamp for bundle in bundles), *(each.checksum for each in self._serving.adopted)]

    @property
    def history_items(self) -> frozenset[str]:
        return frozenset(item for model in self.models for item in model.card.history_items)

    def start_loading(self) -> None:
        """Loads the likeliest model in the background. A fault is raised later, when it is used."""
        model = next((model for model in self.models if model.kind == FIELD), None)
        if model and isinstance(backend := model.forward.backend, OnnxBackend):
            pool = ThreadPoolExecutor(1)
            for part in sorted(model.bundle.parts, key=lambda part: not part.startswith("encoder-")):
                pool.submit(backend.load, part)
            pool.shutdown(wait=False)

    def find_disc(self, photo: Photograph) -> FoundDisc:
        return self.anatomy.find_disc(photo)

    def examine(
        self,
        photo: Photograph,
        eye: Eye,
        box: DiscBox | None = None,
        outlines: Outlines | None = None,
        file_checksum: str = "",
    ) -> "EncodedPhoto":
        """Finds the disc and encodes it: the slow step. `box` and `outlines` are a person's corrections."""
        if not self.models:
            raise RefusalError("This model takes no photograph", "Give it OCT, or choose another model")
        fundus = replace(self.anatomy.locate(photo, eye, box), outlines=outlines)
        models = [model for model in self.models if all(map(fundus.covers, model.views))]
        if not models:
            raise RefusalError(
                phrase(
                    "The model {} needs a 45° photograph with the macula in view", self.models[0].card.name
                ),
                "Use such a photograph, or a model that looks at the disc alone",
            )
        return EncodedPhoto(fundus, eye, models, self.anatomy, file_checksum)


class EncodedPhoto:
    """A photograph that has been through the encoders. Estimates from it cost about a millisecond."""

    def __init__(
        self, fundus: Fundus, eye: Eye, models: list[FieldModel], anatomy: Anatomy, file_checksum: str
    ) -> None:
        """`models` come best first."""
        self.fundus, self.eye, self.file_checksum = fundus, eye, file_checksum
        self._anatomy = anatomy
        self._best = {model.kind: model for model in reversed(models)}
        self.image_model = self._best.get(FIELD, models[0])
        self.encodings: dict[tuple[View, str], EncodedView] = {}
        self.image_model.checked_novelty(self.encoded(self.image_model))

    @property
    def box(self) -> DiscBox:
        return self.fundus.box

    @cached_property
    def outlines(self) -> Outlines:
        return self.fundus.outlines or self._anatomy.outline(self.fundus)

    @property
    def horizon_years(self) -> float:
        return self._best[FUTURE].card.horizon_years if FUTURE in self._best else 0.0

    def seen_by(self, model: FieldModel) -> "EncodedPhoto":
        """Gives the same photograph with another image model, so that this model can be explained."""
        other = copy(self)
        other.image_model = model
        return other

    def encoded(self, model: FieldModel) -> list[EncodedView]:
        keys = [(view, model.bundle.part_checksum(f"encoder-{view.name}")) for view in model.views]
        if missing := [key for key in keys if key not in self.encodings]:
            views = [view for view, _ in missing]
            is_outlined = any(view.outlined for view in views)
            fundus = replace(self.fundus, outlines=self.outlines) if is_outlined else self.fundus
            self.encodings.update(zip(missing, model.encode_views(fundus, views), strict=True))
        return [self.encodings[key] for key in keys]

    def estimate(self, history: History | None = None, years_ahead: float = 0.0) -> FieldEstimate:
        history = history or History()
        model, notes = self._choose(history, years_ahead)
        estimate = model.estimate(self.encoded(model), history, years_ahead)
        return replace(estimate, notes=(*estimate.notes, *self.photograph_notes(model), *notes))

    def photograph_notes(self, model: FieldModel) -> list[str]:
        learned_from = any(
            seen.knows([image_mark(self.file_checksum)]) for seen in model.card.training_patients
        )
        return [*self.fundus.notes, *[_LEARNED_FROM] * learned_from]

    def _choose(self, history: History, years_ahead: float) -> tuple[FieldModel, list[str]]:
        if not 0 <= years_ahead <= self.horizon_years:
            if self.horizon_years == 0:
                raise RefusalError(
                    phrase("The model {} estimates only the present field", self.image_model.card.name),
                    "Leave the years out, or choose a model that looks ahead",
                )
            raise RefusalError(
                phrase("{:g} years ahead is outside the range that the model's data supports", years_ahead),
                phrase("Give from 0 to {:g} years", self.horizon_years),
            )
        if years_ahead > 0:
            return self._best[FUTURE], []
        model = self._best.get(HISTORY, self.image_model)
        if model is self.image_model:
            return model, []
        if objections := model.history_input.objections(history):
            return self.image_model, [
                phrase("{}, so the estimate uses the photograph alone.", text) for text in objections
            ]
        return (model if model.history_input.usable(history) else self.image_model), []
