"""The layout that all pages share: the current branch and task, and links that keep them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated
from urllib.parse import urlencode

from fastapi import Depends, Query
from starlette.requests import Request
from starlette.responses import HTMLResponse

from lineage.errors import NotFoundError
from lineage.history.query.in_words import label_in_words
from lineage.history.records.branches import Branch
from lineage.history.records.log import Version
from lineage.model.cell_words import texts_in_words
from lineage.model.columns import Task
from lineage.model.wording import NO_TEXTS, Texts
from lineage.repository import Repository
from lineage.server.access import Reading, Visit
from lineage.server.api.arguments import PAGE
from lineage.server.pages.rendering import render
from lineage.server.settings import Limits, settings_of
from lineage.server.tasks import task_among

Offset = Annotated[int, Query(ge=0)]


@dataclass(frozen=True)
class Frame:
    request: Request
    visit: Visit
    asked_task: str | None
    size: int = PAGE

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
        places = (n for n, each in enumerate(self.versions) if each.version == name)
        place = next(places, None)
        return self.repository.log(at=name) if place is None else self.versions[place:]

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
        if self.task is None:
            return []
        now = self.repository.trend(task=self.task.name, agreement=False).balance[-1]
        return list(dict.fromkeys([*self.task.labels, *sorted(now.classes)]))

    @cached_property
    def _structured(self) -> list[str]:
        return [column.name for column in self.repository.columns() if column.structured]

    def in_words(self, texts: Texts) -> Texts:
        return texts_in_words(texts, self._structured)

    def label_in_words(self, label: str | None, texts: Texts, stale: bool) -> str | None:
        """A stale label's spans do not count in the present `texts`."""
        return label_in_words(self.task or Task(), label, NO_TEXTS if stale else texts)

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
