"""`ks.plots`, the style keys, and the choices that let two figures be compared."""

import io
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure

import kernelsweep as ks
from kernelsweep.plotting.export import render
from kernelsweep.plotting.style import Style, color
from kernelsweep.project.whole_config import PLOTS
from plots.drawn import assert_legible, cells, legend, ordered, points, sweep, texts

RNG = np.random.default_rng(0)
X, KINDS = RNG.normal(size=(60, 3)), np.resize(["a", "b", "c"], 60)
MATRIX = ks.cka_matrix({"conv": X, "relu": X.clip(0), "fc": X[:, :1]}, {"p": X**2, "q": X + 1})
TABLE = sweep(bandwidth=["median", "scott"], noise=[0.1, 1.0, 3.0], measure=["cka"]).assign(
    score=[0.89, 0.42, 1e-4, 0.5, -2e-4, 1e-5], mutual_information=[3, 1, 0.1] * 2
)
GRID = sweep(bandwidth=["given"], sigma_x=[1, 2], sigma_y=[1, 3]).assign(score=[0.1, 0.2, 0.3, 0.4])
CALLS = {
    "similarity": ([MATRIX], {}),
    "strongest": ([MATRIX], {}),
    "heatmap": ([TABLE], {"rows": "bandwidth", "columns": "noise"}),
    "curves": ([TABLE, "noise"], {"hue": "bandwidth"}),
    "sigma_grid": ([GRID], {}),
    "information": ([TABLE], {"columns": "bandwidth"}),
    "agreement": ([TABLE], {"hue": "bandwidth"}),
    "ranking": ([TABLE], {"rows": "bandwidth"}),
    "embedding_grid": ([X], {"labels": KINDS}),
    "embedding_3d": ([X], {"groups": KINDS}),
    "jointplot": (X.T[:2], {"groups": KINDS}),
    "scatter": (X.T[:2], {"labels": X[:, 2]}),
    "histograms": ([pd.DataFrame(X)], {}),
    "kernel_matrix": ([X @ X.T], {}),
    "null_distribution": ([ks.independence_test(X[:, 0], X[:, 1])], {}),
}


def drawn(name, **style):
    data, options = CALLS[name]
    return getattr(ks.plots, name)(*data, **options, **style)


def test_every_still_plot_is_a_function():
    assert set(CALLS) == set(ks.plots.__all__) == set(PLOTS) - {"animation"}


@pytest.mark.parametrize("name", CALLS)
def test_a_figure_has_exactly_its_size_and_its_text_its_points(name):
    keys = {"font": "DejaVu Serif", "font_size": 7, "x_label": "Across", "y_label": "Up"}
    figure = drawn(name, size=(4.5, 3), title="Title", **keys)
    assert isinstance(figure, Figure) and figure.get_size_inches().tolist() == [4.5, 3]
    label = figure.axes[-1].xaxis.label
    assert (label.get_text(), label.get_size(), label.get_fontname()) == (
        "Across",
        7,
        "DejaVu Serif",
    )
    assert figure.axes[0].get_ylabel() == "Up"
    assert max(figure.needed / [4.5, 3]) > 0.97
    assert_legible(figure)


def test_a_width_alone_and_a_size_that_cannot_be():
    assert drawn("curves", size=3.3).get_figwidth() == 3.3
    with pytest.raises(ValueError, match="no room in 1 × 1 inches"):
        drawn("curves", size=(1, 1))


def test_a_narrow_heatmap_keeps_every_name():
    table = sweep(bandwidth=list("abcde"), noise=range(6)).assign(score=0.5)
    figure = ks.plots.heatmap(table, rows="bandwidth", columns="noise", size=3)
    assert texts(figure.axes[0].get_yticklabels()) == list("abcde")
    assert_legible(figure)


def test_a_legend_goes_below_a_narrow_figure():
    for width, is_below in (3.3, True), (12, False):
        assert_legible(figure := drawn("null_distribution", size=width))
        assert (figure.legends[0].get_window_extent().y1 < figure.axes[0].bbox.y0) == is_below


def test_limits_and_colours():
    [axes] = drawn("curves", x_limits=(0, 5), y_limits=[-1, 1]).axes
    assert (axes.get_xlim(), axes.get_ylim()) == ((0, 5), (-1, 1))
    keys = {"colormap": "magma", "color_limits": (0.01, 0.5), "color_label": "Mine"}
    [axes] = drawn("heatmap", color_scale="log", **keys).axes
    [image] = axes.images
    assert (image.cmap.name, image.get_clim(), type(image.norm)) == ("magma", (0.01, 0.5), LogNorm)
    assert axes.child_axes[0].get_ylabel() == "Mine"


@pytest.mark.parametrize(
    "style, message",
    [
        ({"colormap": "virdis"}, "did you mean 'viridis'"),
        ({"font": "No Such Face"}, "no font 'No Such Face' is installed"),
        ({"color_limits": (1, 0)}, r"color_limits: must be \[low, high\]"),
        ({"size": (3, 2, 1)}, "size"),
        ({"x_limits": (0, 1)}, "no keyword 'x_limits'"),
    ],
)
def test_a_bad_key_is_named(style, message):
    with pytest.raises((ValueError, TypeError), match=message):
        drawn("heatmap", **style)


def test_measures_are_never_averaged_together():
    with pytest.raises(ValueError, match="several measures"):
        ks.plots.curves(pd.concat([TABLE, TABLE.assign(measure="hsic")]), "noise")


@pytest.mark.parametrize("size", [None, (6, 2.5)])
@pytest.mark.parametrize("shape", [(3, 2), (24, 1), (40, 25)])
def test_a_layer_matrix_has_square_cells_and_a_fixed_scale(shape, size):
    matrix = pd.DataFrame(RNG.uniform(0.4, 0.6, shape))
    matrix.attrs = MATRIX.attrs
    [axes] = ks.plots.similarity(matrix, size=size).axes
    assert axes.bbox.height / shape[0] == pytest.approx(axes.bbox.width / shape[1])
    assert axes.images[0].get_clim() == (0, 1)
    np.testing.assert_array_equal(cells(axes), matrix)


@pytest.mark.parametrize("measure", ["cka", "cka_unbiased", "ka", "hsic"])
def test_only_an_unbounded_measure_gets_a_nonlinear_scale(measure):
    [axes] = ks.plots.heatmap(TABLE.assign(measure=measure), rows="bandwidth", columns="noise").axes
    assert (type(axes.images[0].norm) is Normalize) == (measure != "hsic")


@pytest.mark.parametrize("shared", ["id", "label"])
def test_panels_of_an_embedding_face_the_same_way(shared):
    own = X[:, :2] + [[3, -3]] * (KINDS == "a")[:, None]
    key = {"id": np.arange(60), "label": KINDS}[shared]
    table = pd.concat(
        pd.DataFrame(own * signs, columns=["pc1", "pc2"]).assign(gamma=k, **{shared: key})[
            :: signs[0]
        ]
        for k, signs in enumerate([(1, 1), (-1, 1), (1, -1), (-1, -1)])
    )
    for axes in ks.plots.embedding_grid(table, columns="gamma").axes:
        np.testing.assert_array_equal(points(axes), ordered(own))


@pytest.mark.parametrize("plot", ["jointplot", "scatter"])
def test_groups_colour_the_points(plot):
    figure = getattr(ks.plots, plot)(*X.T[:2], groups=pd.Series(KINDS, name="site"))
    assert (figure.legends[0].get_title().get_text(), legend(figure)) == ("site", ["a", "b", "c"])
    np.testing.assert_array_equal(points(figure.axes[0], color(1)), ordered(X[KINDS == "b", :2]))


def test_many_numbered_groups_are_no_scale():
    [axes] = ks.plots.scatter(*X.T[:2], groups=np.arange(60) // 2).axes
    assert not axes.child_axes
    assert len({(line.get_color(), line.get_marker()) for line in axes.lines}) == 30


def test_svg_repeats_and_keeps_its_text():
    first, second = (render(drawn("similarity"), Style(formats=["svg"])) for _ in range(2))
    assert first == second and b">conv</text>" in first["svg"]
    drawn("similarity").savefig(own := io.BytesIO(), format="svg")
    assert b">conv</text>" in own.getvalue()


def test_a_character_that_no_font_has_is_named_once():
    with pytest.warns(UserWarning, match="no font here has") as caught:
        figure = drawn("scatter", title="\U00030f00\U00030f01")
        figure.savefig(io.BytesIO())
    assert [str(each.message)[:7] for each in caught] == ["no font"]


@pytest.mark.skipif(sys.platform != "linux", reason="it installs a font as Linux does")
def test_a_system_font_draws_what_the_usual_one_lacks(tmp_path):
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0)), pen.lineTo((0, 900)), pen.lineTo((900, 900)), pen.lineTo((900, 0))
    pen.closePath()
    font = FontBuilder(1000)
    font.setupGlyphOrder([".notdef", "block"])
    font.setupCharacterMap({0x30F00: "block"})  # An ideograph too rare for other fonts to have.
    font.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "block": pen.glyph()})
    font.setupHorizontalMetrics(dict.fromkeys([".notdef", "block"], (1000, 0)))
    font.setupHorizontalHeader(ascent=900, descent=-100)
    font.setupNameTable({"familyName": "Blocks", "styleName": "Regular", "psName": "Blocks"})
    font.setupOS2(), font.setupPost()
    (tmp_path / "fonts").mkdir()
    font.save(tmp_path / "fonts/blocks.ttf")
    script = (
        "import kernelsweep as ks\n"
        "ks.plots.scatter([1], [2], labels=['a \\U00030f00']).savefig('f.pdf')"
    )
    environment = os.environ | {"XDG_DATA_HOME": str(tmp_path), "MPLCONFIGDIR": str(tmp_path)}
    subprocess.run(
        [sys.executable, "-W", "error::UserWarning", "-c", script],
        cwd=tmp_path,
        env=environment,
        check=True,
    )
    assert b"+Blocks" in (tmp_path / "f.pdf").read_bytes()
