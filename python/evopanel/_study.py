"""A study: a table, its two groups, and the analyses that can be run on them."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any

import pandas as pd

from evopanel._analyses.adjustment.grid import Grid
from evopanel._analyses.adjustment.interactions import interaction_types
from evopanel._analyses.adjustment.result import AdjustmentResult
from evopanel._analyses.adjustment.run import compare_adjustments, nuisance_sets
from evopanel._analyses.common.runner import Runner
from evopanel._analyses.opls.result import OplsResult
from evopanel._analyses.opls.run import Layout, run_opls
from evopanel._analyses.opls.transfer import FollowUp
from evopanel._analyses.panel.options import PanelOptions
from evopanel._analyses.panel.result import PanelResult
from evopanel._analyses.panel.rivals import rival_cohorts
from evopanel._analyses.panel.run import find_panel
from evopanel._analyses.replication.result import ReplicationResult
from evopanel._analyses.replication.run import replicate_search
from evopanel._data.cohort import Cohort, check_reference
from evopanel._data.feature_groups import Groups, feature_blocks, feature_groups
from evopanel._help import explained
from evopanel._intake.doubts import doubts
from evopanel._intake.draft import take_in
from evopanel._intake.intake import Intake
from evopanel._intake.request import Request
from evopanel._io.reader import Reader
from evopanel._models.cutoffs import Demands
from evopanel._models.opls.fit import Recipe
from evopanel._models.prefilter import Prefilter
from evopanel._models.strata import StratumWidth
from evopanel._results.wording import count_fact, follow_up_count
from evopanel._search.costs import Costs
from evopanel._search.methods.fixed import Fixed
from evopanel._search.methods.registry import search_named
from evopanel._search.search import PanelSearch
from evopanel._settings import recorded
from evopanel._utils.arguments import ColumnKeys, number, reusable, share, whole_number, yes_or_no
from evopanel._utils.memory import release_memory
from evopanel._utils.privacy import SMALLEST_GROUP
from evopanel._utils.seeds import Seed, seed_from

_MOST_DRAWS = 100_000


def _search(method: str, settings: dict[str, Any], costs: Costs | None = None) -> PanelSearch:
    cv = settings.get("cv")
    if not (
        cv is None or isinstance(cv, Integral) or (hasattr(cv, "split") and not hasattr(cv, "test_fold"))
    ):
        raise ValueError(
            "In a study, cv must be a number or a splitter, since each outer fold has other rows."
        )
    return search_named(method).of(settings, costs)


@explained
class Study:
    """Two groups or follow-up times in a table, and the role of each column.

    It stops, and names the cause, where the table would give a misleading result: a column that gives the
    outcome away, repeated visits without `subject`, stray text among numbers, an undeclared code for
    "missing", or fewer than 10 people in a group.

    Parameters
    ----------
    data : DataFrame, path, or a list of them
        Text tables, Excel, SPSS, Stata, SAS or Parquet. Several are joined on `subject`.
    outcome : str
        The column with the diagnosis or, with `time`, the status at the end of follow-up.
    case, control : label or list of labels
        The two groups. Other rows are left out and counted.
    time : str, optional
        Each person's length of follow-up. `case` is then the event, and `control` the censored.
    competing : label or list of labels, optional
        With `time`: events, such as death, after which the event cannot happen.
    adjust : name or list of names, optional
        Nuisances, such as age and sex. A feature counts only for what it adds to them. A row that lacks one
        is left out and counted.
    reference : label or list of labels, optional
        The healthy group that defines normal ageing; `control` by default. A third label is never classified.
    subject : str, optional
        The id column. A person's rows stay together in every split. "" says that no one has two rows.
    site : str, optional
        The hospital or scanner. People are compared only within a site, and each site is also left out in
        turn. It is never a term of the risk. Name it in `adjust` too if the sites measure differently.
    features, exclude : names or globs, optional
        The candidates. By default, every column with no other role.
    always : names, optional
        Predictors in every panel. They do not count towards `max_features`. If there are no other features,
        `find_panel` validates this fixed panel.
    ratios : mapping of names to (top, bottom), optional
        Further candidates, each one column over another. A zero or a gap in either gives a gap.
    describe, follow_up : names, optional
        Columns for descriptive tables, and later outcomes or their times. They are never candidates.
    categorical : names, optional
        Numeric columns that are codes, such as a site from 1 to 20.
    missing : code, mapping of columns to codes, or a list of them, optional
        Extra codes for "missing", such as ``[-9, {"mmse": 99}]``. An empty list says that there are
        none, and ``{"crp": []}`` that every value of that column is real, however far out.
    display : mapping, optional
        How reports and figures show each column: a name, or any of its "name", "unit" and "levels", as in
        ``{"crp": {"name": "CRP", "unit": "mg/L"}, "dx": {"levels": {0: "Control", 1: "AD"}}}``.
    average_sides : bool, default False
        Whether FreeSurfer's pairs, such as lh_x and rh_x or Left-x and Right-x, give way to lr_mean_x.
    smallest_group : int, default 5
        Outputs neither name nor describe a group of fewer people. Such levels of a category are pooled.
    sheet, encoding, decimal

    Attributes
    ----------
    rows, columns, doubts

    Examples
    --------
    >>> import evopanel as ep
    >>> csf = ep.datasets.load_csf()
    >>> ep.Study(csf, outcome="Class", case="Impaired", control="Control", adjust=["age", "male"])
    Study of Impaired against Control: 91 cases, 242 controls; 128 features, adjusted for age and sex
    """

    def __init__(
        self,
        data: Any,
        outcome: str,
        case: Any,
        control: Any,
        *,
        time: str | None = None,
        competing: Any = None,
        adjust: ColumnKeys = None,
        reference: Any = None,
        subject: str | None = None,
        site: str | None = None,
        features: ColumnKeys = None,
        exclude: ColumnKeys = None,
        always: ColumnKeys = None,
        ratios: Mapping[str, Sequence[str]] | None = None,
        describe: ColumnKeys = None,
        follow_up: ColumnKeys = None,
        categorical: ColumnKeys = None,
        missing: Any = None,
        display: Mapping[str, Any] | None = None,
        average_sides: bool = False,
        smallest_group: int = SMALLEST_GROUP,
        sheet: str | None = None,
        encoding: str | None = None,
        decimal: str | None = None,
    ) -> None:
        request = Request(
            outcome=outcome,
            case=case,
            control=control,
            time=time,
            competing=competing,
            adjust=adjust,
            reference=reference,
            subject=subject,
            site=site,
            features=features,
            exclude=exclude,
            always=always,
            ratios=ratios,
            describe=describe,
            follow_up=follow_up,
            categorical=categorical,
            missing=missing,
            display=display,
            average_sides=average_sides,
            smallest_group=smallest_group,
        )
        reader = Reader(sheet, encoding, decimal)
        request = Request(**reusable(vars(request)))
        self._intake = take_in(reader.read(data, request.expected), request)
        release_memory(self._intake.cohort.features.values.nbytes)
        self._arguments = vars(request) | vars(reader)

    @property
    def rows(self) -> pd.DataFrame:
        return self._intake.rows

    @property
    def columns(self) -> pd.DataFrame:
        return self._intake.columns.copy()

    @cached_property
    def _doubts(self) -> list[str]:
        return doubts(self._intake)

    @property
    def doubts(self) -> list[str]:
        return list(self._doubts)

    def __repr__(self) -> str:
        labels, cohort = self._intake.labels, self._intake.cohort
        counts = follow_up_count(self.rows) if labels.time else count_fact(self.rows)
        adjusted = f", adjusted for {self._intake.adjusted_for}" if cohort.nuisances.names else ""
        return (
            f"Study of {labels.contrast}: {counts['Rows']}; {len(cohort.features.names)} features{adjusted}"
        )

    def _runner(
        self, seed: Seed, n_jobs: int | None, progress: bool, checkpoint: Any, *outer: int | None
    ) -> Runner:
        size = self._intake.cohort.features.values.nbytes
        return Runner(seed_from(seed), n_jobs, progress, checkpoint, size, *outer)

    @recorded("run")
    def find_panel(
        self,
        max_features: int | None = None,
        *,
        method: str = "consensus",
        horizon: float | None = None,
        include_nuisances: bool = True,
        sensitivity: float = 0.9,
        specificity: float = 0.9,
        prevalence: float | None = None,
        rivals: Groups = None,
        costs: Any = None,
        groups: Groups = None,
        budget: float | None = None,
        n_permutations: int = 0,
        outer_folds: int | None = None,
        outer_repeats: int | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        progress: bool = True,
        checkpoint: Any = None,
        **settings: Any,
    ) -> PanelResult:
        """Find a panel, and estimate its AUC on new people by repeating everything inside outer folds.

        Parameters
        ----------
        max_features, method
        horizon : float, optional
            With `time`: the time by which risks and AUCs are meant. By default, a round time near the median
            follow-up.
        include_nuisances
        sensitivity, specificity : float, default 0.9
            The share of cases that must not be ruled out, and of controls that must not be ruled in.
        prevalence : float, optional
            The share of cases for which `zones` gives its predictive values. By default, the table's.
        rivals : mapping of names to lists of columns, optional
            Fixed panels, such as the tests in use today. They are fitted and compared on the same folds.
        costs, groups, budget
        n_permutations : int, default 0
            How often to repeat the whole procedure on shuffled labels. At least 19 can reach p = 0.05.
        outer_folds : int, optional
            The folds of the nested validation. By default ten, or five if each group has 2,500 people.
        outer_repeats, random_state, n_jobs, progress, checkpoint
        **settings
            Those of the search, which follow.

        Other Parameters
        ----------------
        feature_penalty, n_runs, cv, rho, population_size, n_generations, tournament_size
        crossover_rate, mutation_rate, n_elites, start_density, patience, clip

        Returns
        -------
        PanelResult
            Or, with `time`, a `SurvivalResult`. Print it for a summary, and `save` it for the report.

        Examples
        --------
        >>> import evopanel as ep
        >>> csf = ep.datasets.load_csf()
        >>> markers = ["tau", "VEGF", "IL_7"]
        >>> study = ep.Study(csf, "Class", "Impaired", "Control", adjust="age", features=markers)
        >>> result = study.find_panel(max_features=2, random_state=0)
        >>> result.panel
        ['tau', 'VEGF']
        >>> f"{result.auc:.1f}"
        '0.9'
        """
        intake = self._intake
        priced = Costs.of(costs, groups, budget, intake.table.columns, intake.cohort, intake.ratios)
        search = _search(method, {"max_features": max_features, **settings}, priced)
        if intake.cohort.is_fixed:
            search = Fixed(search.genetic, search.cv, search.clip, priced)
        if whole_number("n_permutations", n_permutations, 0, _MOST_DRAWS) in range(1, 19):
            raise ValueError(
                f"n_permutations must be 0 or at least 19: {n_permutations} cannot reach p = 0.05."
            )
        runner = self._runner(random_state, n_jobs, progress, checkpoint, outer_folds, outer_repeats)
        options = PanelOptions(
            include_nuisances=yes_or_no("include_nuisances", include_nuisances),
            permutations=n_permutations,
            horizon=horizon,
            demands=Demands(share("sensitivity", sensitivity), share("specificity", specificity)),
            prevalence=None if prevalence is None else share("prevalence", prevalence),
            rivals=rival_cohorts(intake, rivals),
        )
        return find_panel(intake, search, options, runner)

    @recorded("replicate")
    def replicate_search(
        self,
        *,
        n_splits: int = 1000,
        outer_folds: int | None = None,
        outer_repeats: int | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        progress: bool = True,
        checkpoint: Any = None,
        **settings: Any,
    ) -> ReplicationResult:
        """Run the protocol of Johnson et al. (2014), and set its optimistic AUC beside a nested one.

        Parameters
        ----------
        n_splits : int, default 1000
            The number of stratified 80/20 splits behind each Monte Carlo AUC, rounded up to a multiple of 5.
        outer_folds, outer_repeats : int, optional
            The whole protocol is repeated in each outer fold: by default the folds of `find_panel`, twice.
        random_state, n_jobs, progress, checkpoint
        **settings
            Those of the "published" search, which follow.

        Other Parameters
        ----------------
        max_features, feature_penalty, n_runs, cv, rho, population_size, n_generations
        tournament_size, crossover_rate, mutation_rate, n_elites, start_density, clip

        Returns
        -------
        ReplicationResult

        Examples
        --------
        >>> import evopanel as ep
        >>> csf = ep.datasets.load_csf()
        >>> markers = ["tau", "VEGF", "IL_7"]
        >>> study = ep.Study(csf, "Class", "Impaired", "Control", adjust="age", features=markers)
        >>> result = study.replicate_search(n_runs=5, n_generations=10, random_state=0)
        >>> float(result.frequencies["tau"])
        1.0
        """
        runner = self._runner(random_state, n_jobs, progress, checkpoint, outer_folds, outer_repeats)
        splits = whole_number("n_splits", n_splits, 1, _MOST_DRAWS)
        return replicate_search(self._in_two_groups(), _search("published", settings), splits, runner)

    def _in_two_groups(self) -> Intake:
        if self._intake.labels.time:
            raise ValueError(
                "This analysis follows a paper that needs two groups, and the study has follow-up times. "
                "Use find_panel, or make a study without time."
            )
        cohort = self._intake.cohort
        check_reference(cohort.nuisances, cohort.people.reference)
        return self._intake

    def _with_nuisances(self) -> Cohort:
        if not self._in_two_groups().cohort.nuisances.names:
            raise ValueError("This analysis is about the nuisances, so the study needs adjust.")
        return self._intake.cohort

    def interaction_types(self) -> pd.DataFrame:
        """Koikkalainen et al.'s types 0 to 3 for each feature and nuisance, with the remedy each suggests.

        Returns
        -------
        DataFrame
            A row for each pair of a feature and an `adjust` column.

        Examples
        --------
        >>> import evopanel as ep
        >>> csf = ep.datasets.load_csf()
        >>> markers = ["tau", "VEGF", "IL_7"]
        >>> study = ep.Study(csf, "Class", "Impaired", "Control", adjust="age", features=markers)
        >>> study.interaction_types()["feature"].tolist()
        ['IL_7', 'VEGF', 'tau']
        """
        return interaction_types(self._with_nuisances())

    @recorded("adjust")
    def compare_adjustments(
        self,
        groups: Groups = None,
        *,
        sets: Any = None,
        n_splits: int = 100,
        p_threshold: float = 0.01,
        max_missing: float = 0.1,
        width: StratumWidth = 1.0,
        min_class_size: int = 10,
        smote: bool = True,
        random_state: Seed = None,
        n_jobs: int | None = None,
        progress: bool = True,
        checkpoint: Any = None,
    ) -> AdjustmentResult:
        """Compare no adjustment, correction, stratification and both, for every set of the nuisances.

        Parameters
        ----------
        groups : mapping of names to features or globs, optional
            Each group of features is classified on its own. By default all are one group.
        sets : list of lists of `adjust` columns, optional
            The sets to try. By default all are; past ten nuisances they must be listed.
        n_splits : int, default 100
            Stratified 90/10 splits, shared by all methods, and rounded up to a multiple of 10.
        p_threshold, max_missing, width, min_class_size
        smote : bool, default True
            Whether each model's classes are balanced with synthetic rows.
        random_state, n_jobs, progress, checkpoint

        Returns
        -------
        AdjustmentResult

        Examples
        --------
        >>> import evopanel as ep
        >>> csf = ep.datasets.load_csf()
        >>> markers = ["tau", "VEGF", "IL_7"]
        >>> study = ep.Study(csf, "Class", "Impaired", "Control", adjust="age", features=markers)
        >>> result = study.compare_adjustments(n_splits=20, random_state=0)
        >>> result.grid["method"].tolist()
        ['none', 'correction', 'stratification', 'both']
        """
        cohort = self._with_nuisances()
        prefilter = Prefilter(p_threshold, max_missing)
        if cohort.always:
            raise ValueError("The paper's stepwise selection has no fixed features, so leave out always.")
        grid = Grid(
            feature_groups(cohort.features.names, groups, "group"),
            nuisance_sets(cohort, sets),
            prefilter,
            width,
            min_class_size,
            smote,
        )
        runner = self._runner(random_state, n_jobs, progress, checkpoint)
        return compare_adjustments(self._intake, grid, whole_number("n_splits", n_splits, 1, 10_000), runner)

    @recorded("opls")
    def opls(
        self,
        blocks: Groups = None,
        *,
        n_orthogonal: int | None = None,
        top_n_orthogonal: int | None = None,
        cutoff: float = 0.5,
        transfer: Any = None,
        progressed: Any = None,
        stable: Any = None,
        conversion: str | None = None,
        last_seen: str | None = None,
        times: Any = None,
        lost_as_stable: bool = False,
        n_permutations: int = 20,
        outer_folds: int | None = None,
        outer_repeats: int | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        progress: bool = True,
        checkpoint: Any = None,
    ) -> OplsResult:
        """Fit the uncorrected, covariate and detrended OPLS models of Falahati et al. (2016).

        Parameters
        ----------
        blocks, n_orthogonal, top_n_orthogonal, cutoff
        transfer : label or list of labels, optional
            A group of the outcome column, such as MCI, that is scored and takes no part in training.
        progressed : label or list of labels, optional
            What means progression in the study's `follow_up` columns, which are one for each time. By
            default it is 1 in columns of 0 and 1, and otherwise the case labels.
        stable : label or list of labels, optional
            What means no progression, where those columns also hold other labels such as "lost".
        conversion, last_seen : str, optional
            Instead of a label for each time: the `follow_up` columns with the time of conversion, empty if
            there was none, and the time when the person was last seen.
        times : list of numbers, optional
            With `conversion`, the times at which to score.
        lost_as_stable : bool, default False
            Whether to count people of unknown status as stable, as the paper does, or leave them out.
        n_permutations : int, default 20
            How often the main model is refitted and cross-validated on shuffled labels.
        outer_folds, outer_repeats : int, optional
            Seven folds, repeated four times up to 500 people and twice beyond.
        random_state, n_jobs, progress, checkpoint

        Returns
        -------
        OplsResult

        Examples
        --------
        >>> import evopanel as ep
        >>> csf = ep.datasets.load_csf()
        >>> markers = ["tau", "VEGF", "IL_7"]
        >>> study = ep.Study(csf, "Class", "Impaired", "Control", adjust="age", features=markers)
        >>> result = study.opls(n_permutations=0, random_state=0)
        >>> list(result.models)
        ['uncorrected', 'covariate', 'detrended']
        """
        recipes = (Recipe(n_orthogonal), Recipe(top_n_orthogonal))
        found = feature_blocks(self._in_two_groups().cohort.features.names, blocks)
        follow_up = FollowUp(transfer, progressed, stable, conversion, last_seen, times, lost_as_stable)
        runner = self._runner(random_state, n_jobs, progress, checkpoint, outer_folds, outer_repeats)
        layout = Layout(found, *recipes, number("cutoff", cutoff, 0, 1))
        return run_opls(
            self._intake,
            layout,
            follow_up,
            runner,
            whole_number("n_permutations", n_permutations, 0, _MOST_DRAWS),
        )
