"""Small networks, trained from nothing, that find the disc, orient the picture and outline the disc."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from vfdesk.imaging.retina import LIT_LEVEL


def _layer(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()
    )


def _doubled(maps: Tensor) -> Tensor:
    return functional.interpolate(maps, scale_factor=2.0, mode="bilinear")


class Finder(nn.Module):
    """See `imaging.disc_finding.FinderNetwork` for the maps that it gives."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(_layer(3, 16, 2), _layer(16, 24, 2), _layer(24, 40, 2), _layer(40, 40))
        self.coarse = nn.Sequential(_layer(40, 64, 2), _layer(64, 64), _layer(64, 64), _layer(64, 40))
        self.whole = nn.Conv2d(40, 40, 1)
        self.maps = nn.Sequential(_layer(40, 40), nn.Conv2d(40, 5, 1))

    def forward(self, rgb: Tensor) -> Tensor:
        lit = (rgb.amax(dim=1, keepdim=True) > LIT_LEVEL / 255).to(rgb.dtype)
        count = lit.sum(dim=(2, 3), keepdim=True) + 1
        centred = (rgb - (rgb * lit).sum(dim=(2, 3), keepdim=True) / count) * lit
        fine = self.fine(centred / ((centred**2).sum(dim=(2, 3), keepdim=True) / count + 1e-4).sqrt())
        coarse = self.coarse(fine)
        raw = self.maps(fine + _doubled(coarse) + self.whole(coarse.mean(dim=(2, 3), keepdim=True)))
        # Scaled so that an untrained network starts near typical answers.
        return torch.cat([raw[:, :1] - 3, raw[:, 1:3] * 0.05, raw[:, 3:4] * 0.3 - 1, raw[:, 4:]], dim=1)


class Orienter(nn.Module):
    """One logit from a circular view, which it divides by its own blur so that only the pattern counts."""

    def __init__(self, side_px: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(_layer(4, 16, 2), _layer(16, 24, 2), _layer(24, 32), _layer(32, 48, 2), _layer(48, 48, 2)),
            *(nn.Flatten(), nn.Dropout(0.2), nn.Linear(48 * (side_px // 16) ** 2, 1)),
        )
        steps = (torch.arange(side_px) + 0.5) / side_px - 0.5
        self.register_buffer("circle", (torch.hypot(steps, steps[:, None]) < 0.5).float())
        for name, sigma_px in (("near", 2.0), ("far", 12.0)):
            self.register_buffer(
                name, (-0.5 * ((steps - steps[:, None]) * side_px / sigma_px) ** 2).softmax(1)
            )

    def forward(self, rgb: Tensor) -> Tensor:
        def blurred(planes: Tensor, name: str) -> Tensor:
            weights = self.get_buffer(name)
            return weights @ planes @ weights.T

        lit = (rgb.amax(dim=1, keepdim=True) > LIT_LEVEL / 255).to(rgb.dtype) * self.get_buffer("circle")
        inner = (blurred(lit, "near") > 0.9).to(rgb.dtype)
        red_green = (rgb[:, :2] + 0.02).log() * inner
        bands = [red_green - blurred(red_green, n) / (blurred(inner, n) + 1e-3) for n in ("near", "far")]
        contrast = torch.cat(bands, dim=1) * inner
        spread = contrast.abs().sum(dim=(2, 3), keepdim=True) / (inner.sum(dim=(2, 3), keepdim=True) + 1)
        return self.layers((contrast / (2 * spread + 1e-3)).clamp(-3, 3))


class Outliner(nn.Module):
    """A U-Net that gives the logits of disc and cup, at half the input's resolution."""

    def __init__(self) -> None:
        super().__init__()
        widths = (3, 12, 24, 40, 56)
        self.down = nn.ModuleList(
            nn.Sequential(_layer(widths[i], widths[i + 1], 2), _layer(widths[i + 1], widths[i + 1]))
            for i in range(4)
        )
        self.up = nn.ModuleList(_layer(widths[i + 1], widths[i]) for i in (3, 2, 1))
        self.masks = nn.Sequential(_layer(12, 12), nn.Conv2d(12, 2, 1))

    def forward(self, planes: Tensor) -> Tensor:
        skips = []
        for step in self.down:
            planes = step(planes)
            skips.append(planes)
        for step, skip in zip(self.up, reversed(skips[:-1]), strict=True):
            planes = _doubled(step(planes)) + skip
        return self.masks(planes) * 3
