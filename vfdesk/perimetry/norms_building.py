"""Builds norms from a cohort of healthy tests."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.perimetry import hemifield, indices
from vfdesk.perimetry.analysis import global_deviations_db
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import GRID_24_2, Floats, Scale
from vfdesk.perimetry.norms import LEVELS_PERCENT, Norms
from vfdesk.perimetry.quantiles import percentiles, person_weights
from vfdesk.perimetry.sectors import usual_regions
from vfdesk.phrases import joined, phrase

MIN_PEOPLE = 50
MIN_AGE_SPAN_YEARS = 30
MIN_PEOPLE_AT_EACH_END = 5  # in the youngest and in the oldest third of the ages
_SCOTOMA_DEPTH_DB, _SCOTOMA_POINTS = 12.0, 3


@dataclass(frozen=True, slots=True)
class HealthyTest:
    person: str
    age_years: float
    field: Field


def build_norms(tests: Sequence[HealthyTest], name: str, source: str) -> Norms:
    """Builds norms from complete tests of one kind. Each person counts once, however often tested."""
    _check_cohort(tests)
    grid, scale = tests[0].field.grid, tests[0].field.scale
    if grid.stimulus_size != "III":
        raise RefusalError(
            "These tests are of size V, for which vfdesk keeps no norms", "Give size III tests"
        )
    values_db, ages_years, weights = _columns(tests)
    intercept_db, slope = _hill_of_vision(values_db, ages_years, weights, np.hypot(*grid.xy_deg.T))
    td_db = values_db - intercept_db - ages_years[:, None] * slope
    _check_healthy(tests, td_db)
    pd_db = td_db - indices.general_height_db(td_db)[:, None]
    (sd_td_db, td_limits_db), (sd_pd_db, pd_limits_db) = (_pointwise(d, weights) for d in (td_db, pd_db))
    norms = Norms(
        name=name,
        source=source,
        grid=grid,
        scale=scale,
        people=len({test.person for test in tests}),
        youngest_years=float(ages_years.min()),
        oldest_years=float(ages_years.max()),
        intercept_db=intercept_db,
        slope_db_per_year=slope,
        sd_td_db=sd_td_db,
        sd_pd_db=sd_pd_db,
        td_limits_db=td_limits_db,
        pd_limits_db=pd_limits_db,
    )
    return with_whole_field_limits(norms, tests)


def with_whole_field_limits(norms: Norms, tests: Sequence[HealthyTest]) -> Norms:
    """Keeps the pointwise figures, and derives every other limit from these tests."""
    values_db, ages_years, weights = _columns(tests)
    td_db = values_db - norms.normal_db(ages_years)
    height_db = indices.general_height_db(td_db)
    pd_db = td_db - height_db[:, None]
    md_db, spread_db = global_deviations_db(td_db, pd_db, norms.scale, norms)
    defects_db = np.sort(-td_db[:, ~norms.grid.blind_spot], axis=1)
    has_zones = norms.grid is GRID_24_2 and norms.scale is Scale.HUMPHREY
    return replace(
        norms,
        md_limits_db=_lower_limits(md_db, weights),
        spread_limits_db=-_lower_limits(-spread_db, weights),
        height_range_db=percentiles(height_db, [0.5, 99.5], weights),
        region_limits_db=_lower_limits(usual_regions(norms.grid).means(td_db), weights),
        defect_band_db=percentiles(defects_db, [5, 95], weights),
        hemifield_limits=hemifield.derive_limits(pd_db, weights, norms) if has_zones else None,
    )


def _columns(tests: Sequence[HealthyTest]) -> tuple[Floats, Floats, Floats]:
    return (
        np.array([test.field.index_db for test in tests]),
        np.array([test.age_years for test in tests]),
        person_weights([test.person for test in tests]),
    )


def _hill_of_vision(
    values_db: Floats, ages_years: Floats, weights: Floats, eccentricity_deg: Floats
) -> tuple[Floats, Floats]:
    """Fits each point's intercept and ageing. Single slopes are noisy, so they follow eccentricity."""
    mean_age_years = np.average(ages_years, weights=weights)
    centred_years = ages_years - mean_age_years
    slopes = (weights * centred_years) @ values_db / (weights @ centred_years**2)
    tested = ~np.isnan(slopes)
    slopes[tested] = np.polyval(
        np.polyfit(eccentricity_deg[tested], slopes[tested], 1), eccentricity_deg[tested]
    )
    return np.average(values_db, axis=0, weights=weights) - slopes * mean_age_years, slopes


def _pointwise(deviations_db: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Gives each point's SD and limits. One point has too few tests for 0.5%, so all share one tail."""
    mean_db = np.average(deviations_db, axis=0, weights=weights)
    sd_db = np.sqrt(np.average((deviations_db - mean_db) ** 2, axis=0, weights=weights))
    if (sd_db < 0.1).any():
        raise RefusalError(
            "The tests are all but identical at some points, so they give no limits",
            "Use each person's own measured values",
        )
    standard = ((deviations_db - mean_db) / sd_db)[:, ~np.isnan(sd_db)]
    tail = percentiles(standard.ravel(), LEVELS_PERCENT, np.repeat(weights, standard.shape[1]))
    return sd_db, mean_db + tail[:, None] * sd_db


def _lower_limits(values: Floats, weights: Floats) -> Floats:
    """Gives the limit at each level, or NaN for a level rarer than one person of the cohort."""
    limits = percentiles(values, LEVELS_PERCENT, weights)
    limits[np.array(LEVELS_PERCENT) / 100 * weights.sum().round() < 1] = np.nan
    return limits


def _check_cohort(tests: Sequence[HealthyTest]) -> None:
    ages_years = np.array(list({test.person: test.age_years for test in tests}.values()))
    if len(ages_years) < MIN_PEOPLE:
        raise RefusalError(
            phrase(
                "Norms need usable tests of at least {} people, and there are {}", MIN_PEOPLE, len(ages_years)
            ),
            "Add more people, each under their own id",
        )
    thirds, _ = np.histogram(ages_years, bins=3)
    if np.ptp(ages_years) < MIN_AGE_SPAN_YEARS or thirds[[0, 2]].min() < MIN_PEOPLE_AT_EACH_END:
        raise RefusalError(
            phrase(
                "The ages ({:.0f} to {:.0f}) are too alike to measure ageing",
                ages_years.min(),
                ages_years.max(),
            ),
            phrase(
                "Cover at least {} years, with {} or more people in both the youngest and the oldest third "
                "of that range",
                MIN_AGE_SPAN_YEARS,
                MIN_PEOPLE_AT_EACH_END,
            ),
        )


def _check_healthy(tests: Sequence[HealthyTest], td_db: Floats) -> None:
    """Refuses diseased eyes, which would widen the limits until disease looked normal."""
    damaged = (td_db < -_SCOTOMA_DEPTH_DB).sum(axis=1) >= _SCOTOMA_POINTS
    if people := list(dict.fromkeys(tests[i].person for i in np.flatnonzero(damaged).tolist())):
        named = joined(", ", people[:5]) + (
            phrase(" and {} more", len(people) - 5) if len(people) > 5 else ""
        )
        raise RefusalError(
            phrase(
                "Some tests do not look healthy, with {} or more points over {:g} dB below the rest of the "
                "cohort (id {})",
                _SCOTOMA_POINTS,
                _SCOTOMA_DEPTH_DB,
                named,
            ),
            "Take those eyes out of the table",
        )
