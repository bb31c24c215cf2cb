"""`pii`, a masked export and its round, `model impact` and `card`, on a million rows.

python -m benchmarks.pii ROUNDS_FOLDER WORK_FOLDER

One text in 20 of the `rounds` workload is given a phone number, an e-mail address or a card number.
"""

import json
import shutil
import sys
from pathlib import Path

from benchmarks.measure import LINEAGE, floor, run

_PLANT = """
import polars as pl, sys
number = pl.int_range(pl.len(), dtype=pl.Int64)
digits = (number * 7919 % 90_000_000 + 10_000_000).cast(pl.String)
details = ["017" + digits, "+880 18" + digits, "u" + digits + "@example.com"]
details.append(pl.lit("4111 1111 1111 1111"))
detail = pl.coalesce(pl.when(number % 80 == 20 * n).then(each) for n, each in enumerate(details))
rows = pl.scan_csv(sys.argv[1], infer_schema=False)
text = pl.concat_str("text", pl.lit(" Reach me at ") + detail, ignore_nulls=True)
rows.with_columns(text).sink_csv(sys.argv[2])
"""
_STEPS = (
    "commit planted.csv",
    "pii --region BD --json",
    "export -o plain.csv",
    "export -o masked.csv --mask-pii --region BD",
    "commit masked.csv --snapshot --json",
    "model add m --test-where id<'r002'",
    "commit round.csv",
    "model impact m",
    "card",
)


def main(rounds: Path, work: Path) -> None:
    work.mkdir(parents=True)
    run([sys.executable, "-c", _PLANT, rounds / "v1.csv", work / "planted.csv"])
    shutil.copy(rounds / "round.csv", work)
    seconds = floor(rounds / "v1.csv")[0]
    print(f"floor: {seconds:.2f} s")
    for step in _STEPS:
        done = run([*LINEAGE, "--store", ".", *step.split()], work)
        result = json.loads(done.output) if "--json" in step else {}
        facts = {key: result[key] for key in ("matched_rows", "version") if key in result}
        print(
            f"{step}: {done.seconds:.1f} s, {done.seconds / seconds:.1f} floors, "
            f"{done.peak_bytes / 1e9:.2f} GB {facts or ''}",
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
