"""The patient's report, put together from the declared sections, and exports of measured data."""
