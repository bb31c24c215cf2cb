import shlex
import sys
import tomllib
from importlib import util
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from lineage.errors import how_to_install

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]


@pytest.mark.parametrize("extra", ["semantic", "audit", "s3", "server", "cluster"])
@pytest.mark.parametrize("has_pip", [True, False])
def test_a_hint_installs_an_extras_own_packages_into_this_python(monkeypatch, extra, has_pip):
    python = "/my tools/python"
    monkeypatch.setattr(sys, "executable", python)
    monkeypatch.setattr(util, "find_spec", lambda name: has_pip or None)
    words = shlex.split(how_to_install(extra).partition(": ")[2])
    start = (
        [python, "-m", "pip", "install"]
        if has_pip
        else ["uv", "pip", "install", "--python", python]
    )
    assert words[: len(start)] == start
    wanted = {Requirement(each).name for each in PROJECT["optional-dependencies"][extra]}
    assert {Requirement(each).name for each in words[len(start) :]} == wanted
