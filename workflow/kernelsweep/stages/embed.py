"""The embed stage: kernel PCA of each draw, for each cell."""

from typing import Any

from kernelsweep.common.archives import under
from kernelsweep.kpca.embedding import Embedding, fit_embedding
from kernelsweep.kpca.saved_model import Model
from kernelsweep.stages.records import load
from kernelsweep.stages.represent import features_of
from kernelsweep.stages.resolve import Resolver
from kernelsweep.stages.task import Members, Task

_NEGLIGIBLE = 1e-6


def run(task: Task) -> Members:
    data, kernels, settings = task.inputs[0], task.inputs[-1], task.settings
    notes, new = list(data["notes"]), None
    if settings["project"]:
        new = load(task.inputs[-2])
        notes += task.inputs[-2]["notes"]
        yield from ((f"projected/{name}", texts) for name, texts in new.texts.items())

    for point in range(len(data["shapes"])):
        record = load(data, point)
        resolver = Resolver(task, point, record)
        yield from ((f"{point}/texts/{name}", texts) for name, texts in record.texts.items())
        for index, cell in enumerate(settings["cells"]):
            embedding, coordinates = fit_embedding(
                record.x.rows(cell["standardize"]),
                resolver.kernel(cell),
                settings["components"],
                representation=under(f"{point}/{index}", kernels),
                approximation=features_of(cell),
            )
            yield f"{point}/{index}/coordinates", coordinates
            yield f"{point}/{index}/about", _summary(embedding) | resolver.describe(cell, "x")
            model = Model(embedding, record.x.layout, *record.x.moments(cell["standardize"]))
            if new:
                yield f"{point}/{index}/projected", model.transform(new.x.values)
            if settings["save_model"]:
                yield f"{point}/{index}/model", model.to_bytes()
            if abs(embedding.negative_part) > _NEGLIGIBLE:
                notes.append(f"the {cell['kernel']} kernel is indefinite; see `negative_part`")
    yield "notes", notes


def _summary(embedding: Embedding) -> dict[str, Any]:
    return {
        "eigenvalue": embedding.eigenvalues.tolist(),
        "explained_variance_ratio": embedding.explained_variance_ratio.tolist(),
        "negative_part": embedding.negative_part,
        "error_estimate": embedding.error_estimate,
    }
