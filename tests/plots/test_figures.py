import io
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import evopanel as ep
from evopanel._plots import nuisances, opls
from support import reported
from support.studies import QUICK, quick, study

SAVED = {
    "follow-up": "auc_by_size calibration convergence correction decision_curve hazard_ratios incidence "
    "predictive_values roc sites stability",
    "panel": (
        "predictive_values auc_by_size calibration convergence correction decision_curve odds_ratios "
        "roc stability"
    ),
    "replication": "convergence correction frequencies odds_ratios rivals",
    "adjustment": "accuracy accuracy_2 correction interactions stratum type_0 type_2",
    "opls": "correction permutations roc s_plot s_plot_2 scores scores_2 vip",
    "validation": "predictive_values calibration decision_curve roc",
}


def squeezed(text):
    return "".join(text.split())


def words(svg):
    """All the text that a viewer draws, without the breaks between lines."""
    texts = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return squeezed("".join(text.text or "" for text in texts))


def figures(result):
    return {name[8:-4]: text for name, text in result._files().items() if name.startswith("figures/")}


@pytest.mark.parametrize("kind", reported.KINDS)
def test_each_analysis_saves_its_figures_at_column_width(kind):
    saved = {name: text for name, text in reported.files(kind).items() if name.endswith(".svg")}
    assert sorted(saved) == sorted(f"figures/{name}.svg" for name in SAVED[kind].split())
    assert {ElementTree.fromstring(svg).get("width") for svg in saved.values()} == {"252pt"}


@pytest.mark.parametrize(
    ("kind", "figure", "names"),
    [
        ("panel", "stability", reported.FEATURES),
        ("panel", "auc_by_size", reported.FEATURES),
        ("panel", "odds_ratios", reported.FEATURES),
        ("panel", "correction", [reported.AGE, reported.EVENT, reported.NO_EVENT]),
        ("adjustment", "interactions", [reported.AGE, reported.SITE, reported.SMOKES]),
        ("adjustment", "accuracy_2", [reported.LONG]),
        ("opls", "scores", ["_$g$", reported.EVENT, reported.NO_EVENT]),
        ("opls", "s_plot_2", reported.FEATURES[4:]),
        ("opls", "vip", reported.FEATURES),
    ],
)
def test_names_stay_whole_text(kind, figure, names):
    drawn = words(reported.files(kind)[f"figures/{figure}.svg"])
    assert [name for name in names if squeezed(name) not in drawn] == []


def test_long_names_stay_inside_the_figure(clinic):
    long = {"a": reported.LONG, "b": "W" * 90, "site": reported.LONG[::-1]}
    clinic["site"] += " campus of the university teaching hospital"
    result = quick(clinic.rename(columns=long), adjust=long["site"])
    for figure in (result.plot_stability(), result.plot_auc_by_size(), result.plot_correction()):
        figure.savefig(io.BytesIO(), dpi=figure.dpi)
        boxes = [text.get_window_extent() for text in figure.findobj(Text) if "\n" in text.get_text()]
        assert boxes
        assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_a_control_character_leaves_valid_xml():
    assert "ab" in words(opls.vip(pd.Series({"a\x01b": 1.0}), 5)._repr_svg_())


def test_figures_draw_the_tables():
    result = reported.result("panel")
    curve = result.plot_roc().axes[0].lines[1]
    np.testing.assert_allclose(
        curve.get_xydata(), result.roc[["specificity", "sensitivity"]] * [-1, 1] + [1, 0]
    )
    marks = result.plot_odds_ratios().axes[0].lines[0]
    np.testing.assert_allclose(10 ** marks.get_xdata().astype(float), result.odds_ratios["odds_ratio"])
    bars = result.plot_stability().axes[0].patches
    assert [bar.get_width() for bar in bars] == result.stability["searches"].tolist()


def test_the_users_settings_neither_change_nor_matter():
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True, "svg.hashsalt": None}):
        before = matplotlib.rcParams.copy()
        figure = reported.result("panel").plot_roc()
        assert isinstance(figure, Figure)
        assert figure._repr_svg_() == reported.files("panel")["figures/roc.svg"]
        assert dict.items(matplotlib.rcParams) == dict.items(before)


def test_matplotlib_loads_only_to_draw_and_pyplot_never():
    script = """
import sys, evopanel as ep
study = ep.Study(ep.make_cohort(15, random_state=0), "group", "AD", "Control", features="volume_0*")
result = study.find_panel(1, n_runs=2, outer_folds=2, outer_repeats=1)
repr(result)
assert "matplotlib" not in sys.modules
result._repr_html_()
assert "matplotlib" in sys.modules and "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("roles", "has_views"),
    [
        ({"features": "c"}, False),
        ({"features": "site", "adjust": "sex"}, False),
        ({"features": "c", "adjust": "site"}, True),
    ],
    ids=["no adjust", "only categories", "categorical nuisance"],
)
def test_one_feature_with_no_signal_is_drawn(clinic, roles, has_views):
    chosen = study(clinic, **roles)
    results = [
        chosen.find_panel(**QUICK | {"n_generations": 0}),
        chosen.replicate_search(n_splits=5, **QUICK),
        chosen.opls(outer_folds=2, outer_repeats=1, random_state=0),
    ]
    if "adjust" in roles:
        results.append(chosen.compare_adjustments(n_splits=10, random_state=0))
    for result in results:
        drawn = figures(result)
        assert ("correction" in drawn) == has_views
        assert not any("nan" in words(svg).replace("nuisance", "") for svg in drawn.values())
    if not has_views:
        with pytest.raises(ValueError, match="needs a study with adjust, and a numeric feature"):
            results[0].plot_correction()


def test_opls_with_no_orthogonal_component_says_so(d0):
    model = ep.OPLSDA(0).fit(*d0)
    assert "noorthogonalcomponent" in words(model.plot_scores(*d0)._repr_svg_())
    assert len(model.plot_s().legends[0].texts) == 6
    assert [label.get_text() for label in model.plot_vip(2).axes[0].get_yticklabels()] in (
        ["a", "b"],
        ["b", "a"],
    )
    assert "19shuffles" in words(model.permutation_test(*d0, 19).plot()._repr_svg_())


def test_the_transfer_group_joins_the_figure_of_correction():
    cohort = ep.make_cohort(20, random_state=0)
    cohort.loc[cohort["group"].eq("sMCI").idxmax(), "age"] = np.nan
    chosen = ep.Study(cohort, "group", "AD", "Control", adjust="age", features="volume_0[12]")
    result = chosen.opls(transfer=["sMCI", "pMCI"], outer_folds=2, outer_repeats=1, random_state=0)
    points = result.scatter("volume_01", "age", "age")
    assert points["group"].value_counts().to_dict() == {"transfer": 39, "control": 20, "case": 20}
    assert points.query("group == 'control'")["fitted"].abs().max() < 1e-9
    assert "pMCIorsMCI" in words(result.plot_correction()._repr_svg_())


def test_big_tables_are_thinned_and_say_so():
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.uniform(-1, 1, (20_000, 2)), columns=["covariance", "correlation"])
    points = pd.DataFrame(rng.normal(size=(100_000, 3)), columns=["nuisance", "value", "fitted"])
    points["group"] = ["case", "control"] * 50_000
    pair = nuisances.Pair("x", "age", (), {"case": "AD", "control": "Control"}, "x", "age", ())
    for figure in (opls.s_plot(features), nuisances.correction(pair, [points] * 2, [pd.DataFrame()] * 2)):
        svg = figure._repr_svg_()
        assert len(svg) < 300_000
        assert "drawn)" in words(svg)


@pytest.mark.parametrize(
    ("kind", "method", "arguments", "message"),
    [
        ("opls", "plot_scores", {"block": "MRI"}, "block must be one of"),
        ("opls", "plot_vip", {"model": "best"}, "'uncorrected', 'covariate', 'detrended'"),
        ("adjustment", "plot_accuracy", {"features": "MRI"}, "features must be one of"),
        ("adjustment", "plot_stratum", {"row": 0}, "label of one row"),
        ("panel", "plot_correction", {"feature": "=1+1"}, "categorical"),
        ("panel", "plot_stability", {"most": 0}, "most must be"),
    ],
)
def test_a_bad_argument_is_named(kind, method, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(reported.result(kind), method)(**arguments)
