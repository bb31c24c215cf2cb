"""What the server draws. test_browser.py has what the scripts do."""

import re
from html.parser import HTMLParser
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest

import lineage
from lineage.errors import advice
from lineage.quality.trend import Balance
from lineage.server.pages import charts, diff, wording
from tests.server.stores import LONG, ODD, fill_with_odd_values, table

PAGES = "/ /diff /rows /sql /review /upload /guidelines /annotators /checks /graph".split()  # noqa: SIM905


FILES = ("/guidelines/document", "/rows/download")


class Read(HTMLParser):
    def __init__(self, client, path, code=200, **parameters):
        super().__init__()
        response = client.get(f"{path}?{urlencode(parameters)}" if parameters else path)
        assert response.status_code == code, response.text
        self.text, self.tags = "", []
        self.feed(response.text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    @property
    def links(self):
        found = (given.get("href") or given.get("data-later") for _, given in self.tags)
        return [link for link in found if link and link.startswith("/")]

    @property
    def rows(self):
        links = (urlsplit(link) for link in self.links)
        return [parse_qs(link.query)["id"][0] for link in links if link.path == "/row"]


@pytest.fixture(scope="module")
def odd(serve_module, tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd")
    fill_with_odd_values(repo := lineage.open(folder, author=ODD), folder)
    return serve_module(repo)


def test_every_kind_of_link_leads_to_a_page_where_values_stay_text(odd):
    waiting, seen = ["/"], set()
    while waiting:
        link = urlsplit(address := waiting.pop())
        query = parse_qs(link.query)
        kind = (link.path, *sorted(query), *query.get("view", ()))
        is_elsewhere = query.get("branch", ["main"]) != ["main"] or link.path in FILES
        if kind in seen or len(query) > 3 or is_elsewhere:
            continue
        seen.add(kind)
        page = Read(odd, address)
        for tag, given in page.tags:
            assert not {"style", "onerror"} & given.keys() and tag != "style", address
            assert given.get("src", "/static/").startswith("/static/"), address
            assert tag != "script" or "src" in given, address
        waiting += page.links
    assert {*PAGES, "/row", "/agreement-over-time"} <= {kind[0] for kind in seen}


def test_a_row_has_its_whole_text_and_story(odd):
    assert LONG + ODD in Read(odd, "/row", id="long").text
    assert LONG + ODD not in Read(odd, "/row", id="long", at="v3").text
    assert "tied" in Read(odd, "/row", id=ODD).text


def test_filters(odd):
    def rows(**filters):
        return Read(odd, "/diff", old="v1", new="v4", **filters).rows

    assert rows(label="neg") == ["rtl"]
    assert rows(change="text_edited") == ["long"]
    assert rows(guideline=ODD, annotator="ann2") == ["rtl", "long"]
    assert rows(annotator="nobody") == []
    assert Read(odd, "/rows", search="ONERROR", status="tied").rows == [ODD]


def test_a_large_diff_comes_after_its_page(odd, monkeypatch):
    monkeypatch.setattr(diff, "_QUICK", 0)
    page = Read(odd, "/diff", old="v1", label="neg")
    (later,) = (given["data-later"] for _, given in page.tags if "data-later" in given)
    assert (page.rows, Read(odd, later).rows) == ([], ["rtl"])


def test_links_keep_to_the_branch(odd):
    page = Read(odd, "/", branch="trial")
    assert "v3" not in page.text
    assert all("branch=" in link for link in page.links if not link.startswith("/static"))


def test_guidelines_are_compared_and_only_ever_downloaded(odd):
    page = Read(odd, "/guidelines", name="g2", against=ODD)
    assert f"OldNew words. {ODD}" in page.text
    saved = odd.get("/guidelines/document", params={"name": ODD})
    assert saved.headers["content-disposition"].startswith("attachment")
    assert saved.text == f"Old words. {ODD}"


@pytest.mark.parametrize(
    ("address", "status", "words"),
    [
        ("/nowhere", 404, "no page at this address"),
        ("/row?id=absent", 404, "no row 'absent'"),
        ("/diff?old=v1&new=round.csv", 404, "no version 'round.csv'"),
        ("/diff?old=round.csv", 404, "no version 'round.csv'"),
        ("/diff?change=x", 400, "no kind of change"),
        ("/?branch=absent", 404, "no branch"),
        ("/?task=absent", 404, "no task"),
        ("/rows?offset=-1", 400, "offset"),
        ("/rows?offset=99999999999999999999", 200, "Past the last of 3"),
        ("/diff?old=v1&label=%00'", 200, "No change passes"),
        ("/checks?id=absent", 404, "no leak check"),
    ],
)
def test_bad_addresses_are_explained(odd, write, address, status, words):
    write("round.csv", "id,label\n1,x\n")
    assert words in Read(odd, address, status).text


def test_a_store_as_it_grows(serve, repo):
    repo.init()
    client = serve(repo)
    for path in set(PAGES) - {"/upload"}:
        assert "no versions yet" in Read(client, path).text
    repo.commit(table("id text", *((f"r{n}", f"secret {n}") for n in range(60))))
    empty = {
        "/diff": "60 added",
        "/review": "No row has a label",
        "/guidelines": "No guidelines",
        "/annotators": "No votes",
        "/checks": "No leak check",
    }
    for path in PAGES:
        assert empty.get(path, "") in Read(client, path).text
    assert Read(client, "/rows", offset=50).rows == [f"r{n}" for n in range(50, 60)]

    repo.init("score", kind="number")
    repo.commit(table("id topic score", ("r7", "news", "1.5")), label=["topic", "score"])
    assert "news" in Read(client, "/", task="topic").text
    assert Read(client, "/diff").rows == ["r7", "r7"]
    assert Read(client, "/diff", task="topic").rows == ["r7"]
    assert "numbers, not classes" in Read(client, "/", task="score").text
    assert Read(client, "/rows", task="score", at="v1", search="secret 59").rows == ["r59"]

    shown = ("/diff?old=v1&new=v2", "/rows?at=v2", "/row?id=r7&at=v2")
    assert all("secret 7" in Read(client, address).text for address in shown)
    repo.erase("r7", reason="asked")
    assert not any("secret 7" in Read(client, address).text for address in shown)


def test_rare_classes_share_a_band_and_every_column_is_full():
    classes = {f"c{n}": 10 - n for n in range(10)}
    bands = charts.bands([Balance("v1", 0, {}), Balance("v2", 55, classes)], ["c1", "c0"])
    assert [band.name for band in bands] == ["c1", "c0", *(f"c{n}" for n in range(2, 8)), None]
    assert (bands[-1].rows, sum(band.share for band in bands)) == (3, pytest.approx(1))


def test_an_excerpt_reaches_the_word_sought():
    pieces = wording.excerpt("a" * 5000 + " Needle (x) " + "b" * 5000, "needle (x)")
    assert [piece for is_found, piece in pieces if is_found] == ["Needle", "(x)"]
    assert sum(len(piece) for _, piece in pieces) < 400


@pytest.mark.parametrize("view", ["each", "agreement"])
def test_reports_do_not_advise_options_that_pages_lack(serve, copy_of_reviews, view):
    store = copy_of_reviews()
    notes = (store.annotators() if view == "each" else store.agreement()).notes
    assert any(" --" in note for note in notes)
    text = Read(serve(store), "/annotators", view=view, whole=1).text
    assert " --" not in re.sub("`lineage [^`]*`", "", text)


def test_advice_keeps_its_facts_and_whole_commands():
    kept = ["'a --b. c' leans to 'pos'.", "Try `lineage withdraw --dry-run`."]
    few = advice("Two are few.", "Add a third", ", or pass {--gold} FILE.")
    given = [*kept, few, advice("Use {--where}.")]
    assert wording.without_options(given) == (*kept, "Two are few. Add a third.")


def test_an_error_page_drops_the_options_that_the_api_keeps(serve, copy_of_reviews, monkeypatch):
    def refuse(*_, **__):
        raise lineage.UsageError("no", advice("Merge it first", ", or pass {--force}."))

    client = serve(copy_of_reviews())
    monkeypatch.setattr(lineage.Repository, "checks", refuse)
    assert "Merge it first.\n" in Read(client, "/checks", 400).text
    assert client.get("/api/v1/checks").json()["hint"] == "Merge it first, or pass --force."


def test_the_annotators_page_offers_no_option_for_too_many_votes(
    serve, copy_of_reviews, monkeypatch
):
    monkeypatch.setattr("lineage.quality.methods.ballots.MOST_CELLS", 1)
    text = Read(serve(copy_of_reviews()), "/annotators", 400, whole=1).text
    assert "too many to fit" in text
    assert "--where" not in text
