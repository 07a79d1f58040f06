"""Where things are: the workflow's own files, and ours among a user's results."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# A wheel carries the workflow inside the package; in a checkout it is the other way round.
WORKFLOW = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
SNAKEFILE = str(WORKFLOW / "Snakefile")
BUILT_IN_CONFIG = WORKFLOW / "config.yaml"
CONDA_ENVIRONMENT = WORKFLOW / "envs" / "environment.yaml"

# Within the results.
LOCK, PLANS, REPORT_PAGES = ".kernelsweep/lock", ".kernelsweep/plans", ".kernelsweep/report"
CARDS = ".kernelsweep/cards"
CACHE = ".kernelsweep/cache"  # In place of a read-only home folder.
PROVENANCE = "provenance.json"  # Within an analysis's folder.


def default_config() -> Path:
    local = Path("config.yaml")
    return local if local.exists() else BUILT_IN_CONFIG
