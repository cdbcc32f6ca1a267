"""Reads an OCT scan of any supported format."""

from pathlib import Path

from vfdesk.exams.reading import Reading
from vfdesk.exams.scan import Scan
from vfdesk.formats.oct.common import Companions
from vfdesk.formats.oct.pictures import INFRARED, read_image_pair
from vfdesk.formats.oct.vol import read_vol
from vfdesk.formats.oct.vol_writer import write_vol

__all__ = ["INFRARED", "Companions", "read_image_pair", "read_scan", "write_vol"]


def read_scan(path: Path, companions: Companions | None = None) -> list[Reading[Scan]]:
    return [read_vol(path)]
