"""Time commits and exports of chats of about 3 kB, and print a Markdown table.

python -m benchmarks.chats ROUNDS
"""

import json
import random
import tempfile
from itertools import accumulate
from pathlib import Path

from benchmarks.measure import Run, apart, lineage, parser, report

TOOLS = [{"type": "function", "function": {"name": "search", "parameters": {"type": "object"}}}]


def write_chats(path: Path, count: int) -> None:
    """Without ids, with escapes and accents. Some have a system turn, and some call a tool."""
    chance = random.Random(0)
    letters = "etaoinshrdlucmfwypvbgk" * 20 + "éü"
    words = ["".join(chance.choices(letters, k=chance.randint(2, 8))) for _ in range(30_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    sentences = [
        " ".join(chance.choices(words, cum_weights=weights, k=12))
        + chance.choice([". ", '"? ', ".\n"])
        for _ in range(200_000)
    ]

    def turn(role: str, length: int) -> dict[str, object]:
        return {"role": role, "content": "".join(chance.choices(sentences, k=length))}

    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            messages = [turn("system", 1)] * (number % 3 == 0)
            for _ in range(3):
                messages += [turn("user", 3), turn("assistant", 9)]
            record = {"messages": messages}
            if number % 10 == 0:
                asked = {"name": "search", "arguments": json.dumps({"query": chance.choice(words)})}
                calls = [{"id": f"call{number}", "type": "function", "function": asked}]
                messages[-1:-1] = [{"role": "assistant", "tool_calls": calls}, turn("tool", 1)]
                record["tools"] = TOOLS
            file.write(json.dumps(record, ensure_ascii=False) + "\n")


def once(chats: Path, folder: Path) -> dict[str, Run]:
    back = folder / "back.jsonl"
    runs = {
        "first commit": lineage(folder, "commit", chats),
        "`export -o x.jsonl`": lineage(folder, "export", "-o", back),
        "`export -o x.parquet`": lineage(folder, "export", "-o", folder / "back.parquet"),
        "commit of that export": lineage(folder, "commit", back),
    }
    with chats.open("rb") as given, back.open("rb") as exported:
        is_same = all(json.loads(a) == json.loads(b) for a, b in zip(given, exported, strict=True))
    if not is_same or len(json.loads(lineage(folder, "log", "--json").output)) != 1:
        raise SystemExit("wrong result: the export is not what was committed")
    return runs


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--chats", type=int, default=100_000)
    given = arguments.parse_args()
    with tempfile.TemporaryDirectory() as name:
        chats = Path(name, "chats.jsonl")
        apart(write_chats, chats, given.chats)
        print(f"{given.chats:,} chats in {chats.stat().st_size / 1e6:.0f} MB.")
        report(given, lambda folder: once(chats, folder))


if __name__ == "__main__":
    main()
