import io
from dataclasses import replace

import numpy as np
import pytest
import skimage.data
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from tests.photographs import as_photograph, estimator, left_fundus
from vfdesk.errors import RefusalError
from vfdesk.exams.estimate_wording import glaucoma_text
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye, Sex
from vfdesk.exams.photograph import Mend, MendableError
from vfdesk.imaging.cutout import Cutout
from vfdesk.imaging.disc_box import DiscBox


def examine(image, eye=Eye.LEFT, **corrections):
    return estimator().examine(as_photograph(image), eye, **corrections)


@pytest.fixture(scope="module")
def examined():
    return examine(left_fundus())


def test_the_disc_is_found_where_it_is(examined):
    assert (examined.box.centre_x, examined.box.centre_y) == pytest.approx((0.16, 0.455), abs=0.03)


def test_every_value_lies_inside_its_interval(examined):
    estimate = examined.estimate()
    assert (estimate.low_db <= estimate.field.db).all() and (estimate.field.db <= estimate.high_db).all()
    assert (estimate.high_db - estimate.low_db).min() > 3
    assert estimate.ms_interval_db[0] < estimate.field.mean_sensitivity_db < estimate.ms_interval_db[1]
    assert (np.diff(estimate.ms_quantiles_db) >= 0).all()


def test_a_mirrored_left_eye_is_a_right_eye_with_the_same_field(examined):
    mirrored = examine(ImageOps.mirror(left_fundus()), Eye.RIGHT)
    assert mirrored.estimate().field.db == pytest.approx(examined.estimate().field.db, abs=0.3)


def test_size_and_margins_do_not_change_the_estimate(examined):
    large = Image.new("RGB", (4200, 2800))
    large.paste(left_fundus().resize((2700, 2700)), (900, 40))
    assert examine(large).estimate().field.db == pytest.approx(examined.estimate().field.db, abs=1.0)


def orange_ball():
    picture = Image.new("RGB", (900, 900))
    ImageDraw.Draw(picture).ellipse((10, 10, 890, 890), fill=(190, 90, 40))
    ImageDraw.Draw(picture).ellipse((150, 390, 260, 500), fill=(255, 220, 150))
    return picture


def grainy():
    pixels = np.asarray(left_fundus())
    noise = np.random.default_rng(0).normal(0, 60, pixels.shape) * (pixels.max(axis=2, keepdims=True) > 20)
    return Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8))


def without_disc():
    return Image.fromarray(Cutout(0.6, 0.5, 0.5).cut(left_fundus(), 700))


REFUSED = {
    "black": (lambda: Image.new("RGB", (800, 800), (2, 1, 3)), "black"),
    "dark": (lambda: left_fundus().point(lambda level: level * 0.12), "too dark"),
    "white": (lambda: Image.new("RGB", (800, 800), "white"), "not a colour fundus"),
    "grey": (lambda: left_fundus().convert("L"), "grey"),
    "blurred": (lambda: left_fundus().filter(ImageFilter.GaussianBlur(12)), "blurred"),
    "grainy": (grainy, "grainy"),
    "tiny": (lambda: left_fundus().resize((120, 120)), "full-size"),
    "portrait": (lambda: Image.fromarray(skimage.data.astronaut()), "not a fundus"),
    "coffee": (lambda: Image.fromarray(skimage.data.coffee()), "not a fundus"),
    "ball": (orange_ball, "fundus"),
    "macula": (without_disc, "No optic disc"),
    "other eye": (lambda: ImageOps.mirror(left_fundus()), "other eye"),
}


@pytest.mark.parametrize(("make", "cause"), REFUSED.values(), ids=list(REFUSED))
def test_what_cannot_be_judged_is_refused(make, cause):
    with pytest.raises(RefusalError, match=cause):
        examine(make())


def test_a_corrected_box_is_used_but_must_hold_the_disc(examined):
    moved = DiscBox(examined.box.centre_x + 0.03, examined.box.centre_y, examined.box.side)
    corrected = examine(left_fundus(), box=moved)
    assert corrected.box == moved
    assert not np.array_equal(corrected.estimate().field.db, examined.estimate().field.db)
    with pytest.raises(RefusalError, match="does not frame"):
        examine(left_fundus(), box=DiscBox(0.7, 0.5, moved.side))


def test_a_narrow_disc_centred_photograph_is_judged_by_its_disc(public_data):
    image = Image.open(public_data / "grape/photos/100_OD_1.jpg")
    whole = examine(image, Eye.RIGHT)
    narrow = Image.fromarray(Cutout(whole.box.centre_x, whole.box.centre_y, 0.56).cut(image, 1000))
    estimate = examine(narrow, Eye.RIGHT).estimate()
    assert estimate.model.name == "ensemble"
    assert estimate.field.mean_sensitivity_db == pytest.approx(
        whole.estimate().field.mean_sensitivity_db, abs=1.5
    )
    with pytest.raises(RefusalError, match="other eye"):
        examine(narrow, Eye.LEFT)


def test_another_makers_colours_give_much_the_same_field(examined):
    tinted = np.asarray(left_fundus()) * np.array([0.85, 1.15, 1.3])
    estimate = examine(Image.fromarray(tinted.clip(0, 255).astype(np.uint8))).estimate()
    assert estimate.field.db == pytest.approx(examined.estimate().field.db, abs=1.5)


def test_a_picture_unlike_the_training_data_is_refused_or_widened(examined):
    file = io.BytesIO()
    left_fundus().resize((500, 500)).save(file, "JPEG", quality=3)
    try:
        estimate = examine(Image.open(file)).estimate()
    except RefusalError as refusal:
        assert "unlike" in str(refusal)
    else:
        assert np.ptp(estimate.ms_interval_db) > 1.2 * np.ptp(examined.estimate().ms_interval_db)
        assert "unlike" in " ".join(estimate.notes)


def test_history_is_used_as_far_as_the_model_knows_it(examined):
    history = History(55, 18, None, Sex.FEMALE, findings={"floaters": True})
    estimate = examined.estimate(history)
    assert estimate.model.name == "history"
    assert set(estimate.inputs_used) == {"image", "age", "iop", "sex"}
    assert estimate.inputs_unused == ("floaters",)
    assert examined.estimate(History(findings={"floaters": True})).model.name == "ensemble"


@pytest.mark.parametrize(
    ("history", "named"),
    [(History(age_years=88, iop_mmhg=15), "Age 88"), (History(age_years=40, cct_um=850), "CCT 850")],
)
def test_an_input_outside_the_range_falls_back_and_says_so(examined, history, named):
    estimate = examined.estimate(history)
    assert estimate.inputs_used == ("image",)
    assert any(named in note and "photograph alone" in note for note in estimate.notes)
    assert np.array_equal(estimate.field.db, examined.estimate().field.db)


def test_looking_ahead_stays_within_the_horizon(examined):
    estimate = examined.estimate(years_ahead=examined.horizon_years)
    assert estimate.inputs_used == ("image", "years") and examined.horizon_years >= 3
    assert not np.array_equal(estimate.field.db, examined.estimate(years_ahead=1).field.db)
    for years in (examined.horizon_years + 0.1, -1, float("nan")):
        with pytest.raises(RefusalError, match="outside the range"):
            examined.estimate(years_ahead=years)


@pytest.mark.parametrize(
    ("name", "cause", "mend", "eye"),
    [
        ("fundus_os_stereo_pair", "stereo pair, and of the other eye", Mend.LEFT_HALF, Eye.LEFT),
        ("fundus_od_upside_down", "upside down", Mend.TURN, Eye.RIGHT),
    ],
)
def test_a_picture_that_can_be_mended_says_how(public_data, name, cause, mend, eye):
    image = Image.open(public_data / "failing" / "photographs" / f"{name}.jpg")
    with pytest.raises(MendableError, match=cause) as refused:
        examine(image, Eye.RIGHT)
    with pytest.raises(MendableError):
        examine(image, Eye.LEFT)
    assert mend in refused.value.mends
    assert estimator().examine(as_photograph(image).mended(mend), eye).estimate().glaucoma


def test_a_disc_centred_picture_of_the_other_eye_is_refused(public_data):
    image = Image.open(public_data / "failing" / "photographs" / "fundus_os_disc_centred.jpg")
    with pytest.raises(RefusalError, match="other eye"):
        examine(image, Eye.RIGHT)


def test_saving_a_photograph_again_moves_no_point_by_half_a_decibel(examined):
    left_fundus().save(file := io.BytesIO(), "JPEG", quality=85)
    assert examine(Image.open(file)).estimate().field.db == pytest.approx(
        examined.estimate().field.db, abs=0.5
    )


def test_a_low_chance_of_glaucoma_does_not_rule_it_out(examined):
    chance = examined.estimate().glaucoma
    assert 0.02 <= chance.probability <= 0.98 and chance.prevalence == 0.5
    assert "does not rule glaucoma out" in glaucoma_text(replace(chance, probability=0.02, threshold=0.3))


def test_an_unfamiliar_picture_widens_the_interval_only_toward_loss(examined):
    calibration, raw_db = examined.image_model.calibration, np.full((1, 59), 22.0)
    usual, odd = (
        calibration.apply(raw_db, np.zeros(1), np.array([share * calibration.usual_novelty]))
        for share in (0.5, 1.3)
    )
    assert (odd.low_db < usual.low_db).all() and odd.high_db == pytest.approx(usual.high_db)
