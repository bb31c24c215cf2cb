"""Hand out a batch: a sheet for each annotator, and the record by which it is known on return."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path

import polars as pl

from lineage.errors import ConflictError, InputError, UsageError, counted, listed, quoted
from lineage.formats.files.targets import outside_stores, replacing
from lineage.history.commit.labels.name_spellings import as_stored
from lineage.history.commit.settings import CommitSettings
from lineage.history.query.selection import shuffled
from lineage.history.read.timeline import Timeline
from lineage.history.records import guidelines
from lineage.history.records.batches import batches
from lineage.model import progress
from lineage.model.columns import Task, column_key, keys_of
from lineage.model.frames import aligned, is_among
from lineage.model.kinds.preference import ANSWERS
from lineage.model.record_kinds import BATCH
from lineage.quality.assigning.choosing import Chooser
from lineage.quality.assigning.dealing import dealt
from lineage.quality.assigning.settings import Assignment, AssignSettings, HandedSheet
from lineage.quality.assigning.sheets import Sheets
from lineage.store.catalog import Catalog
from lineage.store.transaction import Transaction, checked_name


def assign(transaction: Transaction, folder: Path | None, settings: AssignSettings) -> Assignment:
    """The batch is named after its folder, which by default is `batch1`, `batch2` and so on."""
    catalog = transaction.catalog
    commit, task = catalog.resolve("HEAD"), _task(catalog, settings.task)
    texts = keys_of(commit.body.columns, "text")
    if not texts:
        raise InputError(f"{commit.version} has no text to show to annotators")
    name = _batch_name(catalog, folder)
    folder, settings = folder or Path(name), _as_stored(catalog, settings)

    chooser = Chooser(catalog, task, settings)
    candidates = chooser.candidates()
    wanted = settings.pilot or settings.rows or candidates.height
    rows = candidates.head(min(wanted, candidates.height))
    if rows.height < wanted:
        chooser.warnings.append(f"Only {counted(rows.height, 'row')} could be handed out.")
    chooser.note_states(rows["id"])
    if settings.pilot:
        work = rows.select("id", annotator="free").explode("annotator")
    else:
        work = dealt(rows, settings.overlap)
    shared = work.filter(pl.col("id").is_duplicated())
    work = work.with_columns(gold=False)
    if settings.gold:
        work = pl.concat([work, chooser.gold(work).with_columns(gold=True)])
    has_sides = task.kind == "preference" and set(texts) >= set(ANSWERS)
    batch = f"{commit.id} {len(batches(catalog))} {name} {task.name} {settings.guideline}"
    lines = {
        person: _lines(own, batch, f"{settings.seed}:{name}:{person}", has_sides)
        for person in settings.to
        if (own := work.filter(annotator=person)).height
    }
    if idle := [person for person in settings.to if person not in lines]:
        chooser.warnings.append(f"There is no row for {listed(idle)}.")

    sheets = Sheets(catalog, commit, task, settings.guideline, settings.format, work["id"].unique())
    paths = {person: folder / sheets.name_of(person) for person in lines}
    _require_own_files(paths)
    beside = sheets.beside()
    files = {folder / file: data for file, data in beside.items()}
    with progress.step("Writing the sheets", work.height) as advance:
        for person, own in lines.items():
            files[paths[person]] = sheets.sheet(person, own)
            advance(own.height)
    if len(cut := sheets.cut_rows()):
        chooser.warnings.append(
            f"A workbook cuts the long texts of {counted(len(cut), 'row')} short: "
            f"{listed(cut, len(cut))}. Another --format shows them whole."
        )
    body = {
        "name": name,
        "commit": commit.id,
        "branch": catalog.branch,
        "task": task.name,
        "guideline": settings.guideline,
        "sheets": [{"code": own["sheet"][0], "annotator": who} for who, own in lines.items()],
        "beside": [{"name": n, "sha256": hashlib.sha256(d).hexdigest()} for n, d in beside.items()],
        "choice": "unsure" if settings.unsure else "random",
        "filtered": settings.where is not None,
        "candidates": candidates.height,
        "rows": rows.height,
        "seed": settings.seed,
    }
    with _written(folder, files, transaction.dry_run):
        transaction.add(BATCH, body, pl.concat(lines.values()))
    doubled = Counter(shared["annotator"])
    return Assignment(
        name=name,
        version=commit.version,
        task=task.name,
        guideline=settings.guideline,
        rows=rows.height,
        shared=shared["id"].n_unique(),
        candidates=candidates.height,
        seed=settings.seed,
        sheets=tuple(
            HandedSheet(who, str(paths[who]), own.height, doubled[who], int(own["gold"].sum()))
            for who, own in lines.items()
        ),
        notes=tuple(chooser.notes),
        warnings=tuple(chooser.warnings),
        dry_run=transaction.dry_run,
    )


def _task(catalog: Catalog, name: str | None) -> Task:
    """The task named, else the only one, else `label`. It need not have any labels yet."""
    tasks, usual = catalog.tasks, Task(open_kind=True)
    if name is not None:
        return catalog.task_named(name)
    if len(tasks) > 1 and column_key(usual.name) not in tasks:
        names = listed(task.name for task in tasks.values())
        raise UsageError(f"the store has several tasks: {names}", "Say which with --task.")
    return tasks.get(column_key(usual.name)) or next(iter(tasks.values()), usual)


def _batch_name(catalog: Catalog, folder: Path | None) -> str:
    taken = {batch.name for batch in batches(catalog)}
    if folder is None:
        names = (f"batch{number}" for number in count(1))
    else:
        own = checked_name(outside_stores(folder).name, "a batch")
        names = (own if number == 1 else f"{own}-{number}" for number in count(1))
    return next(name for name in names if name not in taken)


def _as_stored(catalog: Catalog, settings: AssignSettings) -> AssignSettings:
    """`settings` with a guideline, and with that and each person as the store names them."""
    timeline = Timeline.of(catalog)
    guideline = settings.guideline or guidelines.newest(catalog)
    guideline = guideline and checked_name(guideline, "a guideline")
    people = []
    for given in settings.to:
        named = CommitSettings(guideline, checked_name(given, "an annotator"))
        stored = as_stored(named, timeline)
        guideline, name = stored.guideline, stored.annotator or given
        people.append(catalog.aliases.get(name, name))
    if twice := [name for name, times in Counter(people).items() if times > 1]:
        raise UsageError(f"--to names {quoted(twice[0])} twice")
    return replace(settings, to=tuple(people), guideline=guideline)


def _lines(work: pl.DataFrame, batch: str, seed: str, has_sides: bool) -> pl.DataFrame:
    """One person's rows as the record has them: shuffled, and with half of any pairs swapped."""
    ids = shuffled(work["id"], f"{seed}:order")
    code = hashlib.sha256("\0".join([batch, seed, *ids]).encode()).hexdigest()[:10]
    shown_first = pl.lit(None, pl.String)
    if has_sides:
        # The seed's own draw decides where an odd row goes, so that neither side is favoured.
        swapped = shuffled(ids, f"{seed}:sides").head((len(ids) + int(code, 16) % 2) // 2)
        shown_first = pl.when(is_among(swapped)).then(pl.lit("b")).otherwise(pl.lit("a"))
    return aligned(ids, work).select(
        "id",
        sheet=pl.lit(code),
        line=pl.int_range(1, pl.len() + 1),
        gold="gold",
        shown_first=shown_first,
    )


def _require_own_files(paths: Mapping[str, Path]) -> None:
    """Some file systems take no notice of case."""
    first: dict[str, str] = {}
    for person, path in paths.items():
        if (other := first.setdefault(path.name.casefold(), person)) != person:
            raise UsageError(
                f"the sheets of {listed([other, person])} would both be {path}",
                "Name one of them otherwise.",
            )


@contextmanager
def _written(folder: Path, files: Mapping[Path, bytes], dry_run: bool) -> Iterator[None]:
    """Write the files, and take them away again unless the batch gets on record."""
    there = [path for path in files if path.exists()]
    if other := [path for path in there if not path.is_file() or path.read_bytes() != files[path]]:
        raise ConflictError(
            f"{other[0]} exists, and may hold somebody's answers",
            "Write to another folder with -o.",
        )
    new = [] if dry_run else [path for path in files if path not in there]
    try:
        for path in new:
            try:
                folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise InputError(f"{folder} cannot be made: {error.strerror}") from None
            with replacing(path) as file:
                file.write(files[path])
        yield
    except BaseException:
        for path in filter(Path.is_file, new):
            path.unlink()
        raise
