"""The embed stage: kernel PCA of each draw, for each cell."""

from collections.abc import Iterator, Sequence

from kernelsweep.analyses.embedding.fitted import Coordinates, Fit
from kernelsweep.analyses.embedding.represent import Representation
from kernelsweep.analyses.stages.draw_view import Described, Draws, DrawView, Setting
from kernelsweep.data.draws import Draw
from kernelsweep.kpca.embedding import fit_embedding
from kernelsweep.kpca.saved_model import SavedModel


def run(
    draws: Draws,
    cells: list[Setting],
    represented: Sequence[Representation],
    components: int,
    new: Sequence[Draw] | None,
    save_model: bool,
) -> Iterator[Fit]:
    others, representations = new[0] if new else None, iter(represented)
    for index in range(len(draws["data"])):
        view = DrawView(draws, index)
        for cell in cells:
            [[x]], side = view.operands(cell), view.draw.x
            if others and others.x.columns != side.columns != draws["data"][0].x.columns:  # type: ignore[union-attr]
                raise ValueError("to `project` rows, the files of one batch need the same columns")
            origins = side.origins if x.kernel.reads == "matrix" else None
            side = side.columns_of(origins)
            how, arrays = view.approximation(cell), next(representations).arrays
            embedding, coordinates = fit_embedding(x.data, x.kernel, components, how, arrays)
            model = SavedModel(embedding, side.layout, *side.moments(cell["standardize"]))
            yield Fit(
                view.about([cell], [[Described(x.sigma)]]),
                Coordinates.of(coordinates, view.draw),
                Coordinates.of(model.transform(others.x.columns_of(origins).values), others)
                if others
                else None,
                embedding.eigenvalues.tolist(),
                embedding.explained_variance_ratio.tolist(),
                embedding.negative_part,
                embedding.error_estimate,
                model.to_bytes() if save_model else None,
                others.notes if others else (),
            )
