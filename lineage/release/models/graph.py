"""The lineage of a dataset: files, the versions made from them, and their models and checks."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from lineage.errors import counted
from lineage.history.records.audits import RecordedAudit, audit_of
from lineage.history.records.checks import Check, check_of
from lineage.history.records.log import version_of
from lineage.history.records.models import Model, listing
from lineage.model.display import Result
from lineage.model.record_kinds import AUDIT, CHECK
from lineage.model.records import SourceFile
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit
from lineage.store.transaction import checked_name

Use = Model | Check | RecordedAudit
_METRICS_SHOWN = 3


@dataclass(frozen=True)
class Node:
    """`details` are lines to show under the name. Only a version has `guidelines`."""

    id: str
    kind: Literal["file", "version", "model", "check", "audit"]
    name: str
    details: tuple[str, ...]
    guidelines: tuple[str, ...] = ()

    @property
    def lines(self) -> list[str]:
        """What stands under its name."""
        guidelines = [f"guideline {', '.join(self.guidelines)}"] if self.guidelines else []
        return [" ".join(line.split()) for line in (*self.details, *guidelines)]


@dataclass(frozen=True)
class Edge:
    source: str
    target: str


@dataclass(frozen=True)
class Graph(Result):
    """Versions are in order, oldest first. `name` is the dataset's."""

    name: str
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]
    _history: tuple[tuple[Commit, tuple[Use, ...]], ...] = field(repr=False, compare=False)


def dataset_name(catalog: Catalog, name: str | None) -> str:
    """The name given, else that of the folder that the store is in."""
    if name is not None:
        return checked_name(name, "a dataset")
    folder = catalog.path.parent if catalog.path.name.startswith(".") else catalog.path
    return folder.name.encode(errors="replace").decode() or "dataset"


def graph(catalog: Catalog, at: Commit, name: str | None) -> Graph:
    models, nodes, edges, history = listing(catalog), dict[str, Node](), [], []
    for commit in at.versions:
        uses: tuple[Use, ...] = (
            *(check_of(record, commit) for record in catalog.records(CHECK, of=commit)),
            *(audit_of(record, commit) for record in catalog.records(AUDIT, of=commit)),
            *(model for model in models if model.commit == commit.id),
        )
        history.append((commit, uses))
        files = [_file(source, commit, n) for n, source in enumerate(commit.body.sources)]
        version, after = _version(catalog, commit), [_use(use) for use in uses]
        nodes |= {node.id: node for node in (*files, version, *after)}
        edges += [Edge(f"version_{parent[:16]}", version.id) for parent in commit.body.parents]
        edges += [Edge(id, version.id) for id in dict.fromkeys(file.id for file in files)]
        edges += [Edge(version.id, node.id) for node in after]
    return Graph(dataset_name(catalog, name), tuple(nodes.values()), tuple(edges), tuple(history))


def _file(source: SourceFile, commit: Commit, number: int) -> Node:
    """A file that is committed twice is one node. Tables have no digest to be known by."""
    identity = (source.name, source.sha256 or f"{commit.id}:{number}")
    id = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
    digest = f", SHA-256 {source.sha256[:8]}" if source.sha256 else ""
    return Node(f"file_{id}", "file", source.name, (counted(source.records, "record") + digest,))


def _version(catalog: Catalog, commit: Commit) -> Node:
    version = version_of(catalog, commit)
    counts = [f"{n:,} {name.replace('_', ' ')}" for name, n in vars(version.counts).items() if n]
    counts += [counted(version.votes, "vote")] if version.votes else []
    operation = "" if commit.body.operation == "commit" else commit.body.operation
    details = (
        version.message,
        " ".join((operation, *version.reverts)).strip(),
        f"{counted(version.rows, 'row')}: {', '.join(counts) or 'no row changed'}",
    )
    name = version.version + (f" ({', '.join(version.tags)})" if version.tags else "")
    shown = tuple(filter(None, details))
    return Node(f"version_{commit.id[:16]}", "version", name, shown, version.guidelines)


def _use(use: Use) -> Node:
    id = (use.id or "")[:16]
    if isinstance(use, Model):
        return Node(f"model_{id}", "model", use.name, tuple(_about_model(use)))
    if isinstance(use, Check):
        against = ", ".join(corpus.name for corpus in use.corpora)
        found = f"{use.matched_rows:,} of {counted(use.rows, 'row')} matched"
        return Node(f"check_{id}", "check", "leak check", (f"against {against}", found))
    found = f"{use.suspects:,} of {counted(use.rows, 'label')} suspect"
    return Node(f"audit_{id}", "audit", f"audit of {use.task}", (found,))


def _about_model(model: Model) -> Iterator[str]:
    yield f"{model.train_rows:,} training and {model.test_rows:,} test rows"
    if metrics := list(model.metrics.items())[:_METRICS_SHOWN]:
        yield ", ".join(f"{name} {value:.4g}" for name, value in metrics)
