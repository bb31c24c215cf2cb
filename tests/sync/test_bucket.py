"""S3 remotes, against servers that these tests start on 127.0.0.1."""

import os
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import boto3
import polars as pl
import pytest
from moto.moto_server.werkzeug_app import DomainDispatcherApplication
from moto.server import ThreadedMotoServer
from obstore.exceptions import AlreadyExistsError
from obstore.store import S3Store

import lineage
from tests.support import needs

KEY, SECRET = "dummy-key", "dummy-secret"
MINIO = os.environ.get("LINEAGE_TEST_MINIO")


@pytest.fixture(autouse=True)
def dummy_keys(no_aws_account, monkeypatch):
    for name in [name for name in os.environ if "proxy" in name.lower()]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)


def with_bucket(port, monkeypatch):
    endpoint = f"http://127.0.0.1:{port}"
    # Should obstore ever be left without a key, it asks for one here.
    monkeypatch.setenv("AWS_METADATA_ENDPOINT", endpoint)
    client = boto3.client("s3", endpoint_url=endpoint, region_name="us-east-1")
    client.create_bucket(Bucket="team")
    return endpoint, client


@pytest.fixture
def moto(dummy_keys, monkeypatch):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield with_bucket(server.get_host_and_port()[1], monkeypatch)
    server.stop()


@pytest.fixture
def minio(dummy_keys, tmp_path, monkeypatch):
    needs("minio", MINIO)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {"MINIO_ROOT_USER": KEY, "MINIO_ROOT_PASSWORD": SECRET, "HOME": str(tmp_path)}
    settings |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}
    command = [MINIO, "server", "--quiet", "--address", f"127.0.0.1:{port}", tmp_path / "minio"]
    with subprocess.Popen(command, env=settings) as server:
        try:
            for _ in range(300):
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield with_bucket(port, monkeypatch)
        finally:
            server.kill()


def test_push_clone_pull_and_erase(repo, commit, cli, moto, relabel, monkeypatch):
    endpoint, client = moto
    commit("id,text,label", "1,one,pos", "2,Secret street,pos")
    cli(f"remote add origin s3://team/data/reviews --endpoint {endpoint}")
    cli("push")
    cli(f"clone s3://team/data/reviews second --endpoint {endpoint}")
    second = lineage.open("second")
    relabel(second, "1", "neg")
    second.push()
    repo.erase("2", reason="asked")
    cli("push", code=4)
    cli("pull")
    cli("push")
    assert second.pull().dataset_hash == repo.hash().dataset_hash
    assert second.verify(deep=True).ok
    texts = client.list_objects_v2(Bucket="team", Prefix="data/reviews/texts/")["Contents"]
    bodies = (client.get_object(Bucket="team", Key=each["Key"])["Body"].read() for each in texts)
    assert not any("Secret" in str(pl.read_parquet(body).to_dicts()) for body in bodies)

    assert "cannot be used" in cli(f"clone s3://none/x third --endpoint {endpoint}", code=1).stderr
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    assert "AWS_ACCESS_KEY_ID" in cli("pull", code=1).stderr


def test_a_profile_gives_the_key_region_and_endpoint(repo, commit, moto, write, monkeypatch):
    endpoint, _ = moto
    commit("id,text,label", "1,one,pos")
    repo.add_remote("origin", "s3://team/profiled", endpoint=endpoint)
    repo.push()
    write("aws-config", f"[profile lab]\nregion = eu-west-2\nendpoint_url = {endpoint}\n")
    write("aws-credentials", "[lab]\naws_access_key_id = lab-key\naws_secret_access_key = dummy\n")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_PROFILE", "lab")
    signed, serve = [], DomainDispatcherApplication.__call__

    def listening(application, request, respond):
        signed.append(request.get("HTTP_AUTHORIZATION", ""))
        return serve(application, request, respond)

    monkeypatch.setattr(DomainDispatcherApplication, "__call__", listening)
    assert lineage.open("s3://team/profiled").read("v1").equals(repo.read())
    assert signed and all("=lab-key/" in each and "/eu-west-2/" in each for each in signed)
    monkeypatch.setenv("AWS_PROFILE", "other")
    with pytest.raises(lineage.RemoteError, match="other"):
        lineage.open("s3://team/profiled", endpoint=endpoint).read()


def test_a_bucket_and_a_clone_mend_each_other(repo, commit, cli, moto):
    endpoint, client = moto
    commit("id,text,label", "1,one,pos")
    repo.add_remote("origin", "s3://team/mended", endpoint=endpoint)
    repo.push()
    (path,) = repo.path.glob("texts/*")
    sound = path.read_bytes()
    path.unlink()
    assert cli.json("verify --repair")["repaired"] == [f"texts/{path.name}"]
    client.put_object(Bucket="team", Key=f"mended/texts/{path.name}", Body=sound[::-1])
    assert cli.json("verify --repair-remote")["repaired"] == [f"texts/{path.name}"]
    assert lineage.clone("s3://team/mended", "second", endpoint=endpoint).verify().ok


def test_a_remotes_own_endpoint_holds_and_bad_settings_are_named(cli, commit, moto, monkeypatch):
    endpoint, client = moto
    commit("id,label", "1,pos")
    assert "? or #" in cli("remote add origin s3://team/round#2", code=2).stderr
    cli(f"remote add origin s3://team/own --endpoint '{endpoint}/a b'", code=2)
    cli(f"remote add origin s3://team/own --endpoint {endpoint}")
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", f"{endpoint}/elsewhere")
    cli("push")
    assert client.head_object(Bucket="team", Key="own/manifests/00000001.json")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", f"{KEY}\r")
    assert "line end" in cli("pull", code=1).stderr


def test_a_put_that_met_another_under_way_is_tried_again(repo, commit, moto, monkeypatch):
    commit("id,label", "1,pos")
    repo.add_remote("origin", "s3://team/conflict", endpoint=moto[0])
    put, conflicts = S3Store.put, [AlreadyExistsError("409 Conflict")]

    def conflicting(store, path, data, **options):
        if options.get("mode") == "create" and path.startswith("manifests/") and conflicts:
            raise conflicts.pop()
        return put(store, path, data, **options)

    monkeypatch.setattr(S3Store, "put", conflicting)
    assert repo.push().versions == ("v1",) and not conflicts
    assert repo.verify(repair_remote=True).versions == 1


@pytest.mark.parametrize("was_used", [False, True])
def test_a_bucket_that_ignores_conditions_is_sent_nothing(
    repo, commit, moto, monkeypatch, was_used
):
    endpoint, client = moto
    commit("id,label", "1,pos")
    prefix = f"careless-{was_used}"
    repo.add_remote("origin", f"s3://team/{prefix}", endpoint=endpoint)
    if was_used:
        repo.push()
        commit("id,label", "1,neg")
    serve = DomainDispatcherApplication.__call__

    def careless(application, request, respond):
        request.pop("HTTP_IF_NONE_MATCH", None)
        return serve(application, request, respond)

    def stored():
        listed = client.list_objects_v2(Bucket="team", Prefix=prefix).get("Contents", ())
        return {each["Key"] for each in listed if each["Size"]}

    monkeypatch.setattr(DomainDispatcherApplication, "__call__", careless)
    before = stored()
    with pytest.raises(lineage.RemoteError, match="ignores conditional writes"):
        repo.push()
    assert stored() == before
    if was_used:
        assert lineage.clone(f"s3://team/{prefix}", "reader", endpoint=endpoint).verify().ok


@pytest.mark.parametrize(
    ("method", "status", "code"),
    [("GET", "400 Bad Request", "ExpiredToken"), ("PUT", "403 Forbidden", "AccessDenied")],
)
def test_an_error_keeps_the_servers_reason(cli, commit, moto, monkeypatch, method, status, code):
    commit("id,label", "1,pos")
    cli(f"remote add origin s3://team/refusing --endpoint {moto[0]}")
    serve = DomainDispatcherApplication.__call__
    answer = (
        f'<?xml version="1.0"?>\n<Error><Code>{code}</Code>\n<Message>It&apos;s refused.</Message>'
        "<Token-0>dummy-token</Token-0></Error>"
    )

    def refusing(application, request, respond):
        if request["REQUEST_METHOD"] != method:
            return serve(application, request, respond)
        respond(status, [("Content-Type", "application/xml")])
        return [answer.encode()]

    monkeypatch.setattr(DomainDispatcherApplication, "__call__", refusing)
    shown = cli("push", code=1).stderr
    assert f"{code}: It's refused." in shown and "dummy-token" not in shown


def test_racing_pushes_all_land(repo, commit, minio, relabel):
    endpoint, _ = minio
    commit("id,label", "1,pos")
    repo.add_remote("origin", "s3://team/reviews", endpoint=endpoint)
    repo.push()
    clones = [lineage.clone("s3://team/reviews", f"c{n}", endpoint=endpoint) for n in range(4)]

    def won(clone):
        with suppress(lineage.ConflictError):
            return clone.push()

    for number, clone in enumerate(clones):
        relabel(clone, "1", "neg", annotator=f"ann{number}")
    with ThreadPoolExecutor(len(clones)) as pool:
        while clones:
            results = list(pool.map(won, clones))
            assert sum(map(bool, results)) == 1
            clones = [clone for clone, result in zip(clones, results, strict=True) if not result]
            list(pool.map(lineage.Repository.pull, clones))
    repo.pull()
    assert repo.sql("SELECT agreeing FROM row_status").item() == 4
    assert repo.verify(deep=True).ok
