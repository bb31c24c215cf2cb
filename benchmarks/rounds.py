"""Time the everyday commands on the `rounds` workload, and print a Markdown table.

python -m benchmarks.rounds ROUNDS
"""

import json
import shutil
import tempfile
from pathlib import Path

from benchmarks.measure import (
    LINEAGE,
    Run,
    floor,
    folder_bytes,
    lineage,
    parser,
    print_medians,
    run,
)

_BY_LABEL = "SELECT label, {} FROM dataset GROUP BY 1"


def once(workload: Path, copies: int = 1) -> tuple[dict[str, Run], tuple[int, int]]:
    """Also the bytes of each version. The snapshot relabels `copies` times the round's rows."""
    relabelled = (workload / "round.csv").read_text().splitlines()[1:]
    with tempfile.TemporaryDirectory() as name:
        whole, partial = Path(name, "whole"), Path(name, "partial")
        runs = {"first commit": lineage(whole, "commit", workload / "v1.csv")}
        first_bytes = folder_bytes(whole)
        shutil.copytree(whole, partial)
        every_row = ("SELECT * FROM dataset", "-o", Path(name, "v2.parquet"))
        steps = {
            "second commit, `--snapshot`": (whole, "commit", workload / "v2.csv", "--snapshot"),
            "commit of `round.csv`": (partial, "commit", workload / "round.csv"),
            "`diff v1 v2`": (whole, "diff", "v1", "v2"),
            "`diff` of the round": (partial, "diff", "v1", "v2"),
            "`blame ID`": (whole, "blame", relabelled[0].partition(",")[0]),
            "`sql`, rows by label": (whole, "sql", _BY_LABEL.format("count(*)")),
            "`sql` that reads `text`": (whole, "sql", _BY_LABEL.format("avg(length(text))")),
            "`sql -o`, every row": (whole, "sql", *every_row),
            "`export -o v2.parquet`": (whole, "export", "-o", Path(name, "v2.parquet")),
            "`verify`": (whole, "verify"),
            "`log`": (whole, "log"),
        }
        runs |= {step: lineage(*arguments) for step, arguments in steps.items()}
        runs["`--help`"] = run([*LINEAGE, "--help"])
        for store, expected in ((whole, copies * len(relabelled)), (partial, len(relabelled))):
            counts = json.loads(lineage(store, "log", "--json").output)[0]["counts"]
            if counts["relabelled"] != expected:
                raise SystemExit(f"wrong result: {counts}")
        return runs, (first_bytes, folder_bytes(whole) - first_bytes)


def main() -> None:
    given = parser(__doc__, repeats=5).parse_args()
    seconds, floor_bytes = floor(given.rounds / "v1.csv", given.repeats)
    repeats = [once(given.rounds) for _ in range(given.repeats)]
    first, second = repeats[0][1]
    print(f"One floor: {seconds:.2f} s, {floor_bytes / 1e6:.0f} MB.\n")
    print_medians([runs for runs, _ in repeats], seconds)
    print(f"\nThe first version takes {first / 1e6:.0f} MB, {first / floor_bytes:.2f} × the floor.")
    print(f"The second adds {second / 1e6:.2f} MB.")


if __name__ == "__main__":
    main()
