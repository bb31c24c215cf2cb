import importlib
import json
import re
import shutil
from xml.etree import ElementTree

import polars as pl
import pytest

import lineage
from lineage.reports.graph import render_graph
from tests.support import check_schema

ODD = 'a"]) --> x; <b>&amp; #35; `*_ %%{ end 名'


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("graph")
    repo, file = lineage.open(folder), folder / "rows.csv"
    file.write_text("id,text,label\n1,first text,pos\n2,another,neg\n")
    repo.commit(file, guideline=ODD, message=f"{ODD}\nmore")
    repo.add_model(ODD, metrics={"f1": 0.5}, code="abc", artifact=file)
    repo.commit(pl.DataFrame({"id": ["1"], "label": ["neg"]}), guideline="g2")
    repo.record_check(repo.leak(against=pl.DataFrame({"text": ["another"]})))
    repo.commit(file, base="HEAD")
    return repo


def test_the_graph(store, cli):
    graph = cli.json(["graph", "--store", store.path])
    names = {node["id"]: node["name"] for node in graph["nodes"]}
    edges = [(names[edge["source"]], names[edge["target"]]) for edge in graph["edges"]]
    table = store.log()[1].sources[0].name
    assert edges == [
        *(("rows.csv", "v1"), ("v1", ODD), ("v1", "v2"), (table, "v2")),
        *(("v2", "leak check"), ("v2", "v3"), ("rows.csv", "v3")),
    ]
    assert len(names) == 7
    assert [node.name for node in store.graph(at="v1").nodes] == ["rows.csv", "v1", ODD]
    assert "--format" in cli(["graph", "-o", "g.png"], code=2).stderr


def test_names_stay_text_in_mermaid(store):
    _, *lines = render_graph(store.graph()).splitlines()
    node = r'  \w+[\[({/]+"((?:[^"<>&#`*%;]|#\d+;|<br/>)+)"[\])}/]+'
    assert all(re.fullmatch(rf"{node}|  \w+ --> \w+", line) for line in lines)
    label = re.fullmatch(node, lines[2])[1].split("<br/>")[0]
    assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) == ODD


def test_the_page_is_offline_and_its_boxes_do_not_overlap(store):
    page = render_graph(store.graph(), "html")
    assert not re.search("<script|<b>&|https?:", page)
    svg = ElementTree.fromstring(page[page.index("<svg") : page.rindex("</svg>") + 6])
    assert ODD in [text.text for text in svg.iter("text")]
    assert len(svg.findall("path")) == 7
    boxes = [[int(r.get(key)) for key in ("x", "y", "height")] for r in svg.iter("rect")]
    for (x, y, height), (next_x, next_y, _) in zip(sorted(boxes), sorted(boxes)[1:], strict=False):
        assert x != next_x or y + height < next_y


@pytest.fixture(scope="module")
def events(store):
    lines = render_graph(store.graph(name="d"), "openlineage").splitlines()
    return [json.loads(line) for line in lines]


def test_events_chain_up_and_are_the_same_in_a_copy(store, events, cli, tmp_path):
    for event in events:
        check_schema(event, "output/openlineage.json")
    starts, ends = events[::2], events[1::2]
    jobs = ["d.commit", f"d.train.{ODD}", "d.commit", "d.leak", "d.commit"]
    assert [event["job"]["name"] for event in ends] == jobs
    runs = [event["run"]["runId"] for event in starts]
    assert runs == [event["run"]["runId"] for event in ends]
    assert len(set(runs)) == 5
    version = ends[1]["inputs"][0]["facets"]["version"]
    assert version == ends[0]["outputs"][0]["facets"]["version"]
    assert version["datasetVersion"] == store.hash("v1").dataset_hash
    assert not ends[3]["inputs"][0]["inputFacets"]["dataQualityAssertions"]["assertions"][0][
        "success"
    ]
    shutil.copytree(store.path, tmp_path / ".lineage")
    cli("graph -o events.jsonl --name d")
    assert [json.loads(line) for line in (tmp_path / "events.jsonl").open()] == events


def test_events_and_facets_fit_the_classes_generated_from_the_specification(events):
    """They refuse a key that the published schemas lack, and the lack of one that they require."""
    pytest.importorskip("openlineage.client")
    generated = "openlineage.client.generated"
    base = importlib.import_module(f"{generated}.base")
    items = {
        "tags": "TagsRunFacetFields",
        "fields": "SchemaDatasetFacetFields",
        "assertions": "Assertion",
    }
    seen = set()

    def facet(given):
        kind = given["_schemaURL"].rpartition("/")[2]
        name = re.sub("(?<!^)(?=[A-Z])", "_", kind.removesuffix("Facet")).lower()
        module = importlib.import_module(f"{generated}.{name}")
        fields = {key: value for key, value in given.items() if key[0] != "_"}
        for key in fields.keys() & items.keys():
            fields[key] = [getattr(module, items[key])(**item) for item in fields[key]]
        seen.add(kind)
        return getattr(module, kind)(producer=given["_producer"], **fields)

    def built(kind, given):
        groups = {key: value for key, value in given.items() if key.lower().endswith("facets")}
        facets = {key: {n: facet(f) for n, f in group.items()} for key, group in groups.items()}
        return kind(**given | facets)

    for event in events:
        made = base.RunEvent(
            eventTime=event["eventTime"],
            producer=event["producer"],
            eventType=base.EventType(event["eventType"]),
            run=built(base.Run, event["run"]),
            job=built(base.Job, event["job"]),
            inputs=[built(base.InputDataset, each) for each in event["inputs"]],
            outputs=[built(base.OutputDataset, each) for each in event["outputs"]],
        )
        assert made.schemaURL == event["schemaURL"]
    assert len(seen) == 6
