"""The one trainer: a model for each fold, then one on every patient, and the bundle with its card."""

import hashlib
import shutil
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import torch
from safetensors.numpy import load_file, save_file

from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import Evidence
from vfdesk.exams.reading import Rejected
from vfdesk.formats.checksums import file_checksum
from vfdesk.modelling.backend import resolve_device
from vfdesk.modelling.bundle import CARD_FILE, Bundle
from vfdesk.modelling.network.network import Network
from vfdesk.modelling.training import export
from vfdesk.modelling.training.card_text import describe_data, size_limits
from vfdesk.modelling.training.cohort import Cohort, fingerprints_of, patients_known, with_folds
from vfdesk.modelling.training.family import family_of
from vfdesk.modelling.training.fitting import fit
from vfdesk.modelling.training.held_out import Answers, joined, save_held_out
from vfdesk.modelling.training.new_card import unscored_card, write_card
from vfdesk.modelling.training.progress import Progress, Report, silently
from vfdesk.modelling.training.recipe import MIN_TRAINING_PATIENTS
from vfdesk.modelling.training.request import TrainingRequest
from vfdesk.modelling.training.run_folder import RunFolder
from vfdesk.modelling.training.starting_weights import StartingWeights
from vfdesk.modelling.training.task import Task, TrainingSetup
from vfdesk.modelling.training.torchrun import Team, join_team
from vfdesk.perimetry.grids import Indices
from vfdesk.phrases import phrase

_CURVE_POINTS = 4  # of held-out error in each fold: more would slow training down


def train(
    request: TrainingRequest, cohort: Cohort, refuse: Callable[[Rejected], None], report: Report = silently
) -> Bundle:
    """Trains a bundle. Repeating a request resumes it. `refuse` hears of each row that is left out.

    Under torchrun, this is for the process that leads, while the others call `assist`.
    """
    return _Run(request, cohort, refuse, report, join_team(request.device)).to_bundle()


def assist(request: TrainingRequest, cohort: Cohort) -> None:
    """Takes a share of each batch. It reports nothing and writes nothing."""
    _Run(request, cohort, lambda _: None, silently, join_team(request.device)).assist()


class _Run:
    def __init__(
        self,
        request: TrainingRequest,
        cohort: Cohort,
        refuse: Callable[[Rejected], None],
        report: Report,
        team: Team,
    ) -> None:
        self.team = team
        self.request, self.report, self.folder = request, report, RunFolder(request.out)
        kind, spec, recipe, examples = request.kind, request.spec, request.recipe, cohort.examples
        family, device = family_of(kind.name), resolve_device(request.device)
        default = () if request.start_from else family.default_start(spec, recipe, examples)
        self.start = StartingWeights.named(request.start_from, default)
        setup = TrainingSetup(kind, spec, recipe, device, self.start.bundles, cohort.other_tests)
        self.task: Task[Any] = resolve_name(kind.training_task)(setup)
        for one in [*cohort.rejected, *self.task.load(with_folds(examples) if examples else [], report)]:
            refuse(one)
        self.examples = self.task.examples
        self.folds = np.array([example.fold for example in self.examples])
        self.held_out_rows = self._scorable_rows()
        self.architecture = self.task.complete_architecture()
        self.sources = self.task.sources()
        self.start.check_download(self.architecture, self.sources)  # while the folder is still free
        settings = team.gathered(self._settings())
        if any(other != settings[0] for other in settings):
            raise RefusalError(
                "The processes differ in their cohort, settings or starting model",
                "Give each computer the same command, and the same files under the same paths",
            )
        team.from_leader(lambda: self.folder.claim(settings[0]))

    def _scorable_rows(self) -> dict[str, Indices]:
        """Each fold's rows to score. Patients that the starting weights have seen only train."""
        scorable = {}
        for fold in sorted(set(self.folds.tolist())):
            seen = patients_known(self.examples, self.start.fingerprints(fold))
            unseen = np.array([example.patient not in seen for example in self.examples])
            if (rows := np.flatnonzero(unseen & (self.folds == fold))).size:
                scorable[fold] = rows
        patients = {self.examples[row].patient for rows in scorable.values() for row in rows}
        if len(patients) < MIN_TRAINING_PATIENTS or len(scorable) < 2:
            raise RefusalError(
                phrase(
                    "The cohort has {} usable patients that are new to the starting weights", len(patients)
                ),
                phrase(
                    "Scoring and calibrating takes at least {}, in two folds or more", MIN_TRAINING_PATIENTS
                ),
            )
        return scorable

    def _settings(self) -> dict[str, object]:
        rows = [(example.marks(), replace(example, field=None)) for example in self.examples]
        return {
            "architecture": asdict(self.architecture),
            "recipe": asdict(self.task.recipe),
            "cohort": hashlib.sha256(repr(rows).encode()).hexdigest(),
            "other_tests": len(self.task.setup.other_tests),
            "start": [
                self.start.imagenet,
                *(b.part_checksum(p) for b in self.start.bundles for p in b.parts),
            ],
        }

    def _is_finished(self, fold: str | None) -> bool:
        return self.team.from_leader(
            lambda: (
                (self.request.out / CARD_FILE).exists()
                if fold is None
                else bool(self.folder.fingerprints(fold))
            )
        )

    def _training_rows(self, fold: str | None) -> Indices:
        return np.flatnonzero(self.folds != fold)

    def assist(self) -> None:
        for fold in (*self.held_out_rows, None):
            if not self._is_finished(fold):
                self._trained(fold)
        self.team.from_leader(lambda: None)  # torchrun gives the leader only minutes once others have left

    def to_bundle(self) -> Bundle:
        answers = joined([self._held_out_answers(fold) for fold in self.held_out_rows])
        rows = np.concatenate(list(self.held_out_rows.values()))
        self._write_final_network()
        assessment, own = self.task.assess(rows, answers), fingerprints_of(self.examples)
        out, request = self.request.out, self.request
        save_held_out(
            out, [self.examples[row] for row in rows], assessment.answers, own.salt, self.architecture.kind
        )
        for file_name, arrays in assessment.tables.items():
            save_file({k: np.ascontiguousarray(v, np.float16) for k, v in arrays.items()}, out / file_name)
        inherited_credits = [bundle.card.data.credit for bundle in self.start.bundles]
        data = describe_data(
            self.examples, " ".join(dict.fromkeys([request.credit, *inherited_credits])).strip()
        )
        stated = Evidence.SIMULATED if any(e.simulated for e in self.examples) else request.evidence
        card = unscored_card(
            request,
            evidence=self.start.weakest_evidence(stated, assessment.evidence),
            data=data,
            limits=[*assessment.limits, *size_limits(data), *request.limits],
            recipe=asdict(self.task.recipe)
            | {"started_from": self.start.description, "folds": len(set(self.folds))},
            architecture=self.architecture,
            training_patients=[own, *self.start.fingerprints(None)],
            checksums={
                p.name: file_checksum(p)
                for p in sorted(out.iterdir())
                if p.suffix in (".onnx", ".safetensors")
            },
            **assessment.card_entries,
        )
        bundle = write_card(out, card, self.examples)
        self.team.from_leader(lambda: None)  # lets the others go
        return bundle

    def _held_out_answers(self, fold: str) -> Answers:
        folder = self.folder.fold(fold)
        if not self._is_finished(fold):
            network = self._trained(fold)
            for part in network:
                export.save_weights(network, part, folder)
            save_file(self.task.answer(network, self.held_out_rows[fold]), folder / "answers.safetensors")
            seen = fingerprints_of(self.examples[row] for row in self._training_rows(fold))
            self.folder.mark_finished(fold, [seen, *self.start.fingerprints(fold)])
            _checkpoint(folder).unlink(missing_ok=True)
        return load_file(folder / "answers.safetensors")

    def _write_final_network(self) -> None:
        if not self._is_finished(None):
            network = self._trained(None)
            for part in network:
                export.save_graph(network, part, export.save_weights(network, part, self.request.out))
            shutil.rmtree(self.folder.fold(None))

    def _trained(self, fold: str | None) -> Network:
        task, leads = self.task, self.team.leads
        folder, rows = self.folder.fold(fold), self._training_rows(fold)
        epochs = task.recipe.epochs * len(task.stages())
        stage = "Final model" if fold is None else f"Fold {fold}"
        stage += " (SIMULATED)" * any(example.simulated for example in self.examples)  # names its curves
        seed = task.recipe.seed * 100 + (0 if fold is None else 1 + list(self.held_out_rows).index(fold))
        if leads:
            folder.mkdir(exist_ok=True)
        self.report(Progress(stage, 0, epochs))
        torch.manual_seed(seed)
        network = self.start.network(self.architecture, self.sources, fold)
        if epochs == 0 and set(network) - set(self.sources):
            raise RefusalError(
                "With no epochs, part of the network would stay untrained", "Give 1 epoch or more"
            )
        network.to(task.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        task.begin(network, rows, fold)
        for epoch, loss in fit(task, network, rows, seed, _checkpoint(folder), self.team):
            error = None
            if leads and fold is not None and (epochs - epoch) % -(-epochs // _CURVE_POINTS) == 0:
                error = task.curve_error(network, self.held_out_rows[fold])
            self.report(Progress(stage, epoch, epochs, loss, error))
        if leads:
            task.finish(network, rows)
        export.round_to_half(network)
        return network


def _checkpoint(folder: Path) -> Path:
    return folder / "checkpoint.safetensors"
