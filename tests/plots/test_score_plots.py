import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import LogNorm, to_hex
from scipy import stats

from kernelsweep.analyses.dependence import agreement, information, ranking, sigma_grid
from kernelsweep.analyses.similarity import similarity
from kernelsweep.plotting import curves, heatmap
from plots.drawn import (
    AWKWARD,
    LONG,
    assert_legible,
    cells,
    legend,
    ordered,
    points,
    sweep,
    texts,
    titles,
)


@pytest.fixture
def study():
    random = np.random.default_rng(0)
    table = sweep(
        measure=["hsic", "cka"],
        bandwidth=["scott", "median"],
        shared=[True, False],
        mutual_information=[0, *np.geomspace(1e-3, 5, 20)] * 2,
    )
    noise = np.where(table.bandwidth == "scott", 3, 0.2) * random.random(len(table))
    score = (1 - np.exp(-2 * table.mutual_information)) * np.exp(-noise)
    return table.assign(score=np.where(table.measure == "hsic", score**2 / 100, score))


def test_heatmap_keeps_order_averages_repeats_and_greys_the_undefined():
    table = sweep(measure=["ka", "hsic"], bandwidth=["scott", "mean"], shared=[True, False])
    table["score"] = [0.2, 0.4, np.nan, 0.8, 1e-6, 1e-4, 1e-3, 1e-2]
    table = pd.concat([table, table[:1].assign(score=0.4)])
    figure = heatmap.draw(table, rows=["bandwidth"], columns=["shared"], panels=["measure"])
    ka, hsic = figure.axes
    assert titles(figure) == ["KA", "HSIC"]
    assert texts(ka.get_yticklabels()) == ["scott", "mean"]
    assert texts(hsic.get_xticklabels()) == ["shared σ", "separate σ"]
    np.testing.assert_allclose(cells(ka), [[0.3, 0.4], [np.nan, 0.8]])
    assert texts(ka.texts) == ["0.300", "0.400", "0.800"]
    assert to_hex(ka.images[0].get_cmap().get_bad()) == "#d4d4d4"
    assert [isinstance(axes.images[0].norm, LogNorm) for axes in figure.axes] == [False, True]
    assert_legible(figure)


@pytest.mark.parametrize("scores", [[np.nan] * 3, [0, 0, 0], [-1e-6, 1e-5, 0.1]])
def test_heatmap_copes_with_degenerate_scores_and_long_names(scores):
    table = pd.DataFrame({"data": [LONG, AWKWARD, None], "score": scores})
    figure = heatmap.draw(table, rows=[], columns=["data"], panels=[], title=AWKWARD)
    assert texts(figure.axes[0].get_xticklabels())[1:] == [AWKWARD, "not set"]
    assert_legible(figure)


def test_bad_tables_are_refused(study):
    with pytest.raises(ValueError, match="needs a column 'nu'"):
        heatmap.draw(study, rows=["nu"], columns=[], panels=[])
    with pytest.raises(ValueError, match="no rows"):
        heatmap.draw(study[:0], rows=[], columns=[], panels=[])
    with pytest.raises(ValueError, match="panels, not 336"):
        heatmap.draw(study.reset_index(), rows=[], columns=[], panels=["index"])


@pytest.mark.parametrize(
    ("levels", "kind"), [(np.geomspace(0.1, 10, 5), "log"), (np.linspace(1, 9, 5), "linear")]
)
def test_sigma_grid_places_cells_and_nests_coinciding_marks(levels, kind):
    grid = sweep(bandwidth=["given"], sigma_x=levels[::-1], sigma_y=levels[:4])
    rules = pd.DataFrame(
        {"bandwidth": ["scott", "silverman", "mean"], "sigma_x": [2, 2, 50], "sigma_y": 1.5}
    )
    table = pd.concat([grid, rules]).assign(score=lambda t: t.sigma_x + 100 * t.sigma_y)
    figure = sigma_grid.draw(table, panels=[])
    (axes,) = figure.axes
    np.testing.assert_allclose(axes.collections[0].get_array(), levels + 100 * levels[:4, None])
    assert axes.get_xscale() == axes.get_yscale() == kind
    assert legend(figure) == ["scott", "silverman", "mean"]
    assert points(axes).tolist() == [[2, 1.5], [2, 1.5], [50, 1.5]]
    assert [line.get_markersize() for line in axes.lines] == [6, 12, 6]
    assert axes.get_xlim()[1] > 50
    assert_legible(figure)


def test_curves_average_trials_along_a_log_axis():
    table = sweep(
        shape=["line", "sine"], bandwidth=["a", "b"], scale_x=[100, 0.01, 1], trial=[1, 3]
    )
    table["score"] = np.log10(table.scale_x) * table.trial + (table.bandwidth == "b")
    figure = curves.draw(table, x="scale_x", hue=["bandwidth"], rows=[], columns=["shape"])
    axes = figure.axes[1]
    assert (axes.get_xscale(), axes.get_xlabel()) == ("log", "Scale of X")
    np.testing.assert_allclose(axes.lines[1].get_xydata(), [[0.01, -3], [1, 1], [100, 5]])
    assert legend(figure) == ["a", "b", "± 1 standard deviation"]
    assert_legible(figure)


def test_curves_space_words_evenly():
    table = pd.DataFrame({"features": [200, 10, "exact"], "score": [0.2, 0.1, 0.3]})
    (axes,) = curves.draw(table, x="features", hue=[], rows=[], columns=[]).axes
    assert texts(axes.get_xticklabels()) == ["m = 200", "m = 10", "exact"]
    assert axes.lines[0].get_ydata().tolist() == [0.2, 0.1, 0.3]


def test_information_spreads_decades_and_keeps_zero(study):
    figure = information.draw(study, hue=["shared"], rows=["bandwidth"], columns=["measure"])
    assert titles(figure) == ["scott, HSIC", "scott, CKA", "median, HSIC", "median, CKA"]
    axes, own = figure.axes[2], study.query("measure == 'hsic' and bandwidth == 'median'")
    shown = points(axes)
    assert np.array_equal(shown, ordered(own[["mutual_information", "score"]]))
    places = (axes.transData + axes.transAxes.inverted()).transform(shown)
    assert places.min() > 0 and places.max() < 1
    assert (np.abs(np.median(places, axis=0) - 0.5) < 0.2).all()
    assert axes.get_ylim() == figure.axes[0].get_ylim()
    assert_legible(figure)


def test_agreement_prints_the_correlations_of_defined_scores(study):
    table = study[study.measure == "cka"].copy()
    table.iloc[5, table.columns.get_loc("score")] = np.nan
    figure = agreement.draw(table, hue=[], rows=[], columns=["bandwidth"])
    own = table[table.bandwidth == "scott"].dropna()
    pair = 1 - np.exp(-2 * own.mutual_information), own.score
    expected = f"Pearson {stats.pearsonr(*pair)[0]:.2f}, Spearman {stats.spearmanr(*pair)[0]:.2f}"
    assert texts(figure.axes[0].texts) == [expected]
    assert figure.axes[0].lines[-1].get_xydata().tolist() == [[0, 0], [1, 1]]
    assert_legible(figure)


def test_ranking_puts_the_best_rule_first_on_one_scale(study):
    figure = ranking.draw(study, rows=["bandwidth"], columns=["shared"], panels=["measure"])
    hsic, cka = figure.axes
    assert texts(hsic.get_yticklabels()) == ["median", "scott"]
    own = study.query("measure == 'cka' and bandwidth == 'scott' and shared")
    assert cells(cka)[1, 0] == pytest.approx(stats.spearmanr(own.score, own.mutual_information)[0])
    assert hsic.images[0].get_clim() == cka.images[0].get_clim()
    assert_legible(figure)


def test_similarity_marks_significant_cells():
    table = pd.DataFrame(
        {"x": ["z", AWKWARD], "y": LONG, "score": [-0.02, 0.7], "adjusted_pvalue": [0.05, 0.01]}
    )
    figure = similarity.draw(table)
    (axes,) = figure.axes
    assert texts(axes.get_yticklabels()) == ["z", AWKWARD]
    assert texts(axes.texts) == ["−0.02", "0.70"]
    assert points(axes).round().tolist() == [[0, 1]]
    assert_legible(figure)


def test_a_large_similarity_matrix_thins_its_names():
    names = [f"layer {index}" for index in range(500)]
    matrix = np.random.default_rng(0).random((500, 500))
    figure = similarity.draw(sweep(x=names, y=names).assign(score=matrix.ravel()))
    (axes,) = figure.axes
    assert np.array_equal(cells(axes), matrix)
    assert texts(axes.get_xticklabels()) == [names[at] for at in axes.get_xticks()]
    assert not axes.texts
    assert_legible(figure)


def band_at(axes, x):
    vertices = axes.collections[0].get_paths()[0].vertices
    heights = vertices[vertices[:, 0] == x, 1]
    return heights.min(), heights.max()


def test_curves_show_their_spread_as_a_band():
    table = sweep(noise=[1, 2], trial=range(5))
    table["score"] = table.noise * table.trial**2
    own, layout = (
        table.score[table.noise == 2],
        {"x": "noise", "hue": [], "rows": [], "columns": []},
    )
    (axes,) = (figure := curves.draw(table, **layout)).axes
    assert band_at(axes, 2) == pytest.approx((own.mean() - own.std(), own.mean() + own.std()))
    assert_legible(figure)
    (axes,) = curves.draw(table, band="interval", **layout).axes
    assert band_at(axes, 2) == pytest.approx(stats.ttest_1samp(own, 0).confidence_interval())
    assert not curves.draw(table, band="none", **layout).axes[0].collections


def test_a_power_curve_counts_the_tests_that_reject():
    table = sweep(noise=[1, 2], trial=range(4)).assign(score=0.0)
    table["pvalue"] = [0.01, 0.05, 0.051, np.nan, 0.2, 0.3, 0.4, 0.5]
    (axes,) = curves.draw(table, x="noise", y="rejected", hue=[], rows=[], columns=[]).axes
    assert axes.lines[0].get_ydata() == pytest.approx([2 / 3, 0])
    assert band_at(axes, 2) == pytest.approx(stats.binomtest(0, 4).proportion_ci(method="wilson"))


def test_checkpoints_stand_at_the_numbers_in_their_names():
    table = pd.DataFrame({"file": ["a/step5.npz", "a/step50.npz", "a/step55.npz"], "score": 0.5})
    (axes,) = curves.draw(table, x="file", hue=[], rows=[], columns=[]).axes
    assert axes.lines[0].get_xdata().tolist() == [5, 50, 55]
