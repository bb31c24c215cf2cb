import json
import os
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

import lineage
from lineage.cli.main import lineage as command_line
from tests.support import REAL_DATA, check_schema, needs


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    """Every test runs in an empty folder of its own, as the author `lead`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LINEAGE_AUTHOR", "lead")
    monkeypatch.setenv("LINEAGE_DEBUG", "1")
    monkeypatch.delenv("LINEAGE_STORE", raising=False)


@pytest.fixture(autouse=True)
def no_aws_account(tmp_path, monkeypatch):
    """No test finds a developer's keys, or asks a machine's metadata service for any."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "aws-config"))
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "aws-credentials"))
    monkeypatch.setenv("BOTO_CONFIG", os.devnull)


@pytest.fixture
def repo(tmp_path):
    return lineage.open(tmp_path)


@pytest.fixture
def write(tmp_path):
    """write("a.csv", text or bytes) gives the path. Line ends are written as they are."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def commit(repo, write):
    """commit("id,label", "1,pos", **options) commits these lines as a CSV file."""
    return lambda *lines, **options: repo.commit(
        write("round.csv", "\n".join(lines) + "\n"), **options
    )


class Cli:
    """cli("diff v1 v2", code=0) runs a command; cli.json(...) also holds it to its schema."""

    def __call__(self, arguments, code=0, input=None):
        words = shlex.split(arguments) if isinstance(arguments, str) else list(map(str, arguments))
        result = CliRunner().invoke(command_line, words, input=input, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    def json(self, arguments, code=0, schema=None):
        words = shlex.split(arguments) if isinstance(arguments, str) else list(arguments)
        value = json.loads(self([*words, "--json"], code).stdout)
        check_schema(value, f"output/{schema or words[0]}.json")
        return value


@pytest.fixture
def cli():
    return Cli()


@pytest.fixture
def real_data() -> Path:
    needs("data", REAL_DATA.is_dir())
    return REAL_DATA
