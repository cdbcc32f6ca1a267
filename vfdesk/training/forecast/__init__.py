"""Training and scoring of forecasts."""
