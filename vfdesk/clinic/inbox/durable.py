"""Owner-only files that are whole or absent, even after a power cut."""

import os
import shutil
import tempfile
from pathlib import Path

from vfdesk.library.originals import sync_folder


def write_whole(path: Path, content: bytes | Path) -> None:
    """`content` may be a file to copy. The draft is hidden, so that no watcher takes it."""
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=".partial")
    try:
        with os.fdopen(handle, "wb") as draft:
            if isinstance(content, Path):
                with content.open("rb") as original:
                    shutil.copyfileobj(original, draft)
            else:
                draft.write(content)
            draft.flush()
            os.fsync(draft.fileno())
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
    sync_folder(path.parent)
