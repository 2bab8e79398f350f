"""Find the few measurements that predict a diagnosis once age and sex are accounted for."""

from importlib import import_module

# Names load on first use, so that the command line starts without scikit-learn. __init__.pyi has their types.
# lazy_loader could read that file instead, but would make the import take a third longer.
_HOMES = {
    "AdjustmentResult": "_analyses.adjustment.result",
    "OplsResult": "_analyses.opls.result",
    "PanelResult": "_analyses.panel.result",
    "ReplicationResult": "_analyses.replication.result",
    "__version__": "_core",
    "simd_width": "_core",
    "Model": "_saved_model.model",
    "load": "_saved_model.model",
    "ValidationResult": "_saved_model.validation",
    "ReferenceCorrector": "_sklearn.corrector",
    "LeastSquaresClassifier": "_sklearn.least_squares",
    "Smote": "_sklearn.least_squares",
    "OPLSDA": "_sklearn.opls",
    "HierarchicalOPLSDA": "_sklearn.opls",
    "score_panels": "_sklearn.score_panels",
    "GeneticSelector": "_sklearn.selector",
    "PanelClassifier": "_sklearn.selector",
    "EqualFolds": "_sklearn.splitters",
    "StepwiseSelector": "_sklearn.stepwise",
    "StratifiedClassifier": "_sklearn.stratified",
    "TTestFilter": "_sklearn.ttest_filter",
    "Estimate": "_stats.intervals",
    "Study": "_study",
    "make_cohort": "datasets",
    "PanelSurvival": "_sklearn.survival",
    "SurvivalResult": "_analyses.panel.follow_up.result",
    "conversions": "_intake.conversions",
}
__all__ = sorted([*_HOMES, "datasets"])


def __getattr__(name: str) -> object:
    if name == "datasets":
        return import_module("evopanel.datasets")
    if name not in _HOMES:
        raise AttributeError(f"module 'evopanel' has no attribute {name!r}")
    return getattr(import_module(f"evopanel.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
