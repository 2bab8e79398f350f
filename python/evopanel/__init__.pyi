"""The public names."""

from . import datasets as datasets
from ._analyses.adjustment.result import AdjustmentResult as AdjustmentResult
from ._analyses.opls.result import OplsResult as OplsResult
from ._analyses.panel.result import PanelResult as PanelResult
from ._analyses.replication.result import ReplicationResult as ReplicationResult
from ._core import __version__ as __version__
from ._core import simd_width as simd_width
from ._saved_model.model import Model as Model
from ._saved_model.model import load as load
from ._saved_model.validation import ValidationResult as ValidationResult
from ._sklearn.corrector import ReferenceCorrector as ReferenceCorrector
from ._sklearn.least_squares import LeastSquaresClassifier as LeastSquaresClassifier
from ._sklearn.least_squares import Smote as Smote
from ._sklearn.opls import OPLSDA as OPLSDA
from ._sklearn.opls import HierarchicalOPLSDA as HierarchicalOPLSDA
from ._sklearn.score_panels import score_panels as score_panels
from ._sklearn.selector import GeneticSelector as GeneticSelector
from ._sklearn.selector import PanelClassifier as PanelClassifier
from ._sklearn.splitters import EqualFolds as EqualFolds
from ._sklearn.stepwise import StepwiseSelector as StepwiseSelector
from ._sklearn.stratified import StratifiedClassifier as StratifiedClassifier
from ._sklearn.ttest_filter import TTestFilter as TTestFilter
from ._stats.intervals import Estimate as Estimate
from ._study import Study as Study
from .datasets import make_cohort as make_cohort
