"""Norms of the ganglion cell layers as a kind of model, and their card."""

from typing import Self

from pydantic import model_validator

from vfdesk.modelling.card import OCT_DEVICE, Card
from vfdesk.modelling.model_kind import FirstTraining, ModelKind
from vfdesk.modelling.training.recipe import Recipe, TaskSpec
from vfdesk.modelling.validation import require

GCIPL = "gcipl"
FEWEST_HEALTHY = 30  # people, to build norms from


class NormsCard(Card, frozen=True):
    @model_validator(mode="after")
    def _has_age_range(self) -> Self:
        require("age" in self.input_ranges)
        return self

    @property
    def duty(self) -> str:
        """Devices measure differently, so each has its own norms."""
        devices = ", ".join(sorted(map(str.casefold, self.input_categories.get(OCT_DEVICE, []))))
        return f"{GCIPL} {devices}".strip()


KINDS = (
    ModelKind(
        name=GCIPL,
        card=NormsCard,
        tasks={
            GCIPL: TaskSpec(
                "Norms of the macular ganglion cell layers, from healthy eyes", Recipe(backbone="")
            )
        },
        family="vfdesk.subjects.macula.training.family:NormsFamily",
        wording="vfdesk.subjects.macula.clinic.figures:WORDING",
        builder="vfdesk.subjects.macula.training.norms_bundle:build",
        library_cohort="vfdesk.subjects.macula.clinic.cohort:macular_cohort",
        plots="vfdesk.subjects.macula.plots.evaluation:macula_plots",
        first_training=FirstTraining("Macular scans of healthy eyes", FEWEST_HEALTHY),
    ),
)
