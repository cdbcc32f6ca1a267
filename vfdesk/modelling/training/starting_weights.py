"""The weights that a training run starts from, and whom they have already seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from safetensors.torch import load_file

from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import Evidence
from vfdesk.modelling.architecture import BACKBONES, Architecture
from vfdesk.modelling.bundle import Bundle, find_bundle
from vfdesk.modelling.fingerprints import Fingerprints
from vfdesk.modelling.network.network import Network
from vfdesk.modelling.training.recipe import IMAGENET, RANDOM
from vfdesk.modelling.training.run_folder import RunFolder
from vfdesk.modelling.training.task import Sources
from vfdesk.phrases import phrase


@dataclass(frozen=True, slots=True)
class StartingWeights:
    bundles: tuple[Bundle, ...] = ()
    imagenet: bool = False  # for the encoders that no bundle provides
    may_download: bool = False

    @classmethod
    def named(cls, asked: Sequence[str], default: Sequence[str] = ()) -> Self:
        """Finds the weights asked for, or else the default. Only the user's word allows a download."""
        names = asked or default
        bundles = tuple(find_bundle(name) for name in names if name not in (IMAGENET, RANDOM))
        return cls(bundles, imagenet=RANDOM not in names, may_download=IMAGENET in asked)

    @property
    def description(self) -> str:
        names = ", ".join(f"{bundle.card.name} {bundle.card.version}" for bundle in self.bundles)
        return names or ("ImageNet weights" if self.imagenet else "random weights")

    def weakest_evidence(self, *of_run: Evidence) -> Evidence:
        return max([*of_run, *(bundle.card.evidence for bundle in self.bundles)], key=list(Evidence).index)

    def fingerprints(self, fold: str | None) -> list[Fingerprints]:
        found = []
        for bundle in self.bundles:
            found += RunFolder(bundle.folder).fingerprints(fold) or bundle.card.training_patients
        return list({fingerprints.salt: fingerprints for fingerprints in found}.values())

    def check_download(self, architecture: Architecture, sources: Sources) -> bool:
        """Whether the run fetches weights. It is refused if it must, and may not."""
        is_pretrained = BACKBONES.get(architecture.backbone) is not None
        inherits = sources and all(f"encoder-{view.name}" in sources for view in architecture.views)
        fetches = self.imagenet and is_pretrained and not inherits
        if fetches and not self.may_download:
            raise RefusalError(
                phrase(
                    "This run needs the ImageNet weights of {}, from huggingface.co", architecture.backbone
                ),
                "Add --start-from imagenet to allow the download, or start from a model or from random",
            )
        return fetches

    def network(self, architecture: Architecture, sources: Sources, fold: str | None) -> Network:
        fetches = self.check_download(architecture, sources)
        try:
            network = Network(architecture, imagenet=fetches)
        except Exception as error:
            if not fetches:
                raise
            raise RefusalError(
                phrase(
                    "The ImageNet weights of {} could not be fetched from huggingface.co",
                    architecture.backbone,
                ),
                "Connect once, or start from a released model with its own backbone",
            ) from error
        for part, source in sources.items():
            network[part].load_state_dict(load_file(_weights(*source, fold)))
        return network


def _weights(bundle: Bundle, part: str, fold: str | None) -> Path:
    """A run's own weights for that fold, where it still has them, keep the fold's patients unseen."""
    run = RunFolder(bundle.folder)
    if run.fingerprints(fold):
        return run.fold(fold) / f"{part}.safetensors"
    return bundle.verified(f"{part}.safetensors")
