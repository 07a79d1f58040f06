"""The data stage, for layers."""

import math

from kernelsweep.analyses.stages.layer_files import LayerFiles, open_layers
from kernelsweep.common.arrays import require_paired
from kernelsweep.data.draws import LayerList


def run(layers: LayerFiles) -> list[LayerList]:
    shapes = [(name, layer.shape) for side in open_layers(layers) for name, layer in side.items()]
    first, (rows, *_) = shapes[0]
    for name, shape in shapes:
        require_paired(rows, shape[0], (repr(first), repr(name)))
    return [LayerList(rows, sum(math.prod(shape[1:]) for _, shape in shapes))]
