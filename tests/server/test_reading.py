import json

import pytest

from tests.server.conftest import ODD_IDS


@pytest.fixture(scope="module")
def store(copy_of_reviews):
    return copy_of_reviews()


@pytest.fixture(scope="module")
def get(serve_module, store):
    client = serve_module(store)

    def get(route, code=200, **parameters):
        response = client.get(f"/api/v1/{route}", params=parameters)
        assert response.status_code == code, response.text
        return response.json()

    return get


@pytest.fixture
def printed(cli, store):
    return lambda *words: json.loads(cli([*words, "--json", "--store", store.path]).stdout)


def test_results_are_those_of_the_command_line(get, printed):
    assert get("show", at="v2") == printed("show", "v2")
    assert get("blame", id="r21") == printed("blame", "r21")
    assert get("agreement", ordinal=True) == printed("agreement", "--ordinal")
    assert get("annotators", at="v1") == printed("annotators", "--at", "v1")
    assert get("log")["versions"] == printed("log")
    assert get("guidelines")["guidelines"] == printed("guideline", "list")
    assert get("guideline", name="g1") == printed("guideline", "show", "g1")
    assert get("checks")["checks"] == printed("show")["checks"]


@pytest.mark.parametrize(
    ("route", "key", "more"),
    [
        ("log", "versions", {}),
        ("rows", "rows", {"search": "the"}),
        ("diff", "changes", {"old": "v1"}),
        ("guidelines", "guidelines", {}),
        ("review", "items", {}),
    ],
)
def test_pages_add_up_to_the_whole(get, route, key, more):
    whole = get(route, **more)
    assert whole["total"] == len(whole[key]) > 1
    pages = [get(route, limit=1, **more), get(route, offset=1, **more)]
    assert [item for page in pages for item in page[key]] == whole[key]
    assert [(page["total"], page["offset"]) for page in pages] == [
        (whole["total"], n) for n in (0, 1)
    ]
    assert get(route, offset=999, **more)[key] == []


def test_a_diff_is_filtered_as_on_the_command_line(get, printed):
    page = get("diff", old="v1", guideline="g2", annotator=["model-a", ""], label="")
    expected = printed("diff", "v1", "--guideline", "g2", "--annotator", "model-a")
    assert page["counts"] == expected["counts"]
    assert [c["id"] for c in page["changes"]] == [c["id"] for c in expected["changes"]] != []
    changes = get("diff", old="v1", new="v2", label="neu")["changes"]
    assert changes and all("neu" in (change["old"], change["new"]) for change in changes)


def test_a_check_has_its_matches(get):
    check = get("checks")["checks"][0]
    assert len({m["id"] for m in get("check", id=check["id"])["matches"]}) == check["matched_rows"]


@pytest.mark.parametrize("id", ODD_IDS)
def test_an_id_may_hold_any_character(get, id):
    assert get("blame", id=id)["id"] == id


def test_a_request_can_name_a_branch(get, store):
    store.branch("early", "v1")
    assert get("log", branch="early")["total"] == 1
    assert get("log")["total"] == 3
    assert "no branch" in get("log", 404, branch="late")["message"]


def test_a_name_is_never_taken_for_a_file(get, write):
    path = write("private.csv", "id,text\n1,private\n")
    write("v1", "id,text\n1,private\n")
    for name in (str(path), "private.csv", "-", "."):
        assert "no version" in get("diff", 404, old="v1", new=name)["message"]
        assert "no version" in get("diff", 404, old=name)["message"]
    assert get("diff", old="v1")["old"] == "v1"


@pytest.mark.parametrize(
    ("route", "parameters", "said"),
    [
        ("rows", {"where": "true"}, "no parameter 'where'"),
        ("annotators", {"gold": "gold.csv"}, "no parameter 'gold'"),
        ("rows", {"label": ["pos", "neg"]}, "more than once"),
        ("rows", {"limit": 1001}, "'limit'"),
        ("blame", {}, "'id'"),
    ],
)
def test_bad_parameters_are_named(get, route, parameters, said):
    problem = get(route, 400, **parameters)
    assert problem["error"] == "invalid" and said in problem["message"]
