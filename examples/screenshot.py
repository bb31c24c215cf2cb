"""Redraw docs/images from the examples.

It needs the extras `server` and `dev`, and a font for Japanese.
"""

import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

import lineage
from lineage.server.running import Service

HERE = Path(__file__).parent
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@contextmanager
def picture(browser: Browser, repo: lineage.Repository, name: str, height: int) -> Iterator[Page]:
    service = Service(repo)
    threading.Thread(target=service.run, daemon=True).start()
    page = browser.new_page(base_url=service.url, viewport={"width": 1140, "height": height})
    yield page
    page.mouse.move(0, 0)
    page.screenshot(path=HERE.parent / f"docs/images/{name}.png")
    service.stop()


with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
    browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)

    repo = lineage.open(Path(folder, "reviews"), author="lead")
    repo.init(labels=["pos", "neg", "neu"])
    repo.commit(HERE / "reviews.csv", HERE / "round1.csv", guideline="g1", annotator_kind="model")
    repo.commit(HERE / "round2.csv", guideline="g2")
    with picture(browser, repo, "review", 600) as page:
        page.goto("/review")
        page.get_by_role("button", name="neu").first.click()

    repo = lineage.open(Path(folder, "entities"), author="lead")
    repo.init(kind="spans", labels=["PER", "ORG", "LOC"])
    repo.commit(HERE / "entities/votes.jsonl", annotator_kind="model")
    with picture(browser, repo, "spans", 540) as page:
        page.goto("/row?id=s2")
