"""Only `grading/clinic/setup.py` still imports these from here."""

from vfdesk.progress import Progress, unwatched

__all__ = ["Progress", "unwatched"]
