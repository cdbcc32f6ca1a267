import numpy as np
import pytest
from PIL import Image, ImageOps

from tests.photographs import left_fundus
from vfdesk.errors import RefusalError
from vfdesk.imaging.disc_box import DiscBox
from vfdesk.imaging.registration import aligned_photograph

BOX = DiscBox(0.16, 0.455, 0.3)


def test_a_turned_shifted_and_smaller_photograph_is_laid_back():
    fixed, width = left_fundus(), left_fundus().width
    centre = BOX.centre_x * width, BOX.centre_y * width
    moving = fixed.rotate(7, Image.BICUBIC, center=centre, translate=(0.05 * width, 0)).resize((1000, 1000))
    roughly = DiscBox(0.22, 0.445, 0.32)
    result = aligned_photograph(np.asarray(moving), roughly, np.asarray(fixed), BOX)
    near_disc = np.s_[450:850, 120:450, 1]
    assert np.corrcoef(result[near_disc].ravel(), np.asarray(fixed)[near_disc].ravel())[0, 1] > 0.99


def test_other_vessels_are_not_forced_to_match():
    other = np.asarray(ImageOps.flip(left_fundus()))
    with pytest.raises(RefusalError, match="do not match"):
        aligned_photograph(other, DiscBox(0.16, 0.545, 0.3), np.asarray(left_fundus()), BOX)
