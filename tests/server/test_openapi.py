"""LINEAGE_TEST_SEEDS=200 sends that many generated requests of each kind to each route."""

import os

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode

EXAMPLES = int(os.environ.get("LINEAGE_TEST_SEEDS", 2))
CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
)
# Generated names match nothing in the store, so these show that the answers are described too.
REAL = {
    "/blame": {"id": "r21"},
    "/diff": {"old": "v1"},
    "/guideline": {"name": "g1"},
    "/agreement": {"ordinal": True, "by": "guideline"},
    "/commit": {"name": "a.csv", "dry_run": True},
    "/commit/trial": {"name": "a.csv", "adjudicate": True},
}
# A download is no JSON, and a sheet needs its annotator's token.
TESTED_APART = ("/sql/download", "/sheet", "/answers")
LABELS = {"labels": [{"id": "r01", "label": "neg"}], "unchanged_since": "HEAD", "dry_run": True}
BODIES = {
    "/commit": {"content": "id,label\nr01,neg\n"},
    "/commit/trial": {"content": "id,label\nr01,neg\nr02,neg\nr03,neg\n"},
    "/decisions": {"json": LABELS},
    "/votes": {"json": LABELS | {"annotator": "ann1"}},
    "/sql": {"json": {"query": "FROM commits"}},
}


@pytest.fixture(scope="module")
def served(serve_module, copy_of_reviews):
    store = copy_of_reviews()
    client = serve_module(store)
    schema = schemathesis.openapi.from_dict(client.get("/api/v1/openapi.json").json())
    return store, client, [each.ok() for each in schema.get_all_operations()]


def test_real_answers_are_as_described(served):
    store, client, operations = served
    real = REAL | {"/check": {"id": store.checks()[0].id}}
    for operation in operations:
        if (route := operation.path.removeprefix("/api/v1")) not in TESTED_APART:
            response = client.request(
                operation.method, operation.path, params=real.get(route), **BODIES.get(route, {})
            )
            operation.validate_response(response.raise_for_status())


@pytest.mark.parametrize("mode", GenerationMode)
def test_generated_requests_get_described_answers(served, mode, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    _, client, operations = served
    schemathesis.checks.load_all_checks()
    checks = schemathesis.checks.CHECKS.get_by_names(CHECKS)

    def check(operation):
        @settings(
            max_examples=EXAMPLES,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(case=operation.as_strategy(mode))
        def send(case):
            case.call_and_validate(base_url=client.url, checks=checks)

        send()

    for operation in operations:
        # Each query takes a second to start, which only a long run has time for.
        if "/sql" not in operation.path or EXAMPLES > 10:
            check(operation)
