"""Results in a notebook, and their `repr`."""

from dataclasses import is_dataclass
from xml.etree import ElementTree

import polars as pl

import lineage
from lineage.model.display import Result

MARKUP = "<script>&$x$</script>"


def test_every_public_result_shows_itself():
    kinds = (getattr(lineage, name) for name in lineage.__all__)
    plain = [kind for kind in kinds if is_dataclass(kind) and not issubclass(kind, Result)]
    assert plain == [lineage.Counts]


def test_results_are_short_and_users_text_stays_text(repo):
    rows = pl.DataFrame({"n": range(300)}).select(
        id=pl.format("{}{}", pl.lit(MARKUP), "n"),
        text=pl.format("{} write to a{}@mail.com", pl.lit(MARKUP * 9), "n"),
        label=pl.format("{}{}", pl.lit(MARKUP), pl.col("n") % 17),
    )
    results = [repo.commit(rows, annotator=MARKUP, message=MARKUP * 50, guideline=MARKUP)]
    repo.commit(rows.with_columns(pl.col("label").reverse()), annotator="ann")
    repo.tag("a<b>")
    results += [repo.diff("v1"), repo.show("v1"), repo.blame(f"{MARKUP}1"), repo.stats("v1")]
    results += [repo.agreement(), repo.annotators(), repo.review(), repo.pii(), repo.rows()]
    results += [
        repo.evaluate(rows, at="v1", resamples=20),
        repo.verify(),
        repo.card(),
        repo.trend(),
    ]
    results += [repo.add_model("m", params={MARKUP: MARKUP}), repo.impact("m"), repo.graph()]
    results += [repo.dupes(), repo.aggregate(method="majority"), repo.log(), repo.tags()]
    for result in results:
        page = result._repr_html_()
        tags = {each.tag for each in ElementTree.fromstring(page).iter()}
        assert "table" in tags and tags <= {"div", "b", "p", "table", "tr", "th", "td", "span"}
        assert len(page) < 60_000 and max(map(len, repr(result).splitlines())) < 250
    assert MARKUP in "".join(ElementTree.fromstring(repo.diff("v1")._repr_html_()).itertext())
    assert "width:120px" in repo.stats("v1")._repr_html_()
