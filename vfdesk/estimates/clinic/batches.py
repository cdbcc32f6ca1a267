"""Estimates many cases on several threads, and gives the results in order."""

import hashlib
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

from vfdesk.errors import explained
from vfdesk.estimates.clinic.cases import EstimateCase, estimate_case
from vfdesk.exams.estimate import FieldEstimate
from vfdesk.exams.identity import Eye
from vfdesk.exams.reading import Rejected
from vfdesk.formats.checksums import file_checksum
from vfdesk.modelling.backend import usable_cores
from vfdesk.subjects.oct.inference.estimator import Estimator

Outcome = tuple[Eye, FieldEstimate] | Rejected


def estimate_cases(
    estimator: Estimator, cases: Iterable[EstimateCase | Rejected]
) -> Iterator[tuple[EstimateCase | Rejected, Outcome]]:
    """Decodes one photograph while another is encoded. Only a few are held, so memory stays flat."""
    workers = usable_cores()
    pool, waiting = ThreadPoolExecutor(workers), deque[tuple[EstimateCase | Rejected, Future[Outcome]]]()
    try:
        for case in cases:
            waiting.append((case, pool.submit(_outcome, estimator, case)))
            if len(waiting) > 2 * workers:
                first, outcome = waiting.popleft()
                yield first, outcome.result()
        for case, outcome in waiting:
            yield case, outcome.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _outcome(estimator: Estimator, case: EstimateCase | Rejected) -> Outcome:
    if isinstance(case, Rejected):
        return case
    try:
        return estimate_case(estimator, case)
    except Exception as error:
        return Rejected(case.case_id, "", explained(error))


def case_digest(estimator: Estimator, terms: object, case: EstimateCase) -> str:
    """A hash of everything that could change the estimate. Moving the files does not change it."""
    ring = case.ring
    inputs = [repr(replace(case, image=None, ring=None)), repr(ring and ring.said_simulated)]
    for path in (case.image, ring and ring.scan, ring and ring.infrared):
        with suppress(OSError):
            inputs.append(file_checksum(path) if path and path.is_file() else "")
    return hashlib.sha256(repr([inputs, estimator.stamps, terms]).encode()).hexdigest()[:16]
