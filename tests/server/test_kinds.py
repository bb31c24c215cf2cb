"""The pages show every kind of task."""

import pytest

from lineage.model.kind_registry import KINDS
from tests.cli.test_every_kind import set_up

PAGES = ("", "agreement-over-time", "review", "diff?old=v1", "row?id=r02", "rows", "annotators")


@pytest.mark.parametrize("kind", KINDS)
def test_every_page_shows_the_kind(repo, cli, serve, kind):
    set_up(cli, kind)
    client = serve(repo)
    assert {page: client.get(f"/{page}").status_code for page in PAGES} == dict.fromkeys(PAGES, 200)
