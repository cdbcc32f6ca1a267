"""DICOM Ophthalmic Visual Field Static Perimetry Measurements (PS3.3 C.8.26)."""

import math
import re
from collections.abc import Iterator

import numpy as np
from pydicom import Dataset, uid

from vfdesk import SIMULATED_NOTICE
from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import DeviceFigures, FieldTest, Reliability
from vfdesk.exams.identity import Eye
from vfdesk.exams.reading import Reading
from vfdesk.formats import dicom_codes as codes
from vfdesk.formats import perimeters
from vfdesk.formats.dicom import (
    device_of,
    eye_of,
    first_item,
    identity_of,
    items_of,
    refusing_damage,
    text_of,
    visit_of,
)
from vfdesk.formats.dicom_extras import with_extras
from vfdesk.formats.files import of_type
from vfdesk.formats.perimeters import Point, share_from_percent, share_of, stated_percent, unsupported
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import Floats, Grid, Scale
from vfdesk.phrases import phrase

_AGE_CORRECTED = "AgeCorrectedSensitivityDeviation"
_PATTERN_CORRECTED = "GeneralizedDefectCorrectedSensitivityDeviation"


def is_perimetry(dataset: Dataset) -> bool:
    return dataset.SOPClassUID == uid.OphthalmicVisualFieldStaticPerimetryMeasurementsStorage


def read_dicom_perimetry(dataset: Dataset) -> Reading[FieldTest]:
    with refusing_damage():
        _check_kind(dataset)
        if (eye := eye_of(dataset)) is None:
            raise perimeters.eye_not_stated()
        field = _field(dataset, eye)
        identity, (when, time_of_day) = identity_of(dataset), visit_of(dataset)
        is_octopus = field.scale is Scale.OCTOPUS
        normal_db = _octopus_normal_db(dataset, eye, field) if is_octopus else None
        test = FieldTest(
            field.grid,
            field.scale,
            field,
            age_years=perimeters.age_on(when.date if when else None, identity.birth_date) or _age(dataset),
            time_of_day=time_of_day,
            strategy=_strategy(dataset),
            duration_s=_number(dataset, "VisualFieldTestDuration") or None,
            perimeter=device_of(dataset),
            reliability=_reliability(dataset),
            normal_db=normal_db,
            device_figures=(
                _octopus_figures(dataset, field, normal_db)
                if is_octopus
                else _humphrey_figures(dataset, eye, field.grid)
            ),
        )
        simulated = SIMULATED_NOTICE in text_of(dataset, "CommentsOnThePerformedProcedureStep")
        return Reading(
            perimeters.checked_test(with_extras(test, dataset)), identity, eye, when, simulated=simulated
        )


def _number(dataset: Dataset, keyword: str) -> float | None:
    """The shortest decimal that fits the 32 bits stored: 25.3, not 25.2999992."""
    value = of_type(dataset.get(keyword), int | float | None)
    return None if value is None or not math.isfinite(value) else float(str(np.float32(value)))


def _protocol(dataset: Dataset) -> Iterator[tuple[str, str]]:
    """Values and meanings of the codes that describe the test, wherever the maker has nested them."""
    for item in items_of(dataset, "PerformedProtocolCodeSequence"):
        nested = (code for element in item.iterall() if element.VR == "SQ" for code in element.value)
        yield from ((text_of(code, "CodeValue"), text_of(code, "CodeMeaning")) for code in (item, *nested))


def _check_kind(dataset: Dataset) -> None:
    protocol = dict(_protocol(dataset))
    if text_of(dataset, "MeasurementLaterality") == "B":
        raise unsupported("a binocular test")
    if codes.SCREENING_VALUES & protocol.keys():
        raise unsupported("a screening test, without thresholds")
    if codes.BLUE_ON_YELLOW_VALUE in protocol:
        raise unsupported("a blue-on-yellow test")
    for keyword in ("StimulusColorCodeSequence", "BackgroundIlluminationColorCodeSequence"):
        code = first_item(dataset, keyword)
        colour = text_of(code, "CodeMeaning").lower()
        if code and text_of(code, "CodeValue") not in codes.WHITE_VALUES and colour != "white":
            raise unsupported(f"a test with {colour or 'coloured'} light")


def _stimulus_size(dataset: Dataset) -> str:
    if not (area_deg2 := _number(dataset, "StimulusArea")):
        return "III"
    for size, usual_deg2 in codes.STIMULUS_AREA_DEG2.items():
        if 0.5 < area_deg2 / usual_deg2 < 2:
            return size
    raise unsupported(f"a test with a stimulus of {area_deg2:g} square degrees, which is not size III or V")


def _scale(dataset: Dataset) -> Scale | None:
    """Every Humphrey has one scale. An Octopus's depends on its model and its settings."""
    makers_scale = perimeters.scale_of_maker(device_of(dataset))
    brightest = _number(dataset, "MaximumStimulusLuminance")
    if makers_scale is Scale.HUMPHREY or not brightest:
        return makers_scale
    for scale in [makers_scale] if makers_scale else Scale:
        cd_m2 = codes.BRIGHTEST_CD_M2[scale]
        # No scale is π times another, so a value in apostilbs cannot be mistaken.
        if any(math.isclose(brightest, value, rel_tol=0.05) for value in (cd_m2, cd_m2 * math.pi)):
            return scale
    raise RefusalError(
        phrase(
            "The perimeter's brightest stimulus, {:g} cd/m², fits no decibel scale that vfdesk knows",
            brightest,
        ),
        "Give a test from a Humphrey, or from an Octopus at 4,000 asb",
    )


def _located(item: Dataset, value: float | None) -> Point:
    stated = item.VisualFieldTestPointXCoordinate, item.VisualFieldTestPointYCoordinate
    x_deg, y_deg = (float(of_type(each, int | float | str)) for each in stated)
    return x_deg, y_deg, math.nan if value is None else value


def _sensitivity_db(item: Dataset, no_is_a_miss: bool) -> float | None:
    first = -1.0 if text_of(item, "StimulusResults") == "NOT SEEN" else _number(item, "SensitivityValue")
    retest, seen_again = _number(item, "RetestSensitivityValue"), text_of(item, "RetestStimulusSeen")
    if seen_again == "NO":
        retest = -1.0 if no_is_a_miss else None
    elif not (seen_again or retest):
        retest = None  # a bare 0 may equally mean that the point was not tested again
    return first if first is None or retest is None else perimeters.mean_of_repeats([first, retest])


def _field(dataset: Dataset, eye: Eye) -> Field:
    items = items_of(dataset, "VisualFieldTestPointSequence")
    # A Humphrey marks only the points that it tested again. A writer that marks all says NO of the others.
    no_is_a_miss = not all(text_of(item, "RetestStimulusSeen") for item in items)
    points = [_located(item, _sensitivity_db(item, no_is_a_miss)) for item in items]
    foveal_db = _number(dataset, "FovealSensitivity")
    if text_of(dataset, "FovealSensitivityMeasured") == "YES" and foveal_db is not None:
        points += [] if any(x == y == 0 for x, y, _ in points) else [(0, 0, foveal_db)]
    field = perimeters.field_from_points(points, eye, _scale(dataset))
    return perimeters.field_of_size(field, _stimulus_size(dataset))


def _strategy(dataset: Dataset) -> str:
    names = {code.value: name for name, code in codes.STRATEGIES.items()}
    for value, meaning in _protocol(dataset):
        if value in names or "strategy" in meaning.lower():
            return names.get(value) or re.sub(r"^Visual Field | (Test )?Strategy$", "", meaning)
    return ""


def _age(dataset: Dataset) -> float | None:
    match = re.fullmatch(r"(\d{1,3})Y", text_of(dataset, "PatientAge"))
    return float(match[1]) if match and 0 < int(match[1]) <= perimeters.MAX_AGE_YEARS else None


def _reliability(dataset: Dataset) -> Reliability:
    trials, fixation = (
        first_item(dataset, "VisualFieldCatchTrialSequence"),
        first_item(dataset, "FixationSequence"),
    )

    def rate(sign: str) -> float | None:
        if text_of(trials, f"False{sign}sEstimateFlag") != "NO":
            share = share_from_percent(_number(trials, f"False{sign}sEstimate"))
            if share is not None:
                return share
        return share_of(
            _number(trials, f"False{sign}sQuantity"), _number(trials, f"{sign}CatchTrialsQuantity")
        )

    losses = share_of(
        _number(fixation, "PatientNotProperlyFixatedQuantity"), _number(fixation, "FixationCheckedQuantity")
    )
    return Reliability(rate("Positive"), rate("Negative"), losses)


def _normals(dataset: Dataset, keyword: str) -> list[Point]:
    return [
        _located(item, _number(first_item(item, "VisualFieldTestPointNormalsSequence"), keyword))
        for item in dataset.VisualFieldTestPointSequence
    ]


def _deviations(dataset: Dataset, name: str, eye: Eye, grid: Grid) -> Floats | None:
    return perimeters.deviations_on_grid(_normals(dataset, f"{name}Value"), eye, grid)


def _index(dataset: Dataset, name: codes.Code) -> Dataset:
    for index in items_of(dataset, "VisualFieldGlobalResultsIndexSequence"):
        observation = first_item(index, "DataObservationSequence")
        if text_of(first_item(observation, "ConceptNameCodeSequence"), "CodeValue") == name.value:
            return observation
    return Dataset()


def _humphrey_figures(dataset: Dataset, eye: Eye, grid: Grid) -> DeviceFigures | None:
    results = first_item(dataset, "ResultsNormalsSequence")
    numbers = (
        _number(results, "GlobalDeviationFromNormal"),
        _number(results, "LocalizedDeviationFromNormal"),
        stated_percent(_number(_index(dataset, codes.VISUAL_FIELD_INDEX), "NumericValue")),
    )
    code = first_item(_index(dataset, codes.HEMIFIELD_TEST), "ConceptCodeSequence")
    in_english = {result.value: result.meaning for result in codes.HEMIFIELD_RESULTS}
    in_english[codes.WITHIN_LIMITS_SRT_VALUE] = perimeters.WITHIN_LIMITS
    hemifield = in_english.get(text_of(code, "CodeValue")) or text_of(code, "CodeMeaning").capitalize()
    names = (_AGE_CORRECTED, _PATTERN_CORRECTED)
    td_db, pd_db = (_deviations(dataset, name, eye, grid) for name in names)
    if not hemifield and all(figure is None for figure in (*numbers, td_db, pd_db)):
        return None
    md_level, psd_level = (
        perimeters.index_level(_number(first_item(results, f"{name}Sequence"), name))
        for name in ("GlobalDeviationProbability", "LocalizedDeviationProbability")
    )
    td_levels, pd_levels = (
        perimeters.levels_on_grid(_normals(dataset, f"{name}ProbabilityValue"), eye, grid) for name in names
    )
    return DeviceFigures(*numbers, hemifield, td_db, pd_db, md_level, psd_level, td_levels, pd_levels)


def _octopus_normal_db(dataset: Dataset, eye: Eye, field: Field) -> Floats | None:
    """The normal values, from the deviations.

    An Octopus counts loss as positive and DICOM fixes no sign, so the sign that gives the smoother hill of
    vision is taken.
    """
    deviations = _deviations(dataset, _AGE_CORRECTED, eye, field.grid)
    if deviations is None:
        return None
    scored = ~field.grid.blind_spot
    hills = [hill for hill in (field.db - deviations, field.db + deviations) if (hill[scored] > 0).all()]
    return min(hills, key=lambda hill: float(hill[scored].std())).round(4) if hills else None


def _octopus_figures(dataset: Dataset, field: Field, normal_db: Floats | None) -> DeviceFigures | None:
    """The mean deviation is kept only where the points confirm its sign."""
    results = first_item(dataset, "ResultsNormalsSequence")
    stated_db = _number(results, "GlobalDeviationFromNormal")
    if stated_db is None or normal_db is None:
        return None
    signed_db = math.copysign(stated_db, float(np.nanmean(field.index_db - normal_db)))
    return DeviceFigures(signed_db, _number(results, "LocalizedDeviationFromNormal"))
