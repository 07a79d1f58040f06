PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-slurm lint docs bench lock

run: .venv/installed
	$(BIN)/kernelsweep run

test: .venv/installed-dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

test-slurm: .venv/installed-dev
	bash tests/slurm/with_slurm.sh $(BIN)/pytest -m slurm tests/slurm

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow/rules examples

docs: .venv/installed
	$(BIN)/python docs/generate.py

# The two CKA packages would pull in torchvision and more, which their scoring does not use.
bench: .venv/installed-dev
	$(BIN)/pip install --quiet hyppo==0.5.2 causal-learn==0.1.4.8 seaborn
	$(BIN)/pip install --quiet --no-deps ckatorch==1.0.3 pytorch-cka==1.1.3
	$(BIN)/python benchmarks/run.py

# Needs uv. The dev lock is constrained by the first, so that the two never disagree.
LOCK := uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header --no-annotate
lock:
	$(LOCK) pyproject.toml --group build -o envs/requirements.txt
	$(LOCK) --group dev -c envs/requirements.txt -o envs/requirements-dev.txt
	$(BIN)/python envs/pin_conda.py

.venv/installed: envs/requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --require-hashes -r envs/requirements.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	$(BIN)/python -m compileall -q workflow/kernelsweep
	touch $@

# PyTorch and its Triton are not in the lock, since their builds differ from one machine to the next.
.venv/installed-dev: .venv/installed envs/requirements-dev.txt
	$(BIN)/pip install --quiet --require-hashes -r envs/requirements-dev.txt
	$(BIN)/pip install --quiet torch==2.13.0 "triton==3.7.1; sys_platform == 'linux'"
	touch $@
