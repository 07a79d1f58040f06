"""Jobs and plans: plain data, so that a run can freeze them and a cluster node can read them."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from kernelsweep.runner.fingerprint import Fingerprint

STAGES = ("data", "sigma", "kernel", "merge", "score", "test", "embed", "table", "figure")
# These write words for people to read, so messages and labels count as their code. They are also
# light enough to stay on a cluster's login node.
WORDED_STAGES = ("score", "table", "figure")
ZIPPED_STAGES = ("table", "figure")  # Their artifacts hold no arrays.


@dataclass(frozen=True)
class Job:
    """The making of one artifact. `path` ends in a digest of all that decides its content."""

    path: str  # Within the results folder, as are the inputs.
    stage: str
    arguments: str  # JSON, in which inputs, files and functions are tagged references.
    inputs: list[str]
    files: dict[str, str]  # The user's, by their references.
    code: list[str]  # Keys of the plan's fingerprints. The first is the function that is run.
    cost: str  # The function of `job_costs` that prices it.
    draws: str | list[list[int]]  # The data job that it works on; or, for one, its draws' shapes.
    device: str = "cpu"

    @property
    def needs_gpu(self) -> bool:
        return self.device.startswith("cuda")

    @property
    def label(self) -> str:
        return self.path.rpartition("/")[2].rpartition("-")[0]

    @property
    def log(self) -> str:
        return f"logs/{self.path.removeprefix('artifacts/').rpartition('.')[0]}.log"


@dataclass(frozen=True)
class Plan:
    """All that one analysis needs, and what it puts in its folder of results."""

    analysis: str
    owner: str  # The config that asked for it.
    jobs: dict[str, Job]  # By path, each after its inputs.
    code: dict[str, Fingerprint]
    tables: list[str]
    figures: dict[str, str]
    files: dict[str, str]  # The names that it publishes, with their captions.
    rows: int
    provenance: dict[str, Any]
    memory_factor: float
    installed: int | None  # When a library was last installed; None where conda supplies them.

    @property
    def outputs(self) -> list[str]:
        """The artifacts that it publishes."""
        return list(dict.fromkeys([*self.tables, *self.figures.values()]))

    def libraries(self, job: Job) -> dict[str, str]:
        return {name: v for key in job.code for name, v in self.code[key].libraries.items()}

    @cached_property
    def as_json(self) -> bytes:
        return json.dumps(self, default=vars, separators=(",", ":")).encode()

    @classmethod
    def from_json(cls, text: bytes) -> Self:
        fields = json.loads(text)
        fields["jobs"] = {path: Job(**job) for path, job in fields["jobs"].items()}
        fields["code"] = {key: Fingerprint(**each) for key, each in fields["code"].items()}
        return cls(**fields)


def needed(
    jobs: Mapping[str, Job], paths: Iterable[str], done: Callable[[str], bool] | None = None
) -> list[Job]:
    """The jobs behind `paths`, in order, short of those that are `done`."""
    found, waiting = set[str](), list(paths)
    while waiting:
        if (path := waiting.pop()) not in found and not (done and done(path)):
            found.add(path)
            waiting += jobs[path].inputs
    return [job for path, job in jobs.items() if path in found]


def suffix_of(stage: str) -> str:
    return "zip" if stage in ZIPPED_STAGES else "npz"
