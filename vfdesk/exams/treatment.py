"""What was done for an eye: drops started or stopped, laser, surgery."""

from dataclasses import dataclass
from enum import Enum

from vfdesk.errors import RefusalError
from vfdesk.phrases import phrase

MAX_NAME_LENGTH = 120


class TreatmentKind(Enum):
    """The values are stored, and are a table's columns."""

    DROPS_STARTED = "drops_started"
    DROPS_STOPPED = "drops_stopped"
    LASER = "laser_done"
    SURGERY = "surgery_done"
    OTHER = "other_treatment"

    @property
    def label(self) -> str:
        return self.value.removesuffix("_done").replace("_", " ").capitalize()


_DROPS = (
    "latanoprost",
    "bimatoprost",
    "travoprost",
    "tafluprost",
    "latanoprostene bunod",
    "timolol",
    "betaxolol",
    "dorzolamide",
    "brinzolamide",
    "brimonidine",
    "apraclonidine",
    "netarsudil",
    "pilocarpine",
    "latanoprost/timolol",
    "bimatoprost/timolol",
    "travoprost/timolol",
    "dorzolamide/timolol",
    "brinzolamide/timolol",
    "brimonidine/timolol",
    "brinzolamide/brimonidine",
    "netarsudil/latanoprost",
)
# Offered, not required. Only these names survive de-identification.
USUAL_NAMES = {
    TreatmentKind.DROPS_STARTED: _DROPS,
    TreatmentKind.DROPS_STOPPED: _DROPS,
    TreatmentKind.LASER: ("SLT", "ALT", "peripheral iridotomy", "iridoplasty", "cyclodiode", "capsulotomy"),
    TreatmentKind.SURGERY: (
        "trabeculectomy",
        "tube shunt",
        "deep sclerectomy",
        "microshunt",
        "trabecular stent",
        "goniotomy",
        "bleb needling",
        "cataract surgery",
    ),
    TreatmentKind.OTHER: ("oral acetazolamide",),
}


@dataclass(frozen=True, slots=True)
class Therapy:
    """One treatment, without its eye and time."""

    kind: TreatmentKind
    name: str

    @classmethod
    def named(cls, kind: TreatmentKind, typed: str) -> "Therapy":
        """A usual name gets its usual spelling, so that stopping a drop finds its start."""
        name = " ".join(typed.replace("\0", " ").split())
        if not name:
            raise RefusalError("A treatment needs a description", "Say what was started, stopped or done")
        if len(name) > MAX_NAME_LENGTH:
            raise RefusalError(
                phrase("A treatment's name has at most {} characters", MAX_NAME_LENGTH), "Shorten it"
            )
        return cls(kind, next((usual for usual in USUAL_NAMES[kind] if usual.lower() == name.lower()), name))

    @property
    def label(self) -> str:
        verbs = {TreatmentKind.DROPS_STARTED: " started", TreatmentKind.DROPS_STOPPED: " stopped"}
        return self.name + verbs.get(self.kind, "")

    def without_free_text(self) -> "Therapy":
        if self.name in USUAL_NAMES[self.kind]:
            return self
        what = "treatment" if self.kind is TreatmentKind.OTHER else self.kind.value.split("_")[0]
        return Therapy(self.kind, phrase("{} (description withheld)", what))
