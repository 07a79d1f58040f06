from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageSequence

from kernelsweep.analyses.embedding import animation
from plots.drawn import assert_legible, ordered, points

CLOUD = np.random.default_rng(0).normal(size=(40, 2)) * [2, 1]


def table(*turns):
    return pd.concat(
        pd.DataFrame(CLOUD @ turn, columns=["pc1", "pc2"]).assign(gamma=at, label=np.arange(40) % 2)
        for at, turn in enumerate(turns)
    )


def rotation(degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]])


def test_flips_and_swaps_are_undone_and_the_axes_say_so():
    drawn = animation.draw(table(np.eye(2), np.diag([-1, 1]), [[0, 1], [1, 0]]), frames="gamma")
    for axes in drawn.still.axes:
        np.testing.assert_allclose(points(axes), ordered(CLOUD))
    assert [axes.get_xlabel() for axes in drawn.still.axes] == ["PC 1", "PC 1", "PC 2"]
    first, flipped, _ = (np.asarray(image)[40:] for image in drawn.images)  # below the title
    assert np.array_equal(first, flipped)
    assert_legible(drawn.still)


def test_a_sudden_rotation_is_eased_and_labelled_as_a_mixture():
    before, after = animation.draw(table(np.eye(2), rotation(32)), frames="gamma").still.axes
    np.testing.assert_allclose(points(after), ordered(CLOUD @ rotation(2)), atol=1e-9)
    assert after.get_xlabel() == "0.87 PC 1 − 0.50 PC 2"
    assert (before.get_xlim(), before.get_ylim()) == (after.get_xlim(), after.get_ylim())


def test_the_gif_loops_over_every_frame_on_white_and_is_reproducible():
    growing = table(*(np.eye(2) * size for size in (1, 2, 3)))
    files = animation.files(growing, frames="gamma", title="Rings")
    assert files == animation.files(growing, frames="gamma", title="Rings")
    assert set(files) == {"gif", "png", "pdf"}
    gif = Image.open(BytesIO(files["gif"]))
    assert gif.info["loop"] == 0
    frames = [np.asarray(frame.convert("RGB"), int) for frame in ImageSequence.Iterator(gif)]
    images = animation.draw(growing, frames="gamma", title="Rings").images
    for frame, image in zip(frames, images, strict=True):
        assert frame[0, 0].tolist() == [255, 255, 255]
        assert np.abs(frame - np.asarray(image)).max() < 48


def test_frames_of_unequal_size_are_refused():
    with pytest.raises(ValueError, match="same points"):
        animation.draw(table(np.eye(2), np.eye(2))[:-1], frames="gamma")
