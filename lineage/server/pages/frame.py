"""What every page has around it: the branch and task in view, and links that keep to them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated
from urllib.parse import urlencode

from fastapi import Depends, Query
from starlette.requests import Request
from starlette.responses import HTMLResponse

from lineage.errors import NotFoundError, listed, quoted
from lineage.history.branches import Branch
from lineage.history.log import Version
from lineage.model.columns import Task, column_key
from lineage.repository import Repository
from lineage.server.access import Reading, Visit
from lineage.server.pages.rendering import render
from lineage.server.settings import Limits, settings_of

PAGE_SIZE = 50
Offset = Annotated[int, Query(ge=0)]


@dataclass(frozen=True)
class Frame:
    request: Request
    visit: Visit
    asked_task: str | None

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

    @cached_property
    def head(self) -> Branch | None:
        return next((branch for branch in self.branches if branch.current), None)

    @cached_property
    def versions(self) -> list[Version]:
        return self.repository.log() if self.head else []

    def versions_up_to(self, name: str) -> list[Version]:
        """The newest first. The branch's own versions need no second reading of the store."""
        places = (n for n, each in enumerate(self.versions) if each.version == name)
        place = next(places, None)
        return self.repository.log(at=name) if place is None else self.versions[place:]

    @cached_property
    def tasks(self) -> list[Task]:
        return self.repository.tasks() if self.head else []

    @cached_property
    def task(self) -> Task | None:
        """The one asked for, else `label`, else the first."""
        known = {column_key(task.name): task for task in self.tasks}
        if self.asked_task is None or not known:
            return known.get(Task().name) or next(iter(self.tasks), None)
        if column_key(self.asked_task) not in known:
            names = listed(task.name for task in self.tasks)
            raise NotFoundError(f"there is no task {quoted(self.asked_task)}", f"Try {names}.")
        return known[column_key(self.asked_task)]

    @cached_property
    def classes(self) -> list[str]:
        """Those of the task that are declared or in use."""
        if self.task is None:
            return []
        now = self.repository.trend(task=self.task.name, agreement=False).balance[-1]
        return list(dict.fromkeys([*self.task.labels, *sorted(now.classes)]))

    @property
    def kept(self) -> dict[str, str]:
        """The parameters that go along from page to page."""
        given = {"branch": self.visit.branch, "task": self.asked_task}
        return {name: value for name, value in given.items() if value}

    def link(self, path: str, /, **parameters: object) -> str:
        given = {k: v for k, v in (self.kept | parameters).items() if v is not None and v != ""}
        return f"{path}?{urlencode(given)}" if given else path

    def here(self, **parameters: object) -> str:
        """This page with some parameters changed, from its start unless `offset` is one."""
        now = {**self.request.query_params, "offset": None, "whole": None}
        return self.link(self.request.url.path, **(now | parameters))

    def show(self, template: str, /, **values: object) -> HTMLResponse:
        return render(template, page=self, **values)

    def nothing_yet(self) -> HTMLResponse:
        return self.show("new_store.html")


def _frame(request: Request, visit: Reading, task: str = "") -> Frame:
    return Frame(request, visit, task or None)


Page = Annotated[Frame, Depends(_frame)]
