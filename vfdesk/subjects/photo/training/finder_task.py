"""`finder`: where the disc is, how large its box is, which eye this is, and whether it is upright."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from vfdesk.exams.identity import Eye
from vfdesk.imaging.disc_finding import FINDER_SIDE_PX
from vfdesk.imaging.orientation import EYE_VIEW
from vfdesk.imaging.retina import Retina
from vfdesk.imaging.views import View
from vfdesk.modelling.network.network import Network
from vfdesk.modelling.torch_backend import TorchBackend
from vfdesk.modelling.training.augment import chance, per_picture, placements, resampled, turned_over, uniform
from vfdesk.modelling.training.held_out import Answers, stacked
from vfdesk.modelling.training.image_store import ImageStore
from vfdesk.modelling.training.task import Task, TrainingSetup
from vfdesk.perimetry.grids import Indices
from vfdesk.subjects.photo.inference.anatomy import DiscFinder
from vfdesk.subjects.photo.training.anatomy_scores import sighting_answer, stated_box
from vfdesk.subjects.photo.training.cohort import PhotoExample

_KEPT_SIDE_PX = 256
_DECOYS = 2  # pictures of no eye in each batch


class FinderTask(Task[PhotoExample]):
    def __init__(self, setup: TrainingSetup) -> None:
        super().__init__(setup)
        self._pictures = ImageStore()  # by row
        self._truths: list[Tensor] = []  # x, y and side, where the picture runs from −1 to 1; whether left

    def take(self, example: PhotoExample) -> None:
        photo = example.photograph()
        box, retina = stated_box(example, photo), Retina.of(photo.pixels)
        x, y = retina.frame.from_photo(np.array([box.centre_x, box.centre_y])) * 2 - 1
        self._pictures[len(self.examples)] = retina.frame.cut(retina.image, _KEPT_SIDE_PX).transpose(2, 0, 1)
        truth = [x, y, 2 * box.side / retina.frame.side, example.eye is Eye.LEFT]
        self._truths.append(torch.tensor(truth, dtype=torch.float32))

    def loss(self, network: Network, rows: Indices) -> Tensor:
        truths = torch.stack([self._truths[row] for row in rows])
        pictures = _other_light(torch.from_numpy(self._pictures.stack(rows)) / 255)
        total = torch.zeros((), device=self.device)
        for view in self.architecture.views:
            seen, answers = _round_discs(pictures, truths, view)
            logits = network[view.name](seen.to(self.device))[:, 0]
            total = total + functional.binary_cross_entropy_with_logits(logits, answers.to(logits))
        seen, truths = _other_framings(pictures, truths)
        seen = torch.cat([seen, _decoys(_DECOYS)])
        truths = torch.cat([truths, torch.tensor([[9.0, 9.0, 0.5, 0.0]] * _DECOYS)])
        return total + _map_loss(network["finder"](seen.to(self.device)), truths.to(self.device))

    def answer(self, network: Network, rows: Indices) -> Answers:
        finder = DiscFinder(TorchBackend(network), self.architecture)
        return stacked([sighting_answer(self.examples[row], finder) for row in rows])

    def curve_error(self, network: Network, rows: Indices) -> float:
        """The error on a few rows only, since each is read from its file again."""
        return super().curve_error(network, rows[:: 1 + len(rows) // 16])

    def error(self, rows: Indices, answers: Answers) -> float:
        return float(np.median(answers["miss_boxes"]))


def _other_light(pictures: Tensor) -> Tensor:
    """Adds shadows, haze, and the bright rim that a small pupil leaves."""
    count, coarse_px = len(pictures), 32
    radii = torch.stack([_radii(coarse_px, *(0.15 * torch.randn(2)).tolist()) for _ in range(count)])[:, None]
    rim = torch.sigmoid((radii - per_picture(uniform(count, 0.8, 1.1))) * per_picture(uniform(count, 8, 30)))
    haze = rim * per_picture(uniform(count, 0, 0.9) * chance(count, 0.3)) + per_picture(
        uniform(count, -0.5, 0.2).relu()
    )
    gain = (per_picture(uniform(count, -0.6, 0.2)) + 0.3 * _clouds(count, 3, coarse_px)[:, :1]).exp()
    gain, haze = functional.interpolate(torch.cat([gain, haze], 1), _KEPT_SIDE_PX, mode="bilinear").split(
        1, 1
    )
    return torch.addcmul(haze * (pictures[:, :1] > 0.05), pictures, gain).clamp_(0, 1)


def _round_discs(pictures: Tensor, truths: Tensor, view: View) -> tuple[Tensor, Tensor]:
    """An orienter's view of each picture, and its right answer: a left eye, or upside down."""
    assert view.span_boxes
    count, is_left, tells_eye = len(pictures), truths[:, 3].bool(), view == EYE_VIEW
    side = truths[:, 2] * uniform(count, -0.15, 0.15).exp()
    centre = truths[:, :2] + 0.03 * torch.randn(count, 2) * side[:, None]
    centre[:, 0] += view.temporal_shift_boxes * side * torch.where(is_left, 1, -1)
    turn_rad = uniform(count, -1, 1) * (0.25 if tells_eye else 0.03)
    placement = placements(side * view.span_boxes / 2, turn_rad, centre)
    seen = functional.avg_pool2d(resampled(pictures, placement, 2 * view.side_px, "bilinear"), 2)
    seen = turned_over(_recoloured(seen), is_left, 3)

    # Add edges, so that the true one tells nothing: a straight one, and a narrow camera's round the disc.
    x, y = _steps(view.side_px)[None, :], _steps(view.side_px)[:, None]
    angle = per_picture(torch.where(chance(count, 0.5), uniform(count, 0, 2 * np.pi), np.pi))
    inside = x * angle.cos() + y * angle.sin() < per_picture(uniform(count, 0.5, 1.3))
    radii_boxes = _radii(view.side_px, 2 * view.temporal_shift_boxes / view.span_boxes) * view.span_boxes / 2
    inside &= radii_boxes < per_picture(uniform(count, 0.75, 3.0))
    mirrored, flipped = chance(count, 0.5) & tells_eye, chance(count, 0.5)
    return turned_over(
        turned_over(seen * inside, mirrored, 3), flipped, 2
    ), mirrored if tells_eye else flipped


def _recoloured(seen: Tensor) -> Tensor:
    tone = (0.25 * torch.randn(len(seen), 1, 1, 1) + 0.15 * torch.randn(len(seen), 3, 1, 1)).exp()
    lit = seen.amax(dim=1, keepdim=True) > 0.05
    return ((seen + 1e-3) ** tone * (0.2 * torch.randn(len(seen), 3, 1, 1)).exp()).clamp(0, 1) * lit


def _other_framings(pictures: Tensor, truths: Tensor) -> tuple[Tensor, Tensor]:
    """Narrower fields of view, centred on the disc or anywhere, in other colours, of either eye."""
    count = len(pictures)
    whole = chance(count, 0.4)
    span = torch.where(whole, uniform(count, 0.9, 1.2), uniform(count, 0.35, 0.85))
    anywhere = uniform(2 * count, -1, 1).view(-1, 2) * (1.08 - span).abs()[:, None]
    on_disc = truths[:, :2] + 0.2 * torch.randn(count, 2) * span[:, None]
    centre = torch.where((~whole & chance(count, 0.65))[:, None], on_disc, anywhere)
    placement = placements(span, uniform(count, -0.25, 0.25), centre)
    seen = functional.avg_pool2d(resampled(pictures, placement, 2 * FINDER_SIDE_PX, "bilinear"), 2)
    place = torch.linalg.solve(placement[:, :, :2], truths[:, :2] - centre)

    mirrored, turned = chance(count, 0.5), chance(count, 0.3)
    seen = turned_over(turned_over(seen, mirrored, 3), turned, 2)
    place = place * (1 - 2 * torch.stack([mirrored, turned], dim=1).float())
    is_left = truths[:, 3].bool() ^ mirrored

    aperture = _radii(FINDER_SIDE_PX) < per_picture(
        torch.where(chance(count, 0.5), uniform(count, 0.97, 1.1), 2.0)
    )
    hidden = (
        ~functional.grid_sample(aperture.float(), place.view(-1, 1, 1, 2), align_corners=False)
        .flatten()
        .bool()
    )
    place = torch.where(hidden[:, None], 9.0, place)
    return _recoloured(seen) * aperture, torch.cat(
        [place, (truths[:, 2] / span)[:, None], is_left[:, None]], 1
    )


def _decoys(count: int) -> Tensor:
    """Mottled pictures in a retina's colours, with bright spots and streaks but no vessels that meet."""
    texture = sum(_clouds(count, cells) * per_picture(uniform(count, 0, 0.5)) for cells in (3, 7, 16, 48))
    streaks = (-((_clouds(count, 6)[:, :1] * 12) ** 2)).exp() * per_picture(uniform(count, -0.7, 0.3))
    spot = torch.stack([_radii(FINDER_SIDE_PX, *uniform(2, -0.7, 0.7).tolist()) for _ in range(count)])[
        :, None
    ]
    glow = torch.sigmoid(
        (per_picture(uniform(count, 0.05, 0.3)) - spot) * per_picture(uniform(count, 15, 100))
    )
    assert isinstance(texture, Tensor)
    shade = 0.7 * texture[:, :1] + 0.3 * texture + streaks + glow * per_picture(uniform(count, 0, 1.2))
    pictures = torch.tensor([0.55, 0.28, 0.15]).view(1, 3, 1, 1) * shade.exp()
    return pictures.clamp(0, 1) * (
        _radii(FINDER_SIDE_PX) < per_picture(torch.where(chance(count, 0.5), 1.0, 2.0))
    )


def _clouds(count: int, cells: int, side_px: int = FINDER_SIDE_PX) -> Tensor:
    return functional.interpolate(torch.randn(count, 3, cells, cells), side_px, mode="bilinear")


def _steps(side: int) -> Tensor:
    return (torch.arange(side) + 0.5) / side * 2 - 1


def _radii(side: int, x: float = 0.0, y: float = 0.0) -> Tensor:
    return torch.hypot(_steps(side)[None, :] - x, _steps(side)[:, None] - y)


def _map_loss(maps: Tensor, truths: Tensor) -> Tensor:
    x, y, side, is_left = (column.view(-1, 1, 1) for column in truths.T)
    steps = _steps(maps.shape[-1]).to(maps.device)
    dx, dy = torch.broadcast_tensors(x - steps[None, None, :], y - steps[None, :, None])
    apart_boxes = torch.hypot(dx, dy) / side
    near = apart_boxes < 0.22
    # Cells on the disc's rim are neither right nor wrong.
    counted = near | (apart_boxes > 0.36)
    presence = functional.binary_cross_entropy_with_logits(maps[:, 0], near.float(), reduction="none")
    place = ((2 * maps[:, 1] - dx).abs() + (2 * maps[:, 2] - dy).abs()) / side
    size = (maps[:, 3] - (side / 2).log()).abs()
    eye = functional.binary_cross_entropy_with_logits(maps[:, 4], is_left.expand_as(dx), reduction="none")
    share = near / near.sum(dim=(1, 2), keepdim=True).clamp(min=1)
    return ((presence * counted).sum() / 6 + ((4 * place + 3 * size + eye) * share).sum()) / len(maps)
