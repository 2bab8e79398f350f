"""Runs the tasks of an analysis."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from evopanel._parallel.checkpoint import Checkpoint
from evopanel._parallel.jobs import Job, job, run_tasks
from evopanel._validation.evaluator import Evaluation, HeldOut


@dataclass(frozen=True)
class Runner:
    """How an analysis is to run."""

    seed: int
    n_jobs: int | None
    progress: bool
    checkpoint: Checkpoint | None
    table_bytes: int
    outer_folds: int | None = None
    outer_repeats: int | None = None

    def run(self, title: str, tasks: Sequence[Callable[[Job], Any]]) -> list[Any]:
        """Each stage of an analysis has its own title, which also names its checkpoints."""
        with job(self.n_jobs, title, len(tasks), self.progress) as whole:
            return run_tasks(tasks, self.table_bytes, whole, self.checkpoint and self.checkpoint.part(title))

    def run_beside[Final](
        self, evaluation: Evaluation, final: Callable[[Job], Final]
    ) -> tuple[Final, HeldOut]:
        """Runs the fit to all rows together with the outer folds."""
        first, *folds = self.run("Validating", [final, *evaluation.tasks])
        return first, evaluation.gather(folds)
