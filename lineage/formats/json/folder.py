"""A folder with one JSON object a file, as Label Studio's target storage writes annotations."""

from pathlib import Path

from lineage.formats.files.source import Source
from lineage.formats.json.values import JsonFile, Objects


class JsonFolder(JsonFile):
    """Each object has the number that its file is named by."""

    def __init__(self, source: Source) -> None:
        self.source, self.unit = source, "file"
        self._paths = numbered_files(source.path)

    def objects(self, careful: bool = False, used: type | None = None) -> Objects:
        for path in self._paths:
            for _, each in JsonFile(Source(path, self.source.encoding)).objects(careful):
                yield int(path.stem), each


def numbered_files(folder: Path) -> list[Path]:
    """The folder's files in order, if each is named like `70` or `70.json`; otherwise none."""
    paths = [path for path in folder.iterdir() if not path.name.startswith(".")]
    if all(p.stem.isdecimal() and p.suffix in ("", ".json") and p.is_file() for p in paths):
        return sorted(paths, key=lambda path: int(path.stem))
    return []
