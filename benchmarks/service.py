"""Time `lineage serve` on the `rounds` workload, and see that a busy team loses nothing.

python -m benchmarks.service ROUNDS

The store is v1.csv and then seven rounds, in each of which three of six annotators vote on 10,000
rows under one of three guidelines. Pages are asked for one at a time, with random rows, versions
and filters, from a service that has answered just one of each kind.
"""

import csv
import json
import random
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

import httpx

from benchmarks import measure

ROUNDS, ROUND_ROWS = 7, 10_000
ANNOTATORS = [f"ann{number}" for number in range(1, 7)]
GUIDELINES, LABELS = ("g1", "g2", "g3"), ("pos", "neg", "neu")
READERS, WRITERS = 20, 4
Address = Callable[[random.Random], str]


def lineage(store: Path, *arguments: object):
    return json.loads(measure.lineage(store, *arguments, "--json").output)


def row_id(number: int) -> str:
    return f"r{number:08d}"


def build(workload: Path, store: Path) -> None:
    rng = random.Random(0)
    rows = lineage(store, "commit", workload / "v1.csv", "--guideline", GUIDELINES[0])["rows"]
    for number in range(ROUNDS):
        with (store / "round.csv").open("w", newline="") as file:
            votes = csv.writer(file)
            votes.writerow(["id", "annotator", "label"])
            for row in rng.sample(range(rows), min(rows, ROUND_ROWS)):
                truth = rng.choice(LABELS)
                for name in rng.sample(ANNOTATORS, 3):
                    label = truth if rng.random() < 0.7 else rng.choice(LABELS)
                    votes.writerow([row_id(row), name, label])
        guideline = GUIDELINES[number * len(GUIDELINES) // ROUNDS]
        lineage(store, "commit", store / "round.csv", "--guideline", guideline)


def addresses(rows: int) -> dict[str, Address]:
    def diff(rng: random.Random) -> str:
        old, new = sorted(rng.sample(range(1, ROUNDS + 2), 2))
        choices = {"guideline": GUIDELINES, "annotator": ANNOTATORS, "label": LABELS}
        filters = {name: rng.choice(each) for name, each in choices.items() if rng.random() < 0.4}
        # Without `whole`, the page of a large diff leaves its changes to a second request.
        return f"/diff?{urlencode({'old': f'v{old}', 'new': f'v{new}', 'whole': 1, **filters})}"

    return {
        "row": lambda rng: f"/row?id={row_id(rng.randrange(rows))}",
        "history": lambda rng: "/",
        "diff": diff,
    }


@contextmanager
def serving(store: Path) -> Iterator[str]:
    command = [*measure.LINEAGE, "serve", "--port", "0", "--json", "--store", store]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield json.loads(process.stdout.readline())["url"]
        finally:
            process.terminate()


def client_of(url: str, secret: str) -> httpx.Client:
    headers = {"Authorization": f"Bearer {secret}"}
    return httpx.Client(base_url=url, headers=headers, timeout=300, trust_env=False)


def timed(client: httpx.Client, address: str) -> float:
    start = time.perf_counter()
    client.get(address).raise_for_status()
    return time.perf_counter() - start


def p95(times: list[float]) -> float:
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def time_pages(client: httpx.Client, pages: dict[str, Address], requests: int, unit: float) -> None:
    rng = random.Random(1)
    first = {name: timed(client, address(rng)) for name, address in pages.items()}
    print("| Page | First, in floors | Median | 95th percentile | Slowest |\n|---|--:|--:|--:|--:|")
    for name, address in pages.items():
        times = [timed(client, address(rng)) for _ in range(requests)]
        figures = (first[name], statistics.median(times), p95(times), max(times))
        print(f"| {name} | {' | '.join(f'{each / unit:.3f}' for each in figures)} |")


def write(client: httpx.Client, seed: int, writes: int, rows: int) -> tuple[list[tuple], int]:
    """Each decision adds one to a count in the shared row's reason, so a lost update would show.

    Returns the id, label and commit of every vote and decision that was stored, and the retries.
    """
    rng, accepted, refused = random.Random(seed), [], 0

    def post(route: str, labels: list[dict[str, str]], **more: str) -> bool:
        response = client.post(f"/api/v1/{route}", json={"labels": labels, **more})
        # A decision that a colleague has just made too is no conflict, and makes no version.
        commit = (
            None if response.status_code == 409 else response.raise_for_status().json()["commit"]
        )
        accepted.extend((each["id"], each["label"], commit) for each in labels if commit)
        return bool(commit)

    def count_up() -> bool:
        seen = client.get("/api/v1/log?limit=1").json()["versions"][0]["commit"]
        state = client.get(f"/api/v1/blame?id={row_id(0)}&at={seen}").json()["labels"][0]
        count = int(state["reason"] or 0) + 1
        label = {"id": row_id(0), "label": LABELS[count % len(LABELS)], "reason": str(count)}
        return post("decisions", [label], unchanged_since=seen)

    own = iter(rng.sample(range(1, rows), 10 * writes))
    for _ in range(writes):
        post("votes", [{"id": row_id(next(own)), "label": rng.choice(LABELS)} for _ in range(10)])
        while not count_up():
            refused += 1
    return accepted, refused


def crowd(url: str, store: Path, secrets: list[str], rows: int, writes: int, unit: float) -> None:
    pages, done = list(addresses(rows).values()), threading.Event()

    def read(seed: int) -> list[float]:
        rng, times = random.Random(seed), []
        with client_of(url, secrets[0]) as client:
            while not done.is_set():
                times.append(timed(client, rng.choice(pages)(rng)))
        return times

    def write_as(number: int) -> tuple[list[tuple], int]:
        with client_of(url, secrets[number]) as client:
            return write(client, number, writes, rows)

    start = time.perf_counter()
    with ThreadPoolExecutor(READERS + WRITERS) as pool:
        readers = pool.map(read, range(READERS))
        try:
            written = list(pool.map(write_as, range(WRITERS)))
        finally:
            done.set()
        times = [each for reader in readers for each in reader]
    seconds = time.perf_counter() - start

    sent = Counter((*each, f"writer{n}") for n, (own, _) in enumerate(written) for each in own)
    query = "SELECT id, label, commit, author FROM label_events JOIN commits USING (commit)"
    events = lineage(store, "sql", f"{query} WHERE author LIKE 'writer_'")
    stored = Counter(tuple(event.values()) for event in events)
    count = int(lineage(store, "blame", row_id(0))["labels"][0]["reason"])
    if sent != stored or count != WRITERS * writes or not lineage(store, "verify")["ok"]:
        raise SystemExit(f"lost: {sent - stored}; never sent: {stored - sent}; count: {count}")
    print(
        f"\n{READERS} readers, who never pause, got {len(times):,} pages in {seconds:.0f} s "
        f"({p95(times) / unit:.2f} floors at the 95th percentile), and none failed. Meanwhile "
        f"{WRITERS} writers made {2 * WRITERS * writes} versions, and found "
        f"{sum(refused for _, refused in written)} times that a colleague had been first. "
        f"All {sent.total()} accepted labels are stored once, each under its author."
    )


def main() -> None:
    parser = measure.parser(__doc__, repeats=None)
    parser.add_argument("--requests", type=int, default=100, help="of each kind of page")
    parser.add_argument("--writes", type=int, default=3, help="votes and decisions of each writer")
    parser.add_argument("--keep", type=Path, help="keep the built store here, and reuse it")
    arguments = parser.parse_args()
    unit = measure.announced_floor(arguments)
    with tempfile.TemporaryDirectory() as folder:
        store, built = Path(folder) / "served", arguments.keep or Path(folder) / "built"
        if not built.exists():
            build(arguments.rounds, built)
        shutil.copytree(built, store)
        rows = lineage(store, "log")[0]["rows"]
        made = (lineage(store, "token", "add", f"writer{n}", "--write") for n in range(WRITERS))
        secrets = [token["secret"] for token in made]
        with serving(store) as url, client_of(url, secrets[0]) as client:
            if arguments.requests:
                time_pages(client, addresses(rows), arguments.requests, unit)
            if arguments.writes:
                crowd(url, store, secrets, rows, arguments.writes, unit)


if __name__ == "__main__":
    main()
