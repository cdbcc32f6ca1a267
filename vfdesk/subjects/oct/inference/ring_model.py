"""Estimates a field from a ring scan's infrared image and its B-scan."""

from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from vfdesk.errors import RefusalError
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye
from vfdesk.exams.scan import Pixels, Scan, ScanPattern
from vfdesk.imaging.ring_views import disc_cutout, grey_planes, look_swapped, shows_structure
from vfdesk.modelling.backend import Array, Backend, open_backend
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.suitability import check_evidence, scan_notes
from vfdesk.perimetry.grids import Floats
from vfdesk.phrases import phrase
from vfdesk.subjects.oct.card import BSCAN, IMAGE, INFRARED, OCT, RING_POLICY
from vfdesk.subjects.oct.inference.sub_model_fields import (
    Opinions,
    choice_of,
    source_bundle,
    with_notes,
)
from vfdesk.subjects.oct.results import ANGLE_BINS, Fusion
from vfdesk.subjects.photo.inference.field_model import CalibratedModel
from vfdesk.subjects.photo.inference.forward import pooled

_DISC_PX = 260
_NAMES = ("infrared disc", "B-scan")


def disc_picture(scan: Scan) -> Pixels:
    """Cuts out the square of the infrared image that the model sees, unmirrored."""
    if scan.pattern is not ScanPattern.RING:
        raise RefusalError(
            phrase("This is a {}", scan.pattern.label.lower()), "Use a ring scan round the disc"
        )
    if (infrared := scan.infrared) is None:
        raise RefusalError("The scan has no infrared image", "Export it again with that image")
    ring_px = (
        None if scan.paths_mm is None or not infrared.mm_per_px else scan.paths_mm[0] / infrared.mm_per_px
    )
    height_px, width_px = infrared.pixels.shape
    return disc_cutout(width_px, height_px, ring_px).cut(Image.fromarray(infrared.pixels), _DISC_PX)


def ring_planes(scan: Scan, eye: Eye, side_px: int) -> Array:
    """Gives the network's input: (infrared, B-scan) × 1 × side × side.

    Only the infrared image of a left eye is mirrored: a B-scan runs the same way round in both eyes.
    """
    disc = disc_picture(scan)[:, :: eye.x_sign]
    planes = np.stack([grey_planes(pixels, side_px) for pixels in (disc, scan.bscans[0])])
    if look_swapped(*planes):
        raise RefusalError("The infrared image looks like a B-scan", "Check that the two are not swapped")
    return planes


@dataclass(frozen=True, slots=True)
class RingForward:
    """Combines the network's parts, for training and for estimates. Cases are each array's first axis."""

    backend: Backend

    def cells(self, view: str, planes: Array) -> Array:
        return self.backend.run(f"encoder-{view}", planes)

    def field_db(self, view: str, cells: Array) -> Floats:
        return self.backend.run(f"head-{view}", cells).astype(float)

    def novelty(self, view: str, cells: Array) -> Floats:
        return self.backend.run(f"novelty-{view}", pooled(cells)).astype(float)

    def opinions(self, infrared_cells: Array, bscan_cells: Array) -> Opinions:
        choice = choice_of(self.backend.run("policy", infrared_cells, bscan_cells))
        return Opinions(self.field_db(INFRARED, infrared_cells), self.field_db(BSCAN, bscan_cells), choice)

    def peaks_deg(self, bscan: Array) -> Floats:
        """Gives, for each point, the angle of the stretch of one B-scan whose hiding changes it most."""
        columns = bscan.shape[-1]
        stretch = np.arange(columns) * ANGLE_BINS // columns == np.arange(-1, ANGLE_BINS)[:, None]
        hidden = np.where(stretch[:, None, None], bscan.mean(), bscan)
        fields_db = self.field_db(BSCAN, self.cells(BSCAN, hidden))
        return (np.abs(fields_db[1:] - fields_db[0]).argmax(axis=0) + 0.5) * 360 / ANGLE_BINS


class RingModel(CalibratedModel):
    def __init__(self, bundle: Bundle, device: str) -> None:
        super().__init__(bundle)
        self.forward = RingForward(open_backend(bundle, device))
        self._sources = [CalibratedModel(source_bundle(bundle, each, RING_POLICY)) for each in (IMAGE, OCT)]

    def planes(self, scan: Scan, eye: Eye) -> Array:
        remedy = "Train the task ring-policy on your clinic's own scans and fields"
        check_evidence(self.card, simulated_input=scan.simulated, remedy=remedy)
        return ring_planes(scan, eye, self.card.architecture.views[0].side_px)

    def fuse(self, scan: Scan, eye: Eye, history: History) -> Fusion:
        planes, views = self.planes(scan, eye), (INFRARED, BSCAN)
        cells = [self.forward.cells(view, own[None]) for view, own in zip(views, planes, strict=True)]
        novelties = [self.forward.novelty(view, own) for view, own in zip(views, cells, strict=True)]
        novelty, cautions = np.minimum(*novelties), self._cautions(planes, novelties)
        opinions = self.forward.opinions(*cells)
        soft, hard = (
            replace(self.calibrated(db, novelty, views, history), choice=self.on_grid(opinions.choice[0]))
            for db in (opinions.soft_db, opinions.hard_db)
        )
        image, oct_ = (
            model.calibrated(db, own, [view], History())
            for model, db, own, view in zip(
                self._sources, (opinions.image_db, opinions.oct_db), novelties, views, strict=True
            )
        )
        notes = scan_notes(self.card, scan.device)
        return with_notes(Fusion(soft, hard, image, oct_, *_NAMES), *notes, *cautions)

    def _cautions(self, planes: Array, novelties: list[Floats]) -> list[str]:
        """Warns of one spoilt image, which the policy is there to handle, and refuses two."""
        unfit = [
            name
            for name, own, novelty, model in zip(_NAMES, planes, novelties, self._sources, strict=True)
            if not (shows_structure(own) and novelty[0] <= model.calibration.refused_novelty)
        ]
        if len(unfit) == len(_NAMES):
            raise RefusalError(
                phrase("Both images are too unlike the ring scans that {} learned from", self.card.name),
                "Check that they are an infrared disc and its B-scan, or scan the eye again",
            )
        return [
            phrase("The {} is blank, noisy or unusual, so its own field means little.", name)
            for name in unfit
        ]
