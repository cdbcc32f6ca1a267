"""The weights that a training run starts from, and whom they have already seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from safetensors.torch import load_file

from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import Evidence
from vfdesk.inference.bundle import Bundle, find_bundle
from vfdesk.inference.card import FieldTarget
from vfdesk.inference.fingerprints import Fingerprints
from vfdesk.networks.architecture import Architecture
from vfdesk.networks.network import Network
from vfdesk.training.cohort import Example, patients_known
from vfdesk.training.recipe import IMAGENET, RANDOM, TaskSpec
from vfdesk.training.run_folder import RunFolder

_RELEASED_START = "ensemble"


@dataclass(frozen=True, slots=True)
class Start:
    bundles: tuple[Bundle, ...] = ()
    imagenet: bool = False  # for the encoders that no bundle provides

    @classmethod
    def choose(
        cls, names: Sequence[str], spec: TaskSpec, backbone: str, examples: Sequence[Example]
    ) -> "Start":
        """By default the released model, which needs no download, unless it has seen these very patients."""
        if names:
            bundles = tuple(find_bundle(name) for name in names if name not in (IMAGENET, RANDOM))
            if spec.adds_a_head and not (len(bundles) == 1 and bundles[0].card.target):
                raise RefusalError(
                    f"The task {spec.kind} builds on one model of fields", "Name it in --start-from"
                )
            return cls(bundles, imagenet=RANDOM not in names)
        if spec.kind in ("finder", "outlines"):
            return cls()
        released = find_bundle(_RELEASED_START)
        suits = released.card.architecture.backbone == backbone
        if spec.adds_a_head or (suits and not patients_known(examples, released.card.training_patients)):
            return cls((released,), imagenet=True)
        return cls(imagenet=True)

    @property
    def description(self) -> str:
        names = ", ".join(f"{bundle.card.name} {bundle.card.version}" for bundle in self.bundles)
        return names or ("ImageNet weights" if self.imagenet else "random weights")

    def weakest_evidence(self, of_cohort: Evidence) -> Evidence:
        return max([of_cohort, *(bundle.card.evidence for bundle in self.bundles)], key=list(Evidence).index)

    def fingerprints(self, fold: str | None) -> list[Fingerprints]:
        found = []
        for bundle in self.bundles:
            found += RunFolder(bundle.folder).fingerprints(fold) or bundle.card.training_patients
        return list({fingerprints.salt: fingerprints for fingerprints in found}.values())

    def network(
        self, architecture: Architecture, target: FieldTarget | None, fold: str | None
    ) -> tuple[Network, set[str]]:
        """The network, and the names of the parts that came from a bundle."""
        sources = self.sources(architecture, target)
        missing = any(f"encoder-{view.name}" not in sources for view in architecture.views)
        try:
            network = Network(architecture, imagenet=self.imagenet and missing)
        except Exception as error:
            if not (self.imagenet and missing):
                raise
            raise RefusalError(
                f"The ImageNet weights of {architecture.backbone} could not be fetched from huggingface.co",
                "Connect once, or start from a released model with its own backbone",
            ) from error
        inherited = set(network) & set(sources)
        for part in inherited:
            network[part].load_state_dict(load_file(_weights(*sources[part], fold)))
        return network, inherited

    def sources(
        self, architecture: Architecture, target: FieldTarget | None
    ) -> dict[str, tuple[Bundle, str]]:
        """For each part, a bundle and that bundle's part. A head serves only its own kind of field."""
        sources: dict[str, tuple[Bundle, str]] = {}
        for bundle in self.bundles:
            card = bundle.card
            if card.architecture.backbone != architecture.backbone or (card.target is None) != (
                target is None
            ):
                raise RefusalError(
                    f"The model {card.name} has another kind of network than the one to be trained",
                    "Start from a model of the same task and backbone, or from imagenet",
                )
            if target is None or card.target is None:
                sources |= {part: (bundle, part) for part in bundle.parts}
                continue
            same_field = (card.target.pattern, card.target.scale) == (target.pattern, target.scale)
            for view in architecture.views:
                like = card.architecture.view_like(view)
                for role in ("encoder", "novelty", *(["head"] if same_field else [])):
                    if like:
                        sources[f"{role}-{view.name}"] = (bundle, f"{role}-{like.name}")
        return sources


def _weights(bundle: Bundle, part: str, fold: str | None) -> Path:
    """A run's own weights for that fold, where it still has them, keep the fold's patients unseen."""
    run = RunFolder(bundle.folder)
    if run.fingerprints(fold):
        return run.fold(fold) / f"{part}.safetensors"
    return bundle.verified(f"{part}.safetensors")
