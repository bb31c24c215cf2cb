import json
import re
import socket
import sys

import pytest

from lineage.server import running
from tests.support import check_schema, files_in

VOTE = {"labels": [{"id": "r01", "label": "neg"}], "annotator": "ann1", "dry_run": True}


def bearer(token):
    return {"Authorization": f"Bearer {token.secret}"}


@pytest.fixture(scope="module")
def open_client(serve_module, copy_of_reviews):
    return serve_module(copy_of_reviews())


@pytest.fixture(scope="module")
def guarded(serve_module, copy_of_reviews):
    store = copy_of_reviews()
    store.add_token("lead")
    return store, serve_module(store, allowed_hosts=["https://Labels.example:8443/"])


@pytest.mark.parametrize(
    ("host", "code"),
    [
        ("localhost:1", 200),
        ("[::1]:1", 200),
        ("other.example", 403),
        ("localhost.other.example", 403),
        ("127.0.0.1.other.example:1", 403),
        ("other.example@localhost", 403),
    ],
)
def test_other_names_for_this_machine_are_refused(open_client, host, code):
    for path in ("/api/v1/me", "/static/site.css"):
        assert open_client.get(path, headers={"Host": host}).status_code == code


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
    ],
)
def test_other_sites_cannot_post(open_client, headers):
    for path in ("/api/v1/votes", "/api/v1/sql", "/api/v1/commit", "/login", "/logout"):
        assert open_client.post(path, json=VOTE, headers=headers).status_code == 403


def test_other_sites_can_only_link(open_client):
    def code(destination):
        headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": destination}
        return open_client.get("/api/v1/me", headers=headers).status_code

    assert [code(each) for each in ("document", "iframe", "script", "empty")] == [200, *[403] * 3]
    own = {"Origin": open_client.url}
    assert open_client.post("/api/v1/votes", json=VOTE, headers=own).status_code == 200


@pytest.mark.parametrize("path", ["/api/v1/me", "/api/v1/nothing", "/login", "/docs"])
def test_every_response_has_the_headers(open_client, path):
    headers = open_client.get(path).headers
    assert "default-src 'none'" in headers["content-security-policy"]
    assert "unsafe" not in headers["content-security-policy"]
    assert (headers["x-content-type-options"], headers["cache-control"]) == ("nosniff", "no-store")


def test_nothing_is_open_without_a_token(guarded):
    store, client = guarded
    headers = bearer(store.add_token("reader"))
    paths = client.get("/api/v1/openapi.json", headers=headers).json()["paths"]
    for path, methods in (paths | {"/api/v1/openapi.json": ["get"]}).items():
        for method in methods:
            response = client.request(method, path, headers={"Authorization": "Bearer wrong"})
            assert (response.status_code, response.json()["error"]) == (401, "unauthorized")
    assert client.get("/row?id=a").headers["location"] == "/login?next=%2Frow%3Fid%3Da"
    assert client.get("/static/%2e%2e/__init__.py").status_code == 404
    for path in ("decisions", "votes", "commit?name=a.csv"):
        assert client.post(f"/api/v1/{path}", json=VOTE, headers=headers).status_code == 403
    me = client.get("/api/v1/me", headers=headers | {"Host": "labels.example"}).json()
    assert me == {"name": "reader", "access": "read"}


def test_a_browser_signs_in_and_out(guarded):
    store, client = guarded
    secret = store.add_token("ann2", write=True).secret
    failed = client.post("/login", data={"token": "wrong", "next": "/rows"})
    assert failed.headers["location"] == "/login?failed=1&next=%2Frows" and not client.cookies
    for next in (
        "//other.example",
        "/\\other.example",
        "/\t/other.example",
        "https://other.example",
    ):
        response = client.post("/login", data={"token": f" {secret}\n", "next": next})
        assert response.headers["location"] == "/"
    assert re.search("HttpOnly.*SameSite=strict", response.headers["set-cookie"])
    assert client.get("/api/v1/me").json() == {"name": "ann2", "access": "write"}
    client.post("/logout")
    assert client.get("/api/v1/me").status_code == 401


def test_tokens_take_effect_at_once_and_the_last_leaves_it_shut(serve, repo):
    repo.init()
    client = serve(repo)

    def code(headers=None):
        return client.get("/api/v1/me", headers=headers).status_code

    assert code() == 200
    first = bearer(repo.add_token("ann1"))
    assert (code(), code(first)) == (401, 200)
    repo.revoke_token("ann1")
    assert (code(), code(first), code({"Authorization": "Bearer"})) == (401, 401, 401)
    second = bearer(repo.add_token("ann1"))
    assert (code(first), code(second)) == (401, 200)


def test_the_token_command(cli, repo):
    assert "no store" in cli("token add ann1", 1).stderr
    repo.init()
    assert cli.json("token add ann1 --dry-run")["secret"] is None and cli.json("token") == []
    secret = cli("token add ann1 --write").stdout.strip()
    assert repo.authenticate(secret).access == "write"
    assert not any(secret[-20:].encode() in data for data in files_in(repo.path).values())
    assert "has a token already" in cli("token add ann1", 4).stderr
    assert "'ann1'" in cli("token revoke ann2", 1).stderr
    assert cli.json("token revoke ann1")["revoked"] and repo.authenticate(secret) is None
    assert "revoked" in cli("token list").stdout and len(cli.json("token list")) == 1
    for manifest in (repo.path / "manifests").iterdir():
        check_schema(json.loads(manifest.read_text()), "manifest.json")


@pytest.mark.parametrize("option", ["--host 0.0.0.0", "--host ''", "--allow-host labels.example"])
def test_only_this_machine_is_served_without_tokens(cli, repo, monkeypatch, option):
    monkeypatch.setattr(running, "_listen", lambda *_: pytest.fail("it would have listened"))
    repo.init()
    assert "lineage token add" in cli(f"serve {option}", 2).stderr
    repo.add_token("ann1")
    repo.revoke_token("ann1")
    assert "lineage token add" in cli(f"serve {option}", 2).stderr


def test_what_keeps_it_from_starting(cli, repo, monkeypatch):
    repo.init()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} is in use" in cli(f"serve --port {port}", 1).stderr
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert '"uvicorn>=' in cli("serve --port 0", 1).stderr


def test_the_command_prints_its_address(cli, repo, monkeypatch):
    monkeypatch.setattr(running.Service, "run", lambda service: service._socket.close())
    said = cli("serve --port 0")
    assert "The first upload makes it" in said.stdout + said.stderr
    assert "lineage token add" in cli("serve --allow-host lab.example", 2).stderr
    repo.init()
    assert re.fullmatch(r"http://127\.0\.0\.1:[0-9]+", cli.json("serve --port 0")["url"])
