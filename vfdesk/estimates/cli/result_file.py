"""The JSON Lines file of a batch, from which a stopped batch goes on."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from vfdesk.atomic_files import sync
from vfdesk.errors import RefusalError
from vfdesk.estimates.clinic.cases import EstimateCase
from vfdesk.exams.reading import Rejected

Cases = Iterator[EstimateCase | Rejected]

_LONGEST_LINE_BYTES = 1_000_000


class ResultFile:
    """One line for each case, in the cases' order. `digest_of` tells a case's inputs from any other's."""

    def __init__(self, file: BinaryIO, digest_of: Callable[[EstimateCase], str]) -> None:
        self._file, self._digest_of = file, digest_of
        self.kept = self.added = self.refused = 0

    def remaining(self, cases: Cases) -> Cases:
        """Skips the cases that the file has, and drops a last line that was cut short.

        A file with anything but these cases' results is refused and left alone.
        """
        self._file.seek(0)
        while line := self._file.readline(_LONGEST_LINE_BYTES):
            if (case := next(cases, None)) is None:
                raise self._of_another_batch()
            if not line.endswith(b"\n"):
                opening = json.dumps({"id": case.case_id})[:-1].encode()
                # After a power cut, the end of a file can read as zeros.
                if not opening.startswith(line.rstrip(b"\0")[: len(opening)]) or self._file.read(1):
                    raise self._of_another_batch()
                self._file.truncate(self._file.tell() - len(line))
                return chain([case], cases)
            self._keep(line, case)
        return cases

    def _keep(self, line: bytes, case: EstimateCase | Rejected) -> None:
        try:
            record = json.loads(line)
            is_refusal, same_id = "error" in record, record["id"] == case.case_id
        except (ValueError, TypeError, KeyError, RecursionError):
            raise self._of_another_batch() from None
        if not same_id or not (
            is_refusal or (isinstance(case, EstimateCase) and record.get("digest") == self._digest_of(case))
        ):
            raise self._of_another_batch()
        self.kept, self.refused = self.kept + 1, self.refused + is_refusal

    def add(self, case: EstimateCase | Rejected, record: Mapping[str, Any]) -> None:
        if isinstance(case, EstimateCase) and "error" not in record:
            record = {**record, "digest": self._digest_of(case)}
        self._file.write(json.dumps(record, allow_nan=False).encode() + b"\n")
        self._file.flush()
        self.added, self.refused = self.added + 1, self.refused + ("error" in record)

    def _of_another_batch(self) -> RefusalError:
        return RefusalError(
            f"Line {self.kept + 1} of {Path(self._file.name).name} is not the result of this batch's case: "
            "the cases, their files, the shard or the models differ",
            "Give a new file, or repeat the command that began this one",
        )


@contextmanager
def open_results(path: Path, digest_of: Callable[[EstimateCase], str]) -> Iterator[ResultFile]:
    try:
        with (
            open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file,
            FileLock(f"{path}.lock", blocking=False),
        ):
            yield ResultFile(file, digest_of)
            sync(file.fileno())
    except Timeout:
        raise RefusalError(
            f"Another batch is writing {path.name}", "Give each shard a file of its own"
        ) from None
    except OSError as error:
        raise RefusalError(
            f"{path.name} cannot be written ({error.strerror})",
            "Check its folder and the room on its disk, and repeat the command",
        ) from None
