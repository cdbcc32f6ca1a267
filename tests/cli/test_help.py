import re

import pytest
from typer.testing import CliRunner

from vfdesk.cli.app import app
from vfdesk.estimates.cli.predict import alone


def help_of(program, *words):
    return CliRunner().invoke(program, [*words, "--help"]).output


def test_the_commands_stand_in_a_few_named_panels():
    _options, *panels = help_of(app).split("╭─ ")[1:]
    assert 3 < len(panels) < 9 and not any(panel.startswith("Commands") for panel in panels)
    assert all(2 <= len(re.findall(r"^│ \w", panel, re.MULTILINE)) <= 8 for panel in panels)


@pytest.mark.parametrize("words", [[], ["report"], ["round"], ["round", "start"], ["pacs", "setup"]])
def test_a_flag_shows_no_type(words):
    text = help_of(app, *words)
    assert "--help" in text and "<bool>" not in text


def test_other_options_keep_theirs():
    text = help_of(alone)
    assert "OD|OS" in text and "<bool>" not in text
