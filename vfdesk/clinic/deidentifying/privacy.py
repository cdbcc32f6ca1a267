"""Whether an export identifies the patient, and whether it has images."""

from enum import Enum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vfdesk.library.records import Patient


class Privacy(Enum):
    IDENTIFIED = "identified"
    DEIDENTIFIED = "de-identified"
    # No program can be sure that an image bears no writing, so images need someone's word for it.
    DEIDENTIFIED_WITH_IMAGES = "de-identified, with images"

    @classmethod
    def of(cls, deidentify: bool, with_images: bool = False) -> "Privacy":
        if not deidentify:
            return cls.IDENTIFIED
        return cls.DEIDENTIFIED_WITH_IMAGES if with_images else cls.DEIDENTIFIED

    @property
    def hides_identity(self) -> bool:
        return self is not Privacy.IDENTIFIED

    @property
    def shows_images(self) -> bool:
        return self is not Privacy.DEIDENTIFIED

    def audit_remark(self, exported: "Patient") -> str:
        """Names the patient's code for the audit trail, which is where a code is looked up."""
        return f" ({self.value}, as {exported.identity.patient_id})" if self.hides_identity else ""
