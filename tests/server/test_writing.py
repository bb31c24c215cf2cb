import gzip
import io
import sys
import tempfile
import uuid
import zipfile
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import lineage
from lineage.formats.csv import reader as delimited
from lineage.server.api import uploads
from lineage.server.settings import Limits
from tests.support import files_in

LIMITS = Limits(body_bytes=5000, upload_bytes=20_000, unpacked_bytes=100_000)


@pytest.fixture(scope="module")
def store(copy_of_reviews):
    store = copy_of_reviews()
    store.lock("test")
    return store


@pytest.fixture(scope="module")
def client(serve_module, store):
    client = serve_module(store, limits=LIMITS)
    client.headers["Authorization"] = f"Bearer {store.add_token('ann1', write=True).secret}"
    return client


@pytest.fixture
def branch(store, client):
    """Each test writes to a branch of its own."""
    name = store.branch(f"b{uuid.uuid4().hex}").name
    client.params = {"branch": name}
    return lineage.open(store.path, branch=name)


@pytest.fixture
def send(client, branch):
    def send(route, labels, code=200, **more):
        labels = [{"id": id, "label": label} for id, label in labels.items()]
        response = client.post(f"/api/v1/{route}", json={"labels": labels, **more})
        assert response.status_code == code, response.text
        return response.json()

    return send


@pytest.fixture
def upload(client, branch, tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))

    def upload(content, code=200, name="round.csv", **options):
        response = client.post("/api/v1/commit", params={"name": name, **options}, content=content)
        assert response.status_code == code, response.text
        assert str(scratch) not in response.text and files_in(scratch) == {}
        return response.json()

    return upload


def test_decisions_are_signed_by_the_token(client, branch, store):
    labels = [{"id": "r01", "label": "neg", "reason": "sarcasm"}, {"id": "r02", "label": "pos"}]
    body = {"labels": labels, "reason": "agreed", "message": "Friday", "unchanged_since": "v3"}
    assert client.post("/api/v1/decisions", json=body).json()["version"] == "v4"
    states = [branch.blame(id).labels[0] for id in ("r01", "r02")]
    assert [(s.label, s.status, s.annotators, s.reason) for s in states] == [
        ("neg", "adjudicated", ("ann1",), "sarcasm"),
        ("pos", "adjudicated", ("ann1",), "agreed"),
    ]
    assert (branch.log()[0].author, branch.log()[0].message) == ("ann1", "Friday")
    assert len(store.log()) == 3


def test_an_outdated_view_is_refused_with_its_rows(send, upload, branch):
    send("votes", {"r01": "neg"})
    assert branch.blame("r01").history[-1].annotator == "ann1"
    problem = send("decisions", {"r01": "pos", "r02": "pos"}, 409, unchanged_since="v3")
    assert (problem["error"], problem["ids"]) == ("outdated", ["r01"])
    assert upload("id,label\nr01,neu\n", 409, unchanged_since="v3")["ids"] == ["r01"]
    assert "unchanged_since" in send("decisions", {"r01": "pos"}, 400)["message"]
    assert send("decisions", {"r02": "pos"}, unchanged_since="v3")["version"] == "v5"


def test_of_racing_decisions_on_one_row_just_one_is_kept(client, branch):
    def decide(label):
        body = {"labels": [{"id": "r01", "label": label}], "unchanged_since": "v3"}
        return client.post("/api/v1/decisions", json=body).status_code

    with ThreadPoolExecutor(3) as pool:
        codes = dict(zip(labels := ("pos", "neg", "neu"), pool.map(decide, labels), strict=True))
    assert sorted(codes.values()) == [200, 409, 409]
    assert codes[branch.blame("r01").labels[0].label] == 200


def test_locked_rows_have_a_status_of_their_own(send, branch):
    assert send("decisions", {"..": "pos"}, 423, unchanged_since="v3")["error"] == "locked"
    send("decisions", {"..": "pos"}, unchanged_since="v3", override_lock="a slip")
    assert branch.log()[0].lock_override == "a slip"


@pytest.mark.parametrize(
    ("labels", "more", "code"),
    [
        ({"r01": "poz"}, {}, 400),
        ({"r01": " "}, {}, 400),
        ({"r01": 1}, {}, 400),
        ({"r99": "pos"}, {}, 400),
        ({}, {}, 400),
        ({"r01": "neg"}, {"task": "lable"}, 404),
        ({"r01": "neg"}, {"dryrun": True}, 400),
        ({"r01": "neg"}, {"dry_run": True}, 200),
        ({"r01": "neg"}, {"reason": "x" * 5000}, 413),
    ],
)
def test_what_writes_nothing(send, branch, labels, more, code):
    before = files_in(branch.path)
    send("votes", labels, code, **more)
    assert files_in(branch.path) == before


def test_a_remotes_branch_is_only_read(serve, repo, tmp_path):
    repo.commit(ROUND)
    repo.add_remote("origin", str(tmp_path / "shared"))
    repo.push()
    client, before, there = serve(repo), files_in(repo.path), "branch=origin/main"
    body = {"labels": [{"id": "r01", "label": "pos"}], "annotator": "a", "unchanged_since": "v1"}
    for route in ("decisions?", "votes?", "commit?name=a.csv&"):
        assert client.post(f"/api/v1/{route}{there}", json=body).status_code == 403
    assert files_in(repo.path) == before
    for page in ("review", "upload"):
        assert "This branch is a remote" in client.get(f"/{page}?{there}").text


def test_a_form_is_not_taken_for_its_file(client):
    response = client.post("/api/v1/commit", params={"name": "a.csv"}, files={"a": "id\nr01\n"})
    assert (response.status_code, "not a form" in response.text) == (400, True)


def test_half_a_character_is_refused(client, branch):
    body = '{"labels": [{"id": "r01", "label": "neg", "reason": "\\ud800"}]}'
    json = {"Content-Type": "application/json"}
    assert client.post("/api/v1/votes", content=body, headers=json).status_code == 400


@pytest.mark.parametrize(
    ("file", "options"),
    [
        ('id,x\nr01,"neg,neg,pos"\n', {"votes": "x"}),
        ("id,neg,pos\nr01,2,1\n", {"vote_counts": ["neg", "pos"]}),
    ],
)
def test_votes_without_a_name_are_not_the_uploaders(upload, client, branch, file, options):
    assert upload(file, dry_run=False, **options)["votes"] == 3
    assert len(branch.sql("FROM votes WHERE annotator IS NULL")) == 3
    for path in ("/row", "/annotators", "/review", "/", "/diff"):
        page = client.get(path, params={**client.params, "id": "r01"})
        assert page.status_code == 200
        assert "None" not in page.text.replace("None</option>", "")


def test_a_preview_is_what_the_commit_then_does(upload, branch):
    # The file's own guideline and annotator stand beside the defaults, which must hide neither.
    file = "id;label;annotator;guideline\nr01;neg;ann2;g4\nr02;pos;;\n"
    options = {"guideline": "g3", "annotator": "ann3", "reason": "again", "name": "../../r 3.csv"}
    preview = upload(file, dry_run=True, **options)
    assert (preview["commit"], preview["parent"]) == (None, branch.log()[0].commit)
    result = upload(file, unchanged_since=preview["parent"], **options)
    assert result["counts"] == preview["counts"] == preview["preview"]["counts"]
    keys = ("id", "old", "new", "annotator", "guideline", "reason")
    assert [tuple(map(change.get, keys)) for change in preview["preview"]["changes"]] == (
        branch.diff("v3").changes.select(keys).rows()
    )
    assert result["counts"]["relabelled"] == 2
    assert [source.name for source in branch.log()[0].sources] == ["r 3.csv"]


def _written(frame, format):
    getattr(frame, f"write_{format}")(file := io.BytesIO())
    return file.getvalue()


def _zipped(content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", content)
    return file.getvalue()


ROUND = pl.DataFrame({"id": ["r01"], "label": ["neg"]})
REPEATS = pl.DataFrame({"id": ["r01"] * 200, "text": "x" * 1000})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.CSV.gz", gzip.compress(_written(ROUND, "csv"))),
        ("a.parquet", _written(ROUND, "parquet")),
        ("a.xlsx", _written(ROUND, "excel")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_name_tells_the_format(upload, name, content):
    assert upload(content, name=name, dry_run=False)["counts"]["relabelled"] == 1


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("long.csv", b"x" * 20_001),
        ("of-no-stated-length.csv", iter([b"x" * 7000] * 3)),
        ("gzip.csv", gzip.compress(b"x" * 100_001)),
        ("a.xlsx", _zipped("x" * 100_001)),
        ("a.xlsx.gz", gzip.compress(_zipped("x" * 100_001))),
        ("texts.parquet", _written(REPEATS, "parquet")),
        ("lists.parquet", _written(REPEATS.select(pl.concat_list("text")), "parquet")),
        (
            "nulls.parquet",
            _written(pl.select(id=pl.repeat(None, 20_000, dtype=pl.Int8)), "parquet"),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_or_unpacks_too_large_is_refused(upload, name, content):
    assert upload(content, 413, name=name)["error"] == "too_large"


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.xlsx", "a.json", "a.exe"])
def test_a_bad_file_goes_by_its_own_name(upload, name):
    assert name in upload(b'{"\xff', 400, name=name)["message"]


@pytest.mark.parametrize(
    "option", [{"encoding": "utf-7"}, {"encoding": "\0"}, {"task": " "}, {"task": "^a$"}]
)
def test_options_that_no_file_could_need_are_refused(upload, option):
    upload("id,label,text\nr01,neg,+2AA-\n", 400, **option)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a file needs a name to be opened")
def test_a_killed_service_would_leave_no_upload(upload, tmp_path, monkeypatch):
    named = []
    monkeypatch.setattr(uploads, "require_within", lambda *_: named.append(files_in(tmp_path)))
    monkeypatch.setattr(delimited, "FAST_FROM_BYTES", 0)
    assert upload("id,label\nr01,neg\n")["counts"]["relabelled"] == 1
    assert named == [{}]
