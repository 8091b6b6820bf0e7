"""The Moodle plug-in, as far as it can be checked without a Moodle."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from eshkol_marking.lms import moodle_quiz

PLUGIN = Path(__file__).parents[2] / "deploy" / "moodle" / "eshkol"


def test_its_php_is_well_formed():
    if not shutil.which("php"):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs php on the PATH")
    paths = list(PLUGIN.rglob("*.php"))
    assert len(paths) > 5
    for path in paths:
        done = subprocess.run(["php", "-n", "-l", path], capture_output=True, text=True)
        assert done.stdout.startswith("No syntax errors"), done.stdout + done.stderr


def test_its_service_lists_just_the_functions_that_are_called():
    source = "".join(
        p.read_text("utf-8") for p in Path(moodle_quiz.__file__).parent.glob("moodle*")
    )
    name = r"((?:quiz|core|mod|gradereport)_\w+)"
    listed = re.findall(f"'{name}',", (PLUGIN / "db" / "services.php").read_text())
    assert set(listed) == set(re.findall(f'"{name}"', source))


def test_it_returns_the_fields_that_are_read():
    returns = (PLUGIN / "classes/external/read.php").read_text().partition("execute_returns")[2]
    models = (moodle_quiz._Page, moodle_quiz._Attempt, moodle_quiz._Given)
    read = {name for model in models for name in model.model_fields}
    assert set(re.findall(r"'(\w+)' => new", returns)) == read
