"""Redraw docs/images/review.png from the examples. It needs the extras `server` and `dev`."""

import shutil
import tempfile
import threading
from pathlib import Path

from playwright.sync_api import sync_playwright

import lineage
from lineage.server.running import Service

HERE = Path(__file__).parent
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]

with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
    repo = lineage.open(Path(folder, "reviews"), author="lead")
    repo.init(labels=["pos", "neg", "neu"])
    repo.commit(HERE / "reviews.csv", HERE / "round1.csv", guideline="g1", annotator_kind="model")
    repo.commit(HERE / "round2.csv", guideline="g2")
    service = Service(repo)
    threading.Thread(target=service.run, daemon=True).start()
    browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
    page = browser.new_page(base_url=service.url, viewport={"width": 1140, "height": 600})
    page.goto("/review")
    page.get_by_role("button", name="neu").first.click()
    page.mouse.move(0, 0)
    page.screenshot(path=HERE.parent / "docs/images/review.png")
    service.stop()
