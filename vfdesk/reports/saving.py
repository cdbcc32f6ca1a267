"""Writing a file so that a failure leaves the earlier one, or none, and never half of a new one."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vfdesk.errors import RefusalError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields an owner-only draft, which takes the place of `path` when the block ends well."""
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".vfdesk-") as folder:
            draft = Path(folder) / f"draft{path.suffix}"
            draft.touch(mode=0o600)
            yield draft
            draft.replace(path)
    except OSError as error:
        raise RefusalError(
            f"{path.name} cannot be written ({error.strerror or error})",
            "Choose a folder that you may write to, and close the file in other programs",
        ) from error
