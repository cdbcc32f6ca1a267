"""`finder`: where the disc is, how large its box is, and which eye this is."""

from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from vfdesk.exams.identity import Eye
from vfdesk.imaging.disc_finding import FINDER_SIDE_PX
from vfdesk.imaging.retina import Retina
from vfdesk.inference.torch_backend import TorchBackend
from vfdesk.networks.network import Network
from vfdesk.perimetry.grids import Indices
from vfdesk.training.anatomy_scores import sighting_answer, stated_box
from vfdesk.training.augment import chance, each, placements, resampled, turned_over, uniform
from vfdesk.training.family import Setup
from vfdesk.training.held_out import Answers, stacked
from vfdesk.training.image_store import ImageStore
from vfdesk.training.photo_cohort import PhotoExample
from vfdesk.training.tasks.base import Task

_KEPT_SIDE_PX = 320
_DECOYS = 2  # pictures of no eye in each batch


class FinderTask(Task[PhotoExample]):
    def __init__(self, setup: Setup) -> None:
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
        pictures, truths = _other_cameras(
            torch.from_numpy(self._pictures.stack(rows)),
            torch.stack([self._truths[row] for row in rows]),
        )
        pictures = torch.cat([pictures, _decoys(_DECOYS)])
        truths = torch.cat([truths, torch.tensor([[9.0, 9.0, 0.5, 0.0]] * _DECOYS)])
        return _map_loss(network["finder"](pictures.to(self.device)), truths.to(self.device))

    def answer(self, network: Network, rows: Indices) -> Answers:
        run = partial(TorchBackend(network).run, "finder")
        return stacked([sighting_answer(self.examples[row], run) for row in rows])

    def error(self, rows: Indices, answers: Answers) -> float:
        return float(np.median(answers["miss_boxes"]))


def _other_cameras(pictures: Tensor, truths: Tensor) -> tuple[Tensor, Tensor]:
    """Narrower fields of view, centred on the disc or anywhere, in other colours, of either eye."""
    count = len(pictures)
    whole = chance(count, 0.4)
    span = torch.where(whole, uniform(count, 0.9, 1.2), uniform(count, 0.35, 0.85))
    anywhere = uniform(2 * count, -1, 1).view(-1, 2) * (1.08 - span).abs()[:, None]
    on_disc = truths[:, :2] + 0.2 * torch.randn(count, 2) * span[:, None]
    centre = torch.where((~whole & chance(count, 0.65))[:, None], on_disc, anywhere)
    placement = placements(span, uniform(count, -0.25, 0.25), centre)
    seen = functional.avg_pool2d(resampled(pictures / 255, placement, 2 * FINDER_SIDE_PX, "bilinear"), 2)
    place = torch.linalg.solve(placement[:, :, :2], truths[:, :2] - centre)

    mirrored, turned = chance(count, 0.5), chance(count, 0.3)
    seen = turned_over(turned_over(seen, mirrored, 3), turned, 2)
    place = place * (1 - 2 * torch.stack([mirrored, turned], dim=1).float())
    is_left = truths[:, 3].bool() ^ mirrored

    lit = seen.amax(dim=1, keepdim=True) > 0.05
    tone = (0.25 * torch.randn(count, 1, 1, 1) + 0.15 * torch.randn(count, 3, 1, 1)).exp()
    seen = seen**tone * (0.2 * torch.randn(count, 3, 1, 1) + 0.3 * _clouds(count, 3)[:, :1]).exp()
    aperture = _radii(FINDER_SIDE_PX) < each(torch.where(chance(count, 0.5), uniform(count, 0.97, 1.1), 2.0))
    hidden = (
        ~functional.grid_sample(aperture.float(), place.view(-1, 1, 1, 2), align_corners=False)
        .flatten()
        .bool()
    )
    place = torch.where(hidden[:, None], 9.0, place)
    return seen.clamp(0, 1) * lit * aperture, torch.cat(
        [place, (truths[:, 2] / span)[:, None], is_left[:, None]], 1
    )


def _decoys(count: int) -> Tensor:
    """Mottled pictures in a retina's colours, with bright spots and streaks but no vessels that meet."""
    texture = sum(_clouds(count, cells) * each(uniform(count, 0, 0.5)) for cells in (3, 7, 16, 48))
    streaks = (-((_clouds(count, 6)[:, :1] * 12) ** 2)).exp() * each(uniform(count, -0.7, 0.3))
    spot = torch.stack([_radii(FINDER_SIDE_PX, *uniform(2, -0.7, 0.7).tolist()) for _ in range(count)])[
        :, None
    ]
    glow = torch.sigmoid((each(uniform(count, 0.05, 0.3)) - spot) * each(uniform(count, 15, 100)))
    assert isinstance(texture, Tensor)
    shade = 0.7 * texture[:, :1] + 0.3 * texture + streaks + glow * each(uniform(count, 0, 1.2))
    pictures = torch.tensor([0.55, 0.28, 0.15]).view(1, 3, 1, 1) * shade.exp()
    return pictures.clamp(0, 1) * (_radii(FINDER_SIDE_PX) < each(torch.where(chance(count, 0.5), 1.0, 2.0)))


def _clouds(count: int, cells: int) -> Tensor:
    return functional.interpolate(torch.randn(count, 3, cells, cells), FINDER_SIDE_PX, mode="bilinear")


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
