"""Short configs that ask for the impossible, under a cap on memory and on processor time."""

import resource

import pytest

from workspace import Workspace

DATA = "datasets: {d: {generator: gaussian}}\n"
GRID = "{sigma_x: &r {from: 1, to: 2, steps: 400}, sigma_y: *r}"
ANALYSIS = "{kind: dependence, data: d, bandwidth: %s}"


def tenfold(form):
    levels = (f"a{k + 1}: &a{k + 1} {form % ', '.join([f'*a{k}'] * 10)}\n" for k in range(10))
    return "a0: &a0 {seed: 1}\n" + "".join(levels)


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (15, 15))


BOMBS = {
    "lists": (f"{tenfold('[%s]')}{DATA}analyses: *a10", "expand to more than 1,000,000 values"),
    "merges": (tenfold("{<<: [%s]}"), "expand to more than 1,000,000 values"),
    "itself": ("seed: &a [*a]", "nested more than 30 deep"),
    "brackets": (f"seed: {'[' * 2000}{']' * 2000}", "nested more than 30 deep"),
    "grids": (
        f"{DATA}analyses:\n  a: " + ANALYSIS % f"[&g {GRID}{', *g' * 500}]",
        "analyses.a: the sweeps make 80,160,000 combinations",
    ),
    "analyses": (
        f"{DATA}analyses:\n  a: &a {ANALYSIS % GRID}\n"
        + "".join(f"  a{k}: *a\n" for k in range(500)),
        "all the sweeps make 80,160,001 combinations",
    ),
    "draw": (
        "datasets: {d: {generator: gaussian, samples: 1e8, dimensions: 5000}}\n"
        f"analyses: {{a: {ANALYSIS % 1}}}",
        "datasets.d.samples: a draw would take 8.0 TB",
    ),
}


@pytest.mark.parametrize("name", BOMBS)
def test_it_is_refused_at_once(tmp_path, name):
    text, message = BOMBS[name]
    (tmp_path / "config.yaml").write_text(text)
    space = Workspace(tmp_path)
    space.env["OPENBLAS_NUM_THREADS"] = "1"  # Each thread reserves address space.
    [line] = space.call("run", status=1, preexec_fn=capped).stderr.splitlines()
    assert message in line
