"""Estimates an acuity with its interval, from whichever of the three inputs are at hand."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import INPUT_LABELS
from vfdesk.exams.identity import Eye
from vfdesk.exams.photograph import OtherEyeError
from vfdesk.modelling.backend import Array, open_backend
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.serving import RELEASED, Serving
from vfdesk.modelling.suitability import check_evidence, scan_notes
from vfdesk.perimetry.grids import Floats
from vfdesk.phrases import phrase
from vfdesk.subjects.acuity.card import AcuityCard, subset_key, subsets_of
from vfdesk.subjects.acuity.inference.forward import AcuityForward
from vfdesk.subjects.acuity.inference.images import FundusPicture, ImageFile, ScanFrames
from vfdesk.subjects.acuity.inference.views import chosen_frames, repeated_frames
from vfdesk.subjects.acuity.results import AcuityEstimate, AcuityHeatmap
from vfdesk.subjects.photo.inference.anatomy import Anatomy

_SHOWN_PX, _SHOWN_WIDENING = 320, 1.4


@dataclass(frozen=True, slots=True, eq=False)
class EncodedImage:
    image: ScanFrames | FundusPicture
    cells: Array


class AcuityModel:
    def __init__(self, bundle: Bundle, device: str = "auto", serving: Serving = RELEASED) -> None:
        self.bundle, self.card = bundle, bundle.card
        if not isinstance(self.card, AcuityCard):
            raise RefusalError(
                phrase("The model {} does not estimate acuity", self.card.name),
                "Choose a model of the task acuity",
            )
        self.entries = self.card.acuity
        self.forward = AcuityForward(open_backend(bundle, device), self.card.architecture)
        self._anatomy = Anatomy(device, serving)

    def subset_for(self, given: Collection[str]) -> tuple[str, ...]:
        if subset := self.entries.subset_for(set(given)):
            return subset
        wanted = " or ".join(INPUT_LABELS[name] for name in self.card.inputs)
        raise RefusalError(
            phrase("The model {} has none of its inputs here", self.card.name), phrase("Give {}", wanted)
        )

    def encode_all(self, files: Mapping[str, ImageFile], eye: Eye | None) -> dict[str, EncodedImage]:
        """Encodes the usable files. If no eye is given, the first file to state one binds the rest."""
        encoded = {}
        for name in self.subset_for(files):
            encoded[name] = self.encode(name, files[name], eye)
            eye = eye or encoded[name].image.eye
        return encoded

    def encode(self, name: str, file: ImageFile, eye: Eye | None) -> EncodedImage:
        """Checks and encodes one input. A refusal names that input, since there may be several."""
        try:
            image = file.read(name, eye)
            self._check(name, image, eye)
            cells = self.forward.cells(name, image.views(self.card.architecture.views[0].side_px))
            if not self.forward.novelty(name, cells) <= self.entries.refused_novelty[name]:
                raise RefusalError(
                    phrase("It is too unlike the images that {} learned from", self.card.name),
                    "Check that it is of the right kind, from a device on the model's card",
                )
        except RefusalError as refusal:
            raise type(refusal)(phrase("{}: {}", INPUT_LABELS[name], refusal.cause), refusal.remedy) from None
        return EncodedImage(image, cells)

    def estimate(self, encoded: Mapping[str, EncodedImage], given: Collection[str]) -> AcuityEstimate:
        subset = self.subset_for(encoded)
        place = subsets_of(self.forward.inputs).index(subset)
        letters = self.letters(encoded)[place : place + 1]
        low, high = self.entries.intervals[subset_key(subset)].bounds(letters)
        devices = {each.image.device for each in encoded.values() if isinstance(each.image, ScanFrames)}
        return AcuityEstimate(
            letters=float(letters[0]),
            low=float(low[0]),
            high=float(high[0]),
            model=self.bundle.stamp,
            inputs_used=subset,
            inputs_unused=tuple(name for name in given if name not in subset),
            notes=tuple(scan_notes(self.card, *sorted(devices))),
        )

    def letters(self, encoded: Mapping[str, EncodedImage]) -> Floats:
        return self.forward.letters({name: each.cells for name, each in encoded.items()})

    def heatmaps(self, encoded: Mapping[str, EncodedImage]) -> list[AcuityHeatmap]:
        subset, cells, heatmaps = self.subset_for(encoded), {n: e.cells for n, e in encoded.items()}, []
        for name in subset:
            image, shares = encoded[name].image, self.forward.grad_cam(cells, subset, name)
            numbers = chosen_frames(image.count) + 1
            # A volume encoder gives a map for each of the twelve places, which a frame may fill several of.
            by_frame = np.zeros((len(numbers), *shares.shape[1:]), np.float32)
            np.add.at(by_frame, repeated_frames(len(numbers), len(shares)), shares)
            pictures = image.views(_SHOWN_PX, _SHOWN_WIDENING)
            heatmaps.append(AcuityHeatmap(name, pictures, by_frame, tuple(numbers.tolist()), image.count))
        return heatmaps

    def _check(self, name: str, image: ScanFrames | FundusPicture, eye: Eye | None) -> None:
        remedy = "Train the task acuity on your clinic's own images"
        check_evidence(self.card, simulated_input=image.simulated, remedy=remedy)
        if isinstance(image, ScanFrames):
            fewest, most = self.card.input_ranges[name]
            # A lesion that fills one line through the fovea is a speck in a raster.
            if not fewest / 2 <= len(image.bscans) <= most * 2:
                raise RefusalError(
                    phrase(
                        "It has {}, and {} learned from {} of a scan",
                        phrase("{} B-scans", image.count) if image.count > 1 else phrase("one B-scan"),
                        self.card.name,
                        phrase("{:g} to {:g}", fewest, most) if fewest < most else f"{most:g}",
                    ),
                    "Use the scan pattern that the model was trained on",
                )
        elif not image.simulated:
            seen = self._anatomy.find_disc(image.photograph).eye
            if eye and seen is eye.other:
                raise OtherEyeError(
                    phrase("It looks like {}, not {}", eye.other.label, eye.label),
                    "Correct the eye, or check that the picture has not been mirrored",
                )
