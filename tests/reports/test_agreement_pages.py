from pathlib import Path

import numpy as np
import polars as pl
import pytest

from lineage.reports.plots import axis_over, heat_map
from tests.quality.panels import panel

HOSTILE = "\"><script>alert('x')</script>"


@pytest.mark.parametrize("command", ["agreement", "annotators"])
def test_names_stay_text(cli, repo, command):
    votes = panel(0, 40, [0.8] * 3).with_columns(group=pl.col("id").str.tail(1)).drop("truth")
    votes = votes.with_columns(pl.all() + HOSTILE)
    repo.commit(votes)
    repo.commit(votes.select("id", "label")[:3:3], annotator=HOSTILE, annotator_kind="model")
    cli(f"{command} --by group -o page.html")
    page = Path("page.html").read_text(encoding="utf-8")
    assert "<script" not in page and "ann0&#34;&gt;&lt;script&gt;" in page
    assert 'class="heat"' in page and 'class="track"' in page


def test_a_heat_map_keeps_the_most_confused_of_too_many_classes():
    matrix = np.eye(150) * 9
    matrix[149, 148] = 3
    drawn = heat_map([str(n) for n in range(150)], matrix, rows="a", columns="b")
    assert (drawn.left_out, drawn.classes[-2:], drawn.numbered) == (50, ("148", "149"), False)
    assert (drawn.cells[-1][-2].text, drawn.cells[-1][-2].share) == ("3", 0.25)


def test_an_axis_holds_every_interval():
    axis = axis_over([(-0.3, 0.2), None, (1, 2.2)])
    assert 0 in axis.ticks and 0 <= axis.at(-0.3) < axis.at(2.2) <= 100
