"""Find the few measurements that predict a diagnosis once age and sex are accounted for."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evopanel import datasets
    from evopanel._core import __version__, simd_width
    from evopanel._estimators.corrector import ReferenceCorrector
    from evopanel._estimators.linear import LeastSquaresClassifier, Smote
    from evopanel._estimators.oplsda import OPLSDA, HierarchicalOPLSDA
    from evopanel._estimators.prefilter import TTestFilter
    from evopanel._estimators.scoring import score_panels
    from evopanel._estimators.selector import GeneticSelector, PanelClassifier
    from evopanel._estimators.splitters import EqualFolds
    from evopanel._estimators.stepwise import StepwiseSelector
    from evopanel._estimators.strata import StratifiedClassifier
    from evopanel._results.adjustment import AdjustmentResult
    from evopanel._results.external import ValidationResult
    from evopanel._results.model import Model, load
    from evopanel._results.opls import OplsResult
    from evopanel._results.panel import PanelResult
    from evopanel._results.replication import ReplicationResult
    from evopanel._study import Study
    from evopanel._validation.areas import Estimate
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
    "OPLSDA": "_estimators.oplsda",
    "HierarchicalOPLSDA": "_estimators.oplsda",
    "OplsResult": "_results.opls",
    "AdjustmentResult": "_results.adjustment",
    "LeastSquaresClassifier": "_estimators.linear",
    "Smote": "_estimators.linear",
    "StratifiedClassifier": "_estimators.strata",
    "TTestFilter": "_estimators.prefilter",
    "make_cohort": "datasets",
    "Estimate": "_validation.areas",
    "Model": "_results.model",
    "load": "_results.model",
    "PanelClassifier": "_estimators.selector",
    "PanelResult": "_results.panel",
    "ReplicationResult": "_results.replication",
    "StepwiseSelector": "_estimators.stepwise",
    "Study": "_study",
    "ValidationResult": "_results.external",
    "EqualFolds": "_estimators.splitters",
    "GeneticSelector": "_estimators.selector",
    "ReferenceCorrector": "_estimators.corrector",
    "__version__": "_core",
    "score_panels": "_estimators.scoring",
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
