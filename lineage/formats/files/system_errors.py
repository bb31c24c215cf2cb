"""Words for what the operating system refused: its reason, and a way out."""

import errno
import os
import tempfile

from lineage.errors import LineageError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_HINTS = {
    NO_ROOM: "No version is harmed. Make room, and run it again.",
    (errno.EACCES, errno.EPERM): "Check who owns it and its folder, and that nothing has it open.",
    (errno.EROFS,): "Work on a copy, on a disk that can be written.",
    (errno.EMFILE, errno.ENFILE): "Raise the limit on open files, as with `ulimit -n 4096`.",
    (errno.ENOMEM, errno.EAGAIN): "Close other programs, and run it again.",
    (errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.ELOOP): "Check the path.",
    (errno.ENAMETOOLONG,): "Use a shorter name, or a folder nearer the top.",
}
_OTHERWISE = "Check that the disk or share is connected and sound, and run it again."


def system_cause(error: BaseException | None) -> OSError | None:
    """The system's error, also where a library has wrapped it or kept only its words."""
    if isinstance(error, OSError) and error.errno:
        return error
    if error is None:
        return None
    for number in NO_ROOM:
        if os.strerror(number) in str(error):
            return OSError(number, os.strerror(number))
    return error if isinstance(error, OSError) else system_cause(error.__cause__)


def way_out(error: OSError) -> str:
    if "No usable temporary directory" in str(error):  # which Python gives as a missing file
        return "Make room in one of them, or name another in the environment variable TMPDIR."
    hint = next((text for numbers, text in _HINTS.items() if error.errno in numbers), _OTHERWISE)
    if error.errno in NO_ROOM and not _is_outside_scratch(error.filename):
        hint += " If it is the temporary folder that is full, TMPDIR can name another."
    return hint


def explained(error: OSError, with_path: bool = True) -> LineageError:
    reason = error.strerror or error
    if with_path and error.filename:
        return LineageError(f"{error.filename} cannot be used: {reason}", way_out(error))
    return LineageError(f"a file cannot be read or written: {reason}", way_out(error))


def _is_outside_scratch(name: object) -> bool:
    return bool(name) and not str(name).startswith(f"{tempfile.tempdir}{os.sep}lineage-")
