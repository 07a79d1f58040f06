import subprocess
import sys

import matplotlib

from kernelsweep.plotting import scatter
from kernelsweep.plotting.export import render
from plots.drawn import AWKWARD


def files():
    figure = scatter.draw([1, 2], [3, 4], x_name=AWKWARD, y_name="y", labels=[AWKWARD, "b"])
    return render(figure)


def test_bytes_repeat_whatever_the_settings_and_leave_them_alone():
    plain = files()
    with matplotlib.rc_context({"font.size": 30, "savefig.bbox": "tight", "text.usetex": True}):
        before = matplotlib.rcParams.copy()
        assert files() == plain
        assert dict.__eq__(matplotlib.rcParams, before)
    assert plain["png"].startswith(b"\x89PNG")
    assert b"/FontFile2" in plain["pdf"]
    assert b"/Type3" not in plain["pdf"]
    assert b"Date" not in plain["pdf"]


def test_plots_import_no_slow_library_that_they_do_not_need():
    script = """
import sys
from kernelsweep.plotting import export
from kernelsweep.plotting import histograms
from kernelsweep.plotting import kernel_matrix
from kernelsweep.analyses.dependence import null_distribution
assert "pandas" not in sys.modules
from kernelsweep.analyses.dependence import agreement
from kernelsweep.analyses.embedding import animation
from kernelsweep.plotting import curves
from kernelsweep.analyses.embedding import embedding_3d
from kernelsweep.analyses.dependence import ranking
from kernelsweep.analyses.dependence import sigma_grid
assert not {"matplotlib.pyplot", "scipy", "seaborn"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
