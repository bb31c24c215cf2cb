"""A lineage graph as OpenLineage run events. Only the specification's own facets are used."""

import json
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from typing import Any

from lineage.history.records.checks import Check
from lineage.history.records.models import Model
from lineage.release.models.graph import Graph, Use
from lineage.store.commits import Commit

Json = dict[str, Any]

_SPEC = "https://openlineage.io/spec"
_FACETS = {
    "dataQualityAssertions": ("1-0-1", "DataQualityAssertionsDatasetFacet"),
    "documentation": ("1-0-1", "DocumentationJobFacet"),
    "outputStatistics": ("1-0-2", "OutputStatisticsOutputDatasetFacet"),
    "schema": ("1-1-1", "SchemaDatasetFacet"),
    "tags": ("1-0-0", "TagsRunFacet"),
    "version": ("1-0-1", "DatasetVersionDatasetFacet"),
}
_PRODUCER = f"pkg:pypi/lineage-text@{version('lineage-text')}"
_RUNS = uuid.uuid5(uuid.NAMESPACE_URL, "pkg:pypi/lineage-text")
_NAMESPACE = "lineage"


@dataclass(frozen=True)
class _Run:
    """One record of the store, whose id makes the run's, in any copy."""

    record: str
    job: str
    time: datetime
    message: str | None
    tags: Mapping[str, object]
    inputs: Sequence[Json]
    outputs: Sequence[Json] = ()


def event_lines(graph: Graph) -> str:
    """A START and a COMPLETE event for each version, model, check and audit, in order of time."""
    runs = []
    for commit, uses in graph._history:
        runs += [_committing(graph.name, commit)]
        runs += [_using(graph.name, commit, use) for use in uses]
    events = (e for run in sorted(runs, key=lambda r: r.time) for e in _events(graph.name, run))
    return "".join(json.dumps(event) + "\n" for event in events)


def _events(name: str, run: _Run) -> Iterator[Json]:
    tags = [{"key": k, "value": str(v)} for k, v in run.tags.items() if v not in (None, "")]
    about = run.message and {"description": run.message}
    for kind in ("START", "COMPLETE"):
        yield {
            "eventType": kind,
            "eventTime": run.time.isoformat(),
            "producer": _PRODUCER,
            "schemaURL": f"{_SPEC}/2-0-2/OpenLineage.json#/$defs/RunEvent",
            "run": {
                "runId": str(uuid.uuid5(_RUNS, run.record)),
                "facets": _facets(tags={"tags": tags}),
            },
            "job": {
                "namespace": _NAMESPACE,
                "name": f"{name}.{run.job}",
                "facets": _facets(documentation=about),
            },
            "inputs": run.inputs,
            "outputs": run.outputs if kind == "COMPLETE" else [],
        }


def _committing(name: str, commit: Commit) -> _Run:
    record, body = commit.record, commit.body
    tags = {"version": commit.version, "commit": commit.id, "author": record.author}
    tags |= {"guidelines": ", ".join(body.guidelines)}
    counts = {change: rows for change, rows in vars(body.counts).items() if rows}
    inputs = [_file(source.name, source.sha256) for source in body.sources]
    inputs += [_dataset(name, parent) for parent in commit.parents]
    statistics = _facets(outputStatistics={"rowCount": body.rows})
    made = _dataset(name, commit) | {"outputFacets": statistics}
    return _Run(
        commit.id, body.operation, record.time, record.message, tags | counts, inputs, [made]
    )


def _using(name: str, commit: Commit, use: Use) -> _Run:
    tags: dict[str, object] = {"version": commit.version, "author": use.author}
    inputs, outputs = [_dataset(name, commit)], []
    if isinstance(use, Model):
        job = f"train.{use.name}"
        tags |= {"task": use.task, "train_rows": use.train_rows, "test_rows": use.test_rows}
        tags |= {f"metrics.{metric}": value for metric, value in use.metrics.items()}
        tags |= {f"params.{param}": value for param, value in use.params_in_words.items()}
        if use.code:
            tags |= {"code": use.code.revision, "code_dirty": "true" if use.code.dirty else None}
        digest = use.artifact and {"datasetVersion": use.artifact.sha256}
        model = {"namespace": _NAMESPACE, "name": f"{name}.models.{use.name}"}
        outputs = [model | {"facets": _facets(version=digest)}]
    elif isinstance(use, Check):
        job = "leak"
        tags |= {"rows": use.rows, "matched_rows": use.matched_rows}
        assertions = [
            {"assertion": f"no row matches {corpus.name}", "success": not corpus.matched_rows}
            for corpus in use.corpora
        ]
        inputs[0]["inputFacets"] = _facets(dataQualityAssertions={"assertions": assertions})
        inputs += [_file(corpus.name, corpus.content_hash) for corpus in use.corpora]
    else:
        job = "audit"
        tags |= {"task": use.task, "method": use.method, "rows": use.rows}
        tags |= {"suspects": use.suspects, "noise_rate": use.noise_rate}
    return _Run(use.id or "", job, use.time, use.message, tags, inputs, outputs)


def _dataset(name: str, commit: Commit) -> Json:
    fields = [{"name": "id", "type": "text"}]
    fields += [
        {"name": column.name, "type": column.value_type, "description": column.role}
        for column in commit.body.columns
    ]
    facets = _facets(
        version={"datasetVersion": commit.body.dataset_hash}, schema={"fields": fields}
    )
    return {"namespace": _NAMESPACE, "name": name, "facets": facets}


def _file(name: str, digest: str | None) -> Json:
    facets = _facets(version=digest and {"datasetVersion": digest})
    return {"namespace": "file", "name": name, "facets": facets}


def _facets(**facets: Any) -> Json:
    """Those that have content, each with the schema that it follows."""
    described = {}
    for key, content in facets.items():
        release, kind = _FACETS[key]
        schema = f"{_SPEC}/facets/{release}/{kind}.json#/$defs/{kind}"
        if content:
            described[key] = {"_producer": _PRODUCER, "_schemaURL": schema, **content}
    return described
