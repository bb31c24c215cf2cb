"""The layout that all pages share: the current branch and task, and links that keep them.

A pull renumbers versions and a switch changes the store's own branch, so every address names its
branch, and a version by its commit.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated
from urllib.parse import urlencode

from fastapi import Depends, Query
from starlette.requests import Request
from starlette.responses import HTMLResponse

from lineage.errors import NotFoundError
from lineage.history.query.change_pages import BEFORE_ALL
from lineage.history.records.branches import Branch
from lineage.history.records.log import Version
from lineage.model.columns import Task, column_key
from lineage.model.kinds.base import kind_of
from lineage.repository import Repository
from lineage.server.access import Reading, Visit
from lineage.server.api.arguments import PAGE
from lineage.server.pages.rendering import render
from lineage.server.settings import Limits, settings_of
from lineage.server.tasks import task_among

Offset = Annotated[int, Query(ge=0)]

_VERSION_PARAMETERS = ("at", "old", "new")
_ID_LENGTH = 12


@dataclass(frozen=True)
class Frame:
    request: Request
    visit: Visit
    asked_task: str | None
    size: int = PAGE
    _shown: dict[str, str] = field(default_factory=dict)

    @property
    def repository(self) -> Repository:
        return self.visit.repository

    @property
    def dataset(self) -> str:
        path = self.repository.path
        return (path.parent if path.name.startswith(".") else path).name or "dataset"

    @property
    def limits(self) -> Limits:
        return settings_of(self.request).limits

    @cached_property
    def branches(self) -> list[Branch]:
        """There are none before the first version."""
        try:
            return self.repository.branches()
        except NotFoundError:
            if self.visit.branch:
                raise
            return []

    @property
    def has_versions(self) -> bool:
        return any(branch.current for branch in self.branches)

    @cached_property
    def head(self) -> Branch:
        return next(branch for branch in self.branches if branch.current)

    @cached_property
    def versions(self) -> list[Version]:
        return self.repository.log() if self.has_versions else []

    def versions_up_to(self, name: str) -> list[Version]:
        """The newest first. The branch's own versions need no second reading of the store."""
        if (commit := self.pin(name)) == BEFORE_ALL:
            return []
        places = (n for n, each in enumerate(self.versions) if each.commit.startswith(commit))
        place = next(places, None)
        return self.repository.log(at=name) if place is None else self.versions[place:]

    @cached_property
    def _pins(self) -> dict[str, str]:
        pins = {each.version: each.commit[:_ID_LENGTH] for each in self.versions}
        return pins | {pin: pin for pin in (*pins.values(), BEFORE_ALL)}

    def pin(self, name: str) -> str:
        """The commit that a version, tag or branch now stands for, as an address holds it."""
        if name not in self._pins:
            self._pins[name] = self.visit.commit_of(name)[:_ID_LENGTH]
        return self._pins[name]

    def name_of(self, name: str) -> str:
        """What people call that commit today, such as v7."""
        return next((each.version for each in self.versions_up_to(name)), BEFORE_ALL)

    def version_choices(self, chosen: str) -> dict[str, str]:
        """What a list of versions offers, by commit: the branch's own, then others' newest."""
        choices = {
            self.pin(each.version): " · ".join(filter(None, (each.version, each.message)))[:46]
            for each in self.versions
        }
        for branch in self.branches:
            choices.setdefault(branch.commit[:_ID_LENGTH], f"{branch.name}:{branch.version}")
        choices.setdefault(
            self.pin(chosen), "the start" if chosen == BEFORE_ALL else self.name_of(chosen)
        )
        return choices

    def is_newest(self, name: str) -> bool:
        return self.head.commit.startswith(self.pin(name))

    @cached_property
    def tasks(self) -> list[Task]:
        return self.repository.tasks() if self.has_versions else []

    @cached_property
    def task(self) -> Task | None:
        """The one asked for, else `label`, else the first."""
        if not self.tasks:
            return None
        return task_among(self.tasks, self.asked_task) or self.tasks[0]

    @cached_property
    def classes(self) -> list[str]:
        """Those of the task that are declared or in use."""
        return self.repository.classes(task=self.task.name) if self.task else []

    @cached_property
    def _shown_tasks(self) -> list[Task]:
        return [
            replace(each, labels=tuple(self.repository.classes(task=each.name)))
            if kind_of(each).marks_text
            else each
            for each in self.tasks
        ]

    def shown_task(self, name: str | None) -> Task | None:
        """Without a name, the first. It lists every type of span in use, to give each a colour."""
        named = (t for t in self._shown_tasks if not name or column_key(t.name) == column_key(name))
        return next(named, None)

    @cached_property
    def structured(self) -> list[str]:
        return [column.name for column in self.repository.columns() if column.structured]

    @property
    def kept(self) -> dict[str, str]:
        """The parameters that go along from page to page."""
        given = {"branch": self.head.name if self.has_versions else None, "task": self.asked_task}
        return {name: value for name, value in given.items() if value}

    def link(self, path: str, /, **parameters: object) -> str:
        """An address on this branch and task. A version may be given by any of its names."""
        given = {
            name: self.pin(str(value)) if name in _VERSION_PARAMETERS else value
            for name, value in (self.kept | parameters).items()
            if value is not None and value != ""
        }
        return f"{path}?{urlencode(given)}" if given else path

    def here(self, **parameters: object) -> str:
        """This page with some parameters changed, from its start unless `offset` is one."""
        now = {**self.request.query_params, **self._shown, "offset": None, "whole": None}
        return self.link(self.request.url.path, **(now | parameters))

    def showing(self, **parameters: str) -> None:
        """Say what the page took for parameters that its address left out. `here` keeps them."""
        self._shown.update(parameters)

    @property
    def address(self) -> str:
        """What site.js puts in the address bar, so that a copy of it shows this page again."""
        return self.here(offset=self.request.query_params.get("offset"))

    def on_branch(self, branch: Branch) -> str:
        """This page on another branch, which has other versions and may lack the row or task."""
        path = "/rows" if self.request.url.path == "/row" else self.request.url.path
        task = self.task.name if self.asked_task and self.task else None
        if task and task not in (each.name for each in self.repository.tasks(branch.commit)):
            task = None
        return self.link(path, branch=branch.name, task=task)

    def show(self, template: str, /, **values: object) -> HTMLResponse:
        return render(template, page=self, **values)


class NothingYetError(Exception):
    """The store has no version, so `welcome` answers in the page's place."""


def welcome(request: Request, error: Exception) -> HTMLResponse:
    page: Frame = error.args[0]
    return page.show("new_store.html")


async def _frame(request: Request, visit: Reading, task: str = "") -> Frame:
    return Frame(request, visit, task or None)


AnyPage = Annotated[Frame, Depends(_frame)]


def _with_versions(page: AnyPage) -> Frame:
    if not page.has_versions:
        raise NothingYetError(page)
    return page


Page = Annotated[Frame, Depends(_with_versions)]
