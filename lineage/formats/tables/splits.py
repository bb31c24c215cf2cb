"""Which split a file, a folder or a key is, by its name."""

import re

SPLIT = "split"
_KINDS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "devel", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_WORD = re.compile(
    rf"(?<![^\W\d_])({'|'.join(_KINDS)})(?:set|data|([_.-](?:mis)?matched)|(?<=test)([ab]))?"
    r"(?![^\W\d_])"
)


def split_in(name: str) -> str | None:
    """The split that a name tells: `dev` for `sst_dev_set`, but none for `contest`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", name).lower()
    found = {"".join(parts) for parts in _WORD.findall(words)}
    return found.pop() if len(found) == 1 else None


def usual_split(split: str) -> str:
    """One name for the spellings of a split, such as `dev` for `validation`."""
    return _KINDS.get(split.lower(), split.lower())


def split_order(split: str | None) -> tuple[int, str]:
    """A key that sorts train first, then dev, then test."""
    order = ("train", "dev", "test")
    usual = usual_split(split or "")
    return next((n for n, kind in enumerate(order) if usual.startswith(kind)), 3), split or ""
