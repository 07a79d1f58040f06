"""The data stage, for layers."""

from kernelsweep.analyses.stages.layer_files import LayerFiles, open_layers
from kernelsweep.data.draws import LayerList


def run(layers: LayerFiles) -> list[LayerList]:
    sides, rows, _ = open_layers(layers)
    return [
        LayerList(len(rows), sum(each.values.size // len(rows) for side in sides for each in side))
    ]
