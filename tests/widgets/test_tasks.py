import threading

from vfdesk.widgets.tasks import Tasks


def test_no_task_begins_before_one_that_runs_alone_has_ended(qtbot):
    tasks, events, overtaken = Tasks(), [], threading.Event()

    def alone():
        overtaken.wait(0.3)
        events.append("alone")

    def later(*_progress):
        events.append("later")
        overtaken.set()

    tasks.run_alone(alone, lambda _outcome: None, channel="imports")
    tasks.run(later)
    tasks.run(later, in_order=True)
    tasks.run_long("Working", later)
    qtbot.waitUntil(lambda: not tasks.running)
    tasks.close()
    assert events == ["alone", "later", "later", "later"]
