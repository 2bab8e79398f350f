"""Find the few measurements that predict a diagnosis once age and sex are accounted for."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evopanel import datasets
    from evopanel._analyses.adjustment.result import AdjustmentResult
    from evopanel._analyses.opls.result import OplsResult
    from evopanel._analyses.panel.result import PanelResult
    from evopanel._analyses.replication.result import ReplicationResult
    from evopanel._core import __version__, simd_width
    from evopanel._saved_model.model import Model, load
    from evopanel._saved_model.validation import ValidationResult
    from evopanel._sklearn.corrector import ReferenceCorrector
    from evopanel._sklearn.least_squares import LeastSquaresClassifier, Smote
    from evopanel._sklearn.opls import OPLSDA, HierarchicalOPLSDA
    from evopanel._sklearn.score_panels import score_panels
    from evopanel._sklearn.selector import GeneticSelector, PanelClassifier
    from evopanel._sklearn.splitters import EqualFolds
    from evopanel._sklearn.stepwise import StepwiseSelector
    from evopanel._sklearn.stratified import StratifiedClassifier
    from evopanel._sklearn.ttest_filter import TTestFilter
    from evopanel._stats.intervals import Estimate
    from evopanel._study import Study
    from evopanel.datasets import make_cohort

__all__ = [
    "OPLSDA",
    "AdjustmentResult",
    "EqualFolds",
    "Estimate",
    "GeneticSelector",
    "HierarchicalOPLSDA",
    "LeastSquaresClassifier",
    "Model",
    "OplsResult",
    "PanelClassifier",
    "PanelResult",
    "ReferenceCorrector",
    "ReplicationResult",
    "Smote",
    "StepwiseSelector",
    "StratifiedClassifier",
    "Study",
    "TTestFilter",
    "ValidationResult",
    "__version__",
    "datasets",
    "load",
    "make_cohort",
    "score_panels",
    "simd_width",
]

# Names load on first use, so that the command line starts without scikit-learn.
_HOMES = {
    "OPLSDA": "_sklearn.opls",
    "HierarchicalOPLSDA": "_sklearn.opls",
    "OplsResult": "_analyses.opls.result",
    "AdjustmentResult": "_analyses.adjustment.result",
    "LeastSquaresClassifier": "_sklearn.least_squares",
    "Smote": "_sklearn.least_squares",
    "StratifiedClassifier": "_sklearn.stratified",
    "TTestFilter": "_sklearn.ttest_filter",
    "make_cohort": "datasets",
    "Estimate": "_stats.intervals",
    "Model": "_saved_model.model",
    "load": "_saved_model.model",
    "PanelClassifier": "_sklearn.selector",
    "PanelResult": "_analyses.panel.result",
    "ReplicationResult": "_analyses.replication.result",
    "StepwiseSelector": "_sklearn.stepwise",
    "Study": "_study",
    "ValidationResult": "_saved_model.validation",
    "EqualFolds": "_sklearn.splitters",
    "GeneticSelector": "_sklearn.selector",
    "ReferenceCorrector": "_sklearn.corrector",
    "__version__": "_core",
    "score_panels": "_sklearn.score_panels",
    "simd_width": "_core",
}


def __getattr__(name: str) -> Any:
    if name == "datasets":
        return import_module("evopanel.datasets")
    if name not in _HOMES:
        raise AttributeError(f"module 'evopanel' has no attribute {name!r}")
    return getattr(import_module(f"evopanel.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
