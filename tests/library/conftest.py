def pytest_generate_tests(metafunc):
    """Every test here runs on both databases, unless it is marked `on_sqlite` or `on_postgresql`."""
    marks = metafunc.definition.iter_markers("parametrize")
    if "library" in metafunc.fixturenames and not any(mark.args[0] == "library" for mark in marks):
        metafunc.parametrize("library", ["sqlite", "postgresql"], indirect=True)
