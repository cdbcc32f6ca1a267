import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from vfdesk.errors import RefusalError
from vfdesk.imaging.cutout import Cutout, pixel_centres
from vfdesk.imaging.outlines import Outlines, closed_curve
from vfdesk.imaging.retina import Retina

cutouts = st.builds(Cutout, st.floats(0.2, 0.8), st.floats(0.1, 0.6), st.floats(0.2, 1.4), st.booleans())


@given(cutouts, st.floats(0.2, 0.8), st.floats(0.2, 0.8))
def test_a_spot_is_cut_where_the_coordinates_say(cutout, own_x, own_y):
    x, y = cutout.to_photo(np.array([own_x, own_y]))
    columns, rows = np.meshgrid((np.arange(400) + 0.5) / 400, (np.arange(300) + 0.5) / 400)
    spot = np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * (0.02 * cutout.side) ** 2))
    if not (0.1 < x < 0.9 and 0.1 < y < 0.65):
        return
    piece = cutout.cut(Image.fromarray((255 * spot).astype(np.uint8)).convert("RGB"), 64)[..., 0]
    centre = piece.ravel() @ pixel_centres(64).reshape(-1, 2) / piece.sum()
    assert centre == pytest.approx([own_x, own_y], abs=0.005)
    assert cutout.from_photo(np.array([x, y])) == pytest.approx([own_x, own_y])


@pytest.mark.parametrize("surround", [0, 255])
def test_the_frame_is_the_lit_circle_whatever_surrounds_it(surround):
    columns, rows = np.meshgrid(np.arange(900), np.arange(600))
    inside = np.hypot(columns - 500, rows - 300) < 270
    pixels = np.where(inside[..., None], [180, 90, 40], surround).astype(np.uint8)
    pixels[280:320, 480:520] = 255  # a cup
    pixels[10:20, 20:120] = 255  # lettering
    retina = Retina.of(pixels)
    frame = np.array([retina.frame.centre_x, retina.frame.centre_y, retina.frame.side]) * 900
    assert frame == pytest.approx([500, 300, 540], abs=14)
    assert retina.image.getpixel((500, 300)) == (255, 255, 255)


def ellipse(half_width, half_height):
    x, y = (pixel_centres(96) - 0.5).transpose(2, 0, 1)
    return (np.hypot(x / half_width, y / half_height) < 1).astype(float)


@given(st.floats(0.3, 0.9), st.floats(0.8, 1.0))
def test_the_cup_to_disc_ratio_is_that_of_the_heights(ratio, cup_width_share):
    disc, cup = ellipse(0.27, 0.3), ellipse(0.27 * ratio * cup_width_share, 0.3 * ratio)
    outlines = Outlines.from_masks(disc, cup, Cutout(0.7, 0.4, 0.2, mirrored=True))
    assert outlines.vertical_cup_to_disc == pytest.approx(ratio, abs=0.035)
    assert np.ptp(closed_curve(outlines.disc), axis=0) == pytest.approx([0.108, 0.12], rel=0.03)
    outlines.check()


def test_a_cup_outside_its_disc_is_refused():
    outlines = Outlines.from_masks(ellipse(0.3, 0.3), ellipse(0.2, 0.2), Cutout(0.5, 0.5, 1))
    outlines.cup[0, 0] += 0.2
    with pytest.raises(RefusalError, match="outside the disc"):
        outlines.check()
