"""The thickness of the macula's ganglion cell and inner plexiform layers, as a device's report states it."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

from vfdesk.errors import RefusalError
from vfdesk.phrases import phrase

GCIPL_SECTORS = ("superior", "superotemporal", "inferotemporal", "inferior", "inferonasal", "superonasal")
GCIPL_PARTS = ("mean", "minimum", *GCIPL_SECTORS)
_LIMITS_UM = (1.0, 250.0)
_TOLERANCE_UM = 3.0  # the sectors of an ellipse differ in area


@dataclass(frozen=True, slots=True, eq=False)
class StatedGcipl:
    values_um: Mapping[str, float]  # by the names in `GCIPL_PARTS`. Only the mean is needed
    device: str = ""

    def __post_init__(self) -> None:
        if "mean" not in self.values_um:
            raise RefusalError("The GCIPL values have no mean", "Give the average thickness, in µm")
        for name, value_um in self.values_um.items():
            if not _LIMITS_UM[0] <= value_um <= _LIMITS_UM[1]:
                raise RefusalError(
                    phrase("The {} GCIPL thickness of {:g} µm is not possible", name, value_um),
                    phrase("Give micrometres, from {:g} to {:g}", *_LIMITS_UM),
                )

    @property
    def mean_um(self) -> float:
        return self.values_um["mean"]

    @property
    def fingerprint(self) -> str:
        whole_um = [round(self.values_um.get(name, 0)) for name in GCIPL_PARTS]
        return hashlib.sha256(f"GCIPL {whole_um}".encode()).hexdigest()

    def check_consistent(self) -> None:
        sectors_um = [self.values_um[name] for name in GCIPL_SECTORS if name in self.values_um]
        expected_um = sum(sectors_um) / len(GCIPL_SECTORS)
        if len(sectors_um) == len(GCIPL_SECTORS) and abs(self.mean_um - expected_um) > _TOLERANCE_UM:
            cause = phrase(
                "The mean GCIPL of {:.0f} µm is not its sectors' mean, {:.0f} µm", self.mean_um, expected_um
            )
            raise RefusalError(cause, "Check the values")
        if self.values_um.get("minimum", 0) > min([self.mean_um, *sectors_um]) + _TOLERANCE_UM:
            raise RefusalError("The minimum GCIPL is above the mean or a sector", "Check the values")
