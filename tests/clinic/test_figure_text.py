from vfdesk.clinic.model_text.figure import figure


def test_a_figure_has_its_interval_and_zero_has_no_minus():
    metrics = {"r": -0.001, "r_interval": [-0.012, 0.013]}
    assert figure(metrics, "r", ".2f") == "0.00 (−0.01 to 0.01)"
    assert figure(metrics, "r", "+.0%", with_interval=False) == "+0%"
