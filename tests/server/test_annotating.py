"""An annotator's token: what it reaches, what it never sees, and where its answers go."""

import json

import pytest
import schemathesis
from fastapi import APIRouter

import lineage
from lineage.errors import UsageError
from lineage.model.record_kinds import TOKEN
from lineage.server import api, pages, signing_in
from tests.server.stores import table, votes

LABELS = ["pos", "neg", "neu"]


class Caller:
    def __init__(self, client, repo, name, **access):
        secret = repo.add_token(name, **(access or {"annotate": True})).secret
        self.client, self.headers = client, {"Authorization": f"Bearer {secret}"}

    def request(self, method, path, **more):
        return self.client.request(method, path, headers=self.headers, **more)

    def get(self, route, **parameters):
        return self.request("GET", f"/api/v1{route}", params=parameters)

    @property
    def code(self):
        return self.get("/sheets").json()["sheets"][-1]["code"]

    def lines(self):
        return self.get("/sheet", code=self.code).raise_for_status().json()["lines"]

    def answer(self, *answers, code=None, **more):
        given = [dict(zip(("line", "label", "reason"), each, strict=False)) for each in answers]
        body = {"code": code or self.code, "answers": given, **more}
        return self.request("POST", "/api/v1/answers", json=body)


def id_of(line):
    return f"secret-{line['texts']['text'].split()[1]}"


@pytest.fixture
def project(repo, write, tmp_path):
    """Four rows for ann1 and ann2, on which a third has voted, and two that test them."""
    repo.init(labels=LABELS, abstain="unsure")
    repo.commit(
        table("id text note", *((f"secret-{n}", f"Parcel {n}", "secret") for n in range(6)))
    )
    repo.commit(votes(*((f"secret-{n}", "secret-voter", "neu") for n in range(4))), reason="secret")
    repo.commit(table("id label", ("secret-4", "pos"), ("secret-5", "pos")), adjudicate=True)
    repo.add_guideline("g1", write("g1.md", "Sarcasm is neg."))
    repo.assign(["ann1", "ann2"], tmp_path / "b1", where="id < 'secret-4'", pilot=4, gold=0.5)
    return repo


@pytest.fixture
def ann1(project, serve):
    return Caller(serve(project), project, "ann1")


def routes_of(router, prefix=""):
    """FastAPI may keep an included router whole, or copy its routes."""
    for route in router.routes:
        if isinstance(inner := getattr(route, "original_router", None), APIRouter):
            yield from routes_of(inner, prefix + route.include_context.prefix)
        else:
            yield from ((method, prefix + route.path) for method in getattr(route, "methods", ()))


def test_every_other_route_of_the_app_is_closed_to_an_annotator(project, ann1):
    routes = set(routes_of(ann1.client.app))
    assert routes >= {*routes_of(api.router, "/api/v1"), *routes_of(pages.router)}
    assert routes >= {("POST", "/api/v1/sql"), ("GET", "/rows"), ("GET", "/api/v1/openapi.json")}
    before, reached = project.log(), set()
    for method, path in routes - {*routes_of(signing_in.router), ("GET", "/login")}:
        response = ann1.request(method, path)
        assert "secret" not in response.text
        closed = (403, None) if path.startswith("/api/") else (303, "/label")
        if (response.status_code, response.headers.get("location")) != closed:
            reached.add(f"{method} {path}")
    assert reached == {
        *("GET /label", "GET /label/guideline", "GET /api/v1/me"),
        *("GET /api/v1/sheets", "GET /api/v1/sheet", "POST /api/v1/answers"),
    }
    assert project.log() == before
    assert ann1.get("/me").json() == {"name": "ann1", "access": "annotate"}
    assert ann1.get("/sheets", branch="main").status_code == 400
    project.revoke_token("ann1")
    assert ann1.get("/sheets").status_code == 401


def test_nothing_tells_of_ids_attributes_other_peoples_labels_or_gold(project, ann1):
    ann2 = Caller(ann1.client, project, "ann2")
    ann2.answer(*((n, "neg", "secret") for n in range(1, 7))).raise_for_status()
    assert {(line["label"], line["reason"]) for line in ann1.lines()} == {(None, None)}
    gold, plain = (
        next(line for line in ann1.lines() if (id_of(line) > "secret-3") == is_gold)
        for is_gold in (True, False)
    )
    assert gold.keys() == plain.keys() == {"line", "texts", "label", "reason"}
    first, second = (ann1.answer((line["line"], "neg")) for line in (gold, plain))
    assert first.json() | {"answered": 2} == second.json()
    refused = [ann1.answer((1, "maybe")), ann1.answer((7, "pos")), ann1.answer((1, "[]"))]
    assert [each.status_code for each in refused] == [400] * 3
    assert refused[0].json()["message"].startswith("line 1: ")
    sheet, page = ann1.get("/sheet", code=ann1.code), ann1.request("GET", "/label")
    for response in (first, sheet, page, ann1.get("/sheets"), *refused):
        assert not any(word in response.text for word in ("secret", "gold", "ann2", ann2.code))
    described = schemathesis.openapi.from_dict(ann1.client.app.openapi())
    described["/api/v1/sheet"]["GET"].validate_response(sheet)
    described["/api/v1/answers"]["POST"].validate_response(first)

    assert ann1.get("/sheet", code=ann2.code).status_code == 404
    assert ann1.answer((1, "pos"), code=ann2.code).status_code == 404
    for path in ("/label", "/label/guideline"):
        assert ann1.request("GET", path, params={"sheet": ann2.code}).status_code == 404
    assert {line["label"] for line in ann2.lines()} == {"neg"}


def test_answers_count_as_those_of_a_returned_sheet_and_can_be_corrected(project, ann1):
    lines = ann1.lines()
    assert ann1.answer(*((line["line"], "POS") for line in lines)).json()["answered"] == 6
    sheet = project.batches()[0].sheets[0]
    assert (sheet.annotator, sheet.returned, sheet.gold, sheet.correct) == ("ann1", 6, 2, 2)
    own = "SELECT id, label, guideline FROM votes WHERE annotator = 'ann1' ORDER BY id"
    assert project.sql(own).rows() == [(f"secret-{n}", "pos", "g1") for n in range(4)]
    assert project.log()[0].author == "ann1"
    lead = Caller(ann1.client, project, "lead", write=False)
    assert lead.get("/batches").json()["batches"][0]["sheets"][0]["returned"] == 6
    page = lead.request("GET", "/batches").text
    assert all(words in page for words in ("6 of 12 answers", "0 of 6", "2 of 2 right"))

    # All of them, back again, and then only the remark.
    for label, reason in (("neg", None), ("pos", "first"), ("pos", "second"), ("pos", None)):
        ann1.answer(*((line["line"], label, reason) for line in lines)).raise_for_status()
        assert {(line["label"], line["reason"]) for line in ann1.lines()} == {(label, reason)}
        assert {row[1] for row in project.sql(own).rows()} == {label}
    before = project.log()
    ann1.answer((1, "pos")).raise_for_status()
    ann1.answer((1, "neg"), dry_run=True).raise_for_status()
    assert project.log() == before
    assert project.verify(deep=True).ok


def test_what_the_lead_does_meanwhile_stands(project, ann1):
    lines = {id_of(line): line["line"] for line in ann1.lines()}
    project.set("secret-0", "neg")
    project.erase("secret-1", reason="asked")
    project.commit(table("id text", ("secret-2", "Rewritten 2")), update_text=True)
    project.branch("trial")
    project.switch("trial")
    assert {line["texts"]["text"] for line in ann1.lines()} == {
        f"Parcel {n}" for n in (0, 2, 3, 4, 5)
    }
    before = project.log()
    for label in ("pos", "neu", "pos"):
        assert ann1.answer(*((n, label) for n in lines.values())).json()["answered"] == 5
    assert project.log() == before
    main = lineage.open(project.path, branch="main")
    assert main.sql("SELECT label FROM dataset WHERE id = 'secret-0'").rows() == [("neg",)]
    assert main.batches()[0].sheets[0].returned == 5
    project.close_batch("b1")
    assert ann1.lines() == []


@pytest.mark.parametrize("declared", [LABELS, None])
@pytest.mark.parametrize("names", [{"pos": "neg", "neg": "pos"}, {"pos": "good"}, {"pos": "neu"}])
def test_a_sheet_keeps_its_names_through_a_remap(repo, serve, tmp_path, declared, names):
    repo.init(labels=declared)
    repo.commit(
        table("id text label", *((f"secret-{n}", f"Parcel {n}", x) for n, x in enumerate(LABELS)))
    )
    repo.assign("ann1", tmp_path / "b1", where="true")
    ann1 = Caller(serve(repo), repo, "ann1")
    ann1.answer((1, "pos"))
    repo.remap(names)
    ann1.answer((2, "pos"), (3, "neg")).raise_for_status()
    sheet = ann1.get("/sheet", code=ann1.code).json()
    assert sorted(sheet["labels"]) == sorted(LABELS)
    shown = "neu" if names["pos"] == "neu" else "pos"
    assert [line["label"] for line in sheet["lines"]] == [shown, shown, "neg"]
    stored = dict(repo.sql("SELECT id, label FROM votes").rows())
    meant = [names["pos"], names["pos"], names.get("neg", "neg")]
    assert [stored[id_of(line)] for line in sheet["lines"]] == meant


def test_locked_rows_hold_back_only_their_own_answers_and_are_not_named(repo, serve, tmp_path):
    splits = ["test", "train", "dev", "train"]
    rows = ((f"secret-{n}", f"Parcel {n}", split) for n, split in enumerate(splits))
    repo.commit(table("id text split", *rows))
    repo.assign("ann1", tmp_path / "b1")
    repo.lock("test")
    repo.lock("dev")
    ann1 = Caller(serve(repo), repo, "ann1")
    locked = [line["line"] for line in ann1.lines() if id_of(line) in ("secret-0", "secret-2")]
    given = ann1.answer(*((line, "pos") for line in range(1, 5)))
    assert (given.json()["answered"], given.json()["locked"]) == (2, locked)
    assert repo.read().sort("id")["label"].to_list() == [None, "pos", None, "pos"]
    refused = ann1.answer(*((line, "pos") for line in locked))
    assert refused.status_code == 423 and "secret" not in given.text + refused.text


def test_gold_from_a_locked_split_takes_its_answers(repo, serve, tmp_path):
    repo.commit(table("id text split", ("r0", "Parcel 0", "train"), ("r1", "Parcel 1", "test")))
    repo.commit(table("id label", ("r1", "pos")), adjudicate=True)
    repo.lock("test")
    repo.assign("ann1", tmp_path / "b1", gold=1)
    assert Caller(serve(repo), repo, "ann1").answer((1, "neg"), (2, "neg")).json()["answered"] == 2


def test_a_preference_names_the_side_that_was_shown(repo, serve, tmp_path):
    repo.init(kind="preference")
    pairs = ((f"r{n}", f"Question {n}", "good", "bad") for n in range(6))
    repo.commit(table("id prompt answer_a answer_b", *pairs))
    repo.assign("ann1", tmp_path / "b1")
    ann1 = Caller(serve(repo), repo, "ann1")
    good = {x["line"]: "a" if x["texts"]["answer_a"] == "good" else "b" for x in ann1.lines()}
    assert sorted(good.values()) == list("aaabbb")
    ann1.answer(*good.items()).raise_for_status()
    assert set(repo.read()["label"]) == {"a"}
    assert {line["line"]: line["label"] for line in ann1.lines()} == good


@pytest.mark.parametrize(
    ("kind", "label"),
    [
        ("number", "2.5"),
        ("set", '["a","b"]'),
        ("set", "[]"),
        ("spans", '[{"end":6,"label":"THING","start":0}]'),
        ("text", "It came, at last.\nNA"),
    ],
)
def test_a_label_of_any_kind_comes_back_as_it_was_given(repo, serve, tmp_path, kind, label):
    repo.init(kind=kind)
    repo.commit(table("id text", ("r0", "Parcel 0")))
    repo.assign("ann1", tmp_path / "b1")
    ann1 = Caller(serve(repo), repo, "ann1")
    ann1.answer((1, label)).raise_for_status()
    assert [line["label"] for line in ann1.lines()] == [label]


def test_an_answer_that_a_commit_would_leave_out_is_refused(repo, serve, tmp_path):
    repo.init(kind="text")
    repo.commit(table("id text", ("r0", "Parcel 0")))
    repo.assign("ann1", tmp_path / "b1")
    refused = Caller(serve(repo), repo, "ann1").answer((1, "#N/A"))
    assert (refused.status_code, refused.json()["message"]) == (400, "line 1: '#N/A' is no answer")


def test_other_tokens_have_their_own_sheets_and_only_one_that_writes_may_answer(project, serve):
    client = serve(project)
    assert Caller(client, project, "ann1", write=False).answer((1, "pos")).status_code == 403
    assert Caller(client, project, "ann2", write=True).answer((1, "pos")).status_code == 200
    assert Caller(client, project, "ann3").get("/sheets").json() == {"sheets": []}
    with pytest.raises(UsageError):
        project.add_token("ann4", write=True, annotate=True)


def test_the_first_release_takes_the_token_for_revoked(project):
    """It lets whoever matches `sha256` read everything, and asks for a token once there is one."""
    secret = project.add_token("ann1", annotate=True).secret
    (record,) = project._catalog().records(TOKEN)
    assert record.body["sha256"] is None
    assert secret not in json.dumps(record.body)
    assert project.authenticate(secret).access == "annotate"
    assert project.authenticate("") is None
