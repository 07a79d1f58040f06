# ruff: noqa: E501  (a case per line)
import json
import re

import jsonschema
import pytest
from ruamel.yaml import YAML

from kernelsweep.project.loading import ConfigError
from kernelsweep.project.project import Project
from kernelsweep.project.reference import json_schema
from kernelsweep.runner.sizing import Sizing
from workspace import ROOT, SNAKEMAKE, Workspace


def load_config(path):
    return Project.open(path).config


def write(tmp_path, dataset="generator: gaussian", analysis="", top=""):
    path = tmp_path / "config.yaml"
    analysis = analysis if "kind" in analysis else f"kind: dependence, {analysis}"
    path.write_text(
        f"{top}\ndatasets:\n  d: {{{dataset}}}\nanalyses:\n  a: {{data: d, {analysis}}}\n"
    )
    return path


@pytest.mark.parametrize(
    ("part", "text", "message"),
    [
        ("top", "sede: 1", "sede: unknown key; did you mean 'seed'?"),
        ("top", "run: [b]", "run: no analysis 'b'; choose from a"),
        ("top", "seed: 1\nseed: 2", 'line 2, column 1: found duplicate key "seed"'),
        ("top", "seed: [1", "line 2"),
        ("dataset", "generator: gausian", "datasets.d.generator: unknown generator 'gausian'; did you mean 'gaussian'?"),
        ("dataset", "generater: toy", "datasets.d: needs `generator`, `file` or `analysis`, but has `generater`"),
        ("dataset", "generator: toy, sample: 5", "datasets.d.sample: unknown key; did you mean 'samples'?"),
        ("dataset", "generator: toy, samples: many", "datasets.d.samples: must be a valid integer, not 'many'"),
        ("dataset", "generator: toy, samples: [9, true]", "datasets.d.samples[1]: must be a valid integer"),
        ("dataset", "generator: toy, samples: []", "datasets.d.samples: a sweep needs at least one value"),
        ("dataset", "generator: toy, noise: .nan", "datasets.d.noise: must be a finite number"),
        ("dataset", "generator: toy, noise: {from: 0, to: 1, step: 3}", "datasets.d.noise.step: unknown key; did you mean 'steps'?"),
        ("dataset", "generator: toy, noise: {from: 0, to: 1, steps: 1e9}", "noise.steps: must be less than or equal to 10000"),
        ("dataset", "generator: toy, noise: {from: 0, to: 1, steps: 3, scale: log}", "noise.from: a log scale needs positive ends"),
        ("dataset", "generator: toy, noise: &r {from: 1, to: 2, steps: 9999}, scale_x: *r", "datasets.d: the sweeps make 99,980,001"),
        ("dataset", "generator: toy, batch: [noize]", "datasets.d.batch: unknown axis 'noize'; did you mean 'noise'?"),
        ("dataset", "generator: rings", "analyses.a.data: 'd' has no Y"),
        ("dataset", "file: confg.yaml, y: b", "confg.yaml'; did you mean 'config.yaml'?"),
        ("analysis", "kind: dependance", "analyses.a.kind: unknown kind 'dependance'; did you mean 'dependence'?"),
        ("analysis", "bandwith: median", "analyses.a.bandwith: unknown key; did you mean 'bandwidth'?"),
        ("analysis", "bandwidth: [scott, medain]", "analyses.a.bandwidth[1]: unknown value 'medain'; did you mean 'median'?"),
        ("analysis", "bandwidth: -1", "analyses.a.bandwidth: must be greater than 0, not -1"),
        ("analysis", "bandwidth: {sigma: [1, -2]}", "analyses.a.bandwidth.sigma[1]: must be greater than 0"),
        ("analysis", "bandwidth: {rule: scott, percent: 5}", "analyses.a.bandwidth.percent: percent goes with"),
        ("analysis", "kernel: {name: rbf, gamma: 1, sigma: 1}", "analyses.a.kernel.sigma: give sigma or gamma, not both"),
        ("analysis", "kernel: linear, bandwidth: mean", "analyses.a.bandwidth: only an rbf kernel"),
        ("analysis", "kernel: poly, approximation: fourier", "analyses.a.features: Fourier features are for rbf"),
        ("analysis", "features: exakt", "analyses.a.features: must be 'exact' or a number"),
        ("analysis", "measure: CKA", "did you mean 'cka'?"),
        ("analysis", "figures: {f: {plot: heatmap}}", "analyses.a.figures.f: `measure` is swept, but this figure hides it"),
        ("analysis", "figures: {f: {plot: heatmap, rows: mesure}}", "analyses.a.figures.f.rows: no axis 'mesure' here; did you mean 'measure'?"),
        ("analysis", "figures: {f: {plot: heatmap, where: {measure: kca}}}", "analyses.a.figures.f.where.measure: measure is never 'kca'"),
        ("analysis", "figures: {f: {plot: embedding_grid}}", "analyses.a.figures.f.plot: embedding_grid needs `kind: embedding`"),
        ("analysis", "figures: {../f: {plot: jointplot}}", "this name becomes a file name"),
    ],
)  # fmt: skip
def test_a_bad_config_names_the_key(tmp_path, part, text, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        load_config(write(tmp_path, **{part: text}))


def test_a_bad_config_stops_both_commands_before_any_job(tmp_path):
    write(tmp_path, analysis="bandwidth: -1")
    space = Workspace(tmp_path)
    plain = space.call("--snakefile", ROOT / "Snakefile", program=SNAKEMAKE, status=1)
    for finished in (plain, space.call("run", status=1)):
        assert "analyses.a.bandwidth: must be greater than 0" in finished.stderr
    assert not space.results.exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_as_people_type_it(tmp_path, encoding):
    path = write(tmp_path, "generator: toy, noise: 1e-3, samples: 1e3", "standardize: no")
    path.write_text(path.read_text(), encoding, newline="\r\n")
    config = load_config(path)
    assert config.datasets["d"].points == [
        {"generator": "toy", "shape": "line", "samples": 1000, "noise": 0.001, "scale_x": 1}
    ]
    assert config.analyses["a"].standardize == [False]


def test_a_mapping_in_a_list_sweeps_only_its_own_keys(tmp_path):
    bandwidth = "[scott, {rule: mean, percent: [5, 9]}, {from: 1, to: 100, steps: 3, scale: log}]"
    cells = load_config(write(tmp_path, analysis=f"bandwidth: {bandwidth}")).analyses["a"].cells()
    found = [(cell["bandwidth"], cell.get("percent", cell.get("sigma_x"))) for cell in cells]
    assert found == [
        ("scott", None),
        ("mean", 5),
        ("mean", 9),
        *(("given", s) for s in (1, 10, 100)),
    ]


def test_the_study_has_its_660_000_rows_in_few_jobs():
    project = Project.open(ROOT / "config.yaml")
    assert project.plan("study").rows == 660_000
    assert "study" not in project.chosen([])
    assert len(project.plan("study").jobs) == 204


def test_requests_grow_with_the_data_and_on_retry(tmp_path):
    project = Project.open(
        write(tmp_path, "generator: gaussian, samples: [100, 300000], dimensions: 50")
    )
    kernels = [job for job in project.plan("a").jobs.values() if job.stage == "kernel"]
    small, large = (Sizing(project.plan("a"), project.store).demand(job) for job in kernels)
    assert all(large.request(1, 1)[key] > amount for key, amount in small.request(1, 1).items())
    assert all(small.request(2, 1)[key] > amount for key, amount in small.request(1, 1).items())


def test_the_schema_accepts_our_config_and_catches_a_typo():
    schema, config = json.loads(json_schema()), YAML(typ="safe").load(ROOT / "config.yaml")
    jsonschema.validate(config, schema)
    config["analyses"]["gamma"]["kernel"]["gama"] = 1
    assert not jsonschema.Draft202012Validator(schema).is_valid(config)
