"""Eight processes at work in one library. Given a folder of tables, it prints what each was told."""

import json
import multiprocessing
import sys
from pathlib import Path

from tests.charts import import_files, on
from vfdesk.exams.grading.masked import Answer
from vfdesk.exams.history import FINDINGS, History
from vfdesk.exams.identity import Eye
from vfdesk.library import postgresql, sqlite
from vfdesk.library.conflicts import ConflictError
from vfdesk.library.documents import ShownSetting
from vfdesk.library.library import Library

COUNT = 8
INCREMENTS = 3
VISIT = (Eye.RIGHT, on("2024-01-15"))
ITEMS = list(FINDINGS)[:COUNT]


def work(number, folder, barrier, results):
    sqlite.LOCK_WAIT_S = postgresql.LOCK_WAIT_S = 900  # the machine's speed must not decide the outcome
    try:
        with Library() as library:
            barrier.wait()
            outcomes = import_files(library, folder / "everyones.csv", folder / f"{number}.csv")
            seat = library.grading.rounds()[0].seats[number]
            for position in library.grading.assignment(seat.key).pictures:
                library.grading.answer(seat.key, position, Answer((number + position) % 5))
            key = library.patients.with_id("P0").key
            barrier.wait()
            library.follow_up.set_history(key, *VISIT, History(findings={ITEMS[number]: True}), was=History())
            for _ in range(INCREMENTS):
                while not _count_one(library, number):
                    pass
        results.put([outcome.status.value for outcome in outcomes])
    except Exception as error:
        barrier.abort()
        results.put([repr(error)])


def _count_one(library, number):
    def read():
        return library.documents.get("count") or {"by": []}

    counted = read()
    try:
        with library.documents.changing("the count", "count", ShownSetting(counted), read, str):
            library.documents.put("count", {"by": [*counted["by"], number]})
    except ConflictError:
        return False
    return True


if __name__ == "__main__":
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")  # fork is quicker
    shared = (Path(sys.argv[1]), context.Barrier(COUNT), context.Queue())
    for number in range(COUNT):
        context.Process(target=work, args=(number, *shared)).start()
    print(json.dumps([status for _ in range(COUNT) for status in shared[2].get()]))
