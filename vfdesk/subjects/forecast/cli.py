"""`vfdesk forecast` forecasts each series in a table. `vfdesk photo-check` asks whether photographs help."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vfdesk.console.output import (
    Device,
    DeviceOption,
    JsonOption,
    LibraryOption,
    ModelOption,
    Output,
    rounded,
)
from vfdesk.console.serving_models import find_model, serving_for_command

if TYPE_CHECKING:
    from vfdesk.subjects.forecast.clinic.files import ForecastCase


def forecast(
    table: Annotated[Path, typer.Argument(help="A field table. Rows of one id and eye are a series.")],
    years: Annotated[float, typer.Option(help="Years after each series' last test.")],
    model: ModelOption = None,
    library: LibraryOption = None,
    device: DeviceOption = Device.AUTO,
    as_json: JsonOption = False,
) -> None:
    """Forecast each series' field from its measured tests."""
    from vfdesk.subjects.forecast.clinic.files import ForecastCase, forecast_file
    from vfdesk.subjects.forecast.inference.model import Forecaster

    forecaster = Forecaster(model, device.value, serving_for_command(library, bool(model)))
    with Output(as_json) as output:
        for batch in forecast_file(table, years, forecaster):
            for case in batch:
                if not isinstance(case, ForecastCase):
                    eye = f"{case.eye.value}: " if case.eye else ""
                    output.refusal(case.rejected.case_id, f"{eye}{case.rejected.message}")
                elif as_json:
                    output.case(_record(case), "", case.simulated)
                else:
                    output.case({}, _text(case), case.simulated)


def _record(case: "ForecastCase") -> dict[str, Any]:
    from vfdesk.console.estimate_json import estimate_json

    forecast = case.forecast
    return {
        "id": case.case_id,
        **estimate_json(forecast.estimate, case.eye, loss_probability=forecast.loss_probability),
        "tests": len(forecast.tests),
        "unreliable_left_out": case.unreliable_tests,
        "last_test": str(forecast.last.when),
        "last_ms": rounded(forecast.last.counted_db.mean()),
    }


def _text(case: "ForecastCase") -> str:
    from vfdesk.subjects.forecast.results import LOSS_DB, forecast_facts

    forecast, estimate = case.forecast, case.forecast.estimate
    field, (low_db, high_db) = estimate.field, estimate.ms_interval_db
    lines = [
        f"{case.case_id}: {case.eye.label}, FORECAST {field.scale.value} {field.grid.name} field",
        f"mean sensitivity {field.mean_sensitivity_db:.1f} dB (90% interval {low_db:.1f} to {high_db:.1f}); "
        f"last measured {forecast.last.counted_db.mean():.1f} dB",
        "expect {:.0f} of {} points to lose {:g} dB or more".format(*forecast.expected_losses, LOSS_DB),
        *(f"{label}: {text}" for label, text in forecast_facts(forecast).items()),
    ]
    return "\n  ".join(lines)


def photo_check(
    forecast_model: Annotated[str, typer.Argument(help="A forecast model's name or folder.")],
    field_table: Annotated[Path, typer.Argument(help="The field table that it was trained on.")],
    photo_model: Annotated[str, typer.Argument(help="A photograph model's name or folder.")],
    photo_cohort: Annotated[Path, typer.Argument(help="The cohort table that it was trained on.")],
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure whether a photograph improves a forecast, on both models' held-out estimates."""
    from vfdesk.clinic.model_text.sentences import comparison_text
    from vfdesk.modelling.serving import is_simulated
    from vfdesk.subjects.forecast.training.photo_check import check_photographs

    with Output(as_json) as output, output.refusing(forecast_model):
        forecaster, estimator = find_model(forecast_model, library), find_model(photo_model, library)
        found = check_photographs(forecaster, field_table, estimator, photo_cohort)
        text = comparison_text(forecaster.kind, "the blend", found | {"other": "the forecast alone"})
        output.case(found, text, is_simulated(forecaster) or is_simulated(estimator))
