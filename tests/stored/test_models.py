"""Models that a release saved must keep opening. Never rewrite these files."""

from pathlib import Path

import numpy as np
import pytest

import kernelsweep as ks
from kernelsweep.common.archives import write_members


@pytest.mark.parametrize(
    ("name", "coordinates"),
    [
        ("exact_format_1", [0.3174482263489785, 0.17262058203141237]),
        ("fourier_format_1", [-0.1118006863050024, -0.17809021927217342]),
        ("nystrom_format_1", [-0.3836848933381896, 0.025038466827141365]),
    ],
)
def test_a_stored_model_places_a_row_where_it_did(name, coordinates):
    model = ks.load_model(Path(__file__).with_name(f"{name}.npz"))
    np.testing.assert_allclose(model.transform([[1, 2, 3]]), [coordinates], atol=1e-6)


def test_a_stored_model_of_sparse_rows():
    model = ks.load_model(Path(__file__).with_name("sparse_format_2.npz"))
    np.testing.assert_allclose(
        model.transform(np.eye(1, 2000)),
        [[-0.03548244414928092, -0.0013790241908403222]],
        rtol=1e-6,
    )


def test_other_files_are_refused(tmp_path):
    path = tmp_path / "model.npz"
    with path.open("wb") as stream:
        write_members(stream, [("about", '{"format": "kernelsweep embedding", "version": 99}')])
    with pytest.raises(ValueError, match="upgrade kernelsweep"):
        ks.load_model(path)
    np.savez(path, about=np.array([{}], dtype=object))
    with pytest.raises(ValueError, match="not written by kernelsweep"):
        ks.load_model(path)
