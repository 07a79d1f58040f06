"""Capturing the layers of tiny models, against what the models themselves compute."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

import kernelsweep as ks

torch.manual_seed(0)
IMAGES, CLASSES = torch.randn(50, 1, 6, 6), torch.arange(50) % 3
SENTENCES = [torch.randint(1, 30, (3 + k % 7,)) for k in range(40)]


class Images(nn.Module):
    """Its parts are declared out of order, and its ReLU runs twice, in place."""

    def __init__(self):
        super().__init__()
        self.fc, self.relu, self.drop = nn.Linear(32, 3), nn.ReLU(inplace=True), nn.Dropout()
        self.conv, self.norm, self.unused = nn.Conv2d(1, 2, 3), nn.BatchNorm2d(2), nn.Tanh()

    def forward(self, x):
        return self.relu(self.fc(self.drop(self.relu(self.norm(self.conv(x))).flatten(1))))


class Text(nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.places = nn.Embedding(30, 8), nn.Embedding(10, 8)
        self.blocks = nn.ModuleList(
            nn.TransformerEncoderLayer(8, 2, 16, batch_first=True) for _ in range(2)
        )

    def forward(self, input_ids, attention_mask):
        states = [self.words(input_ids) + self.places(torch.arange(input_ids.shape[1])[None])]
        for block in self.blocks:
            states.append(block(states[-1], src_key_padding_mask=attention_mask == 0))
        return tuple(states)


def padded(sentences):
    ids = nn.utils.rnn.pad_sequence(sentences, batch_first=True)
    return {"input_ids": ids, "attention_mask": (ids > 0).long()}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_layers_come_in_depth_order_and_the_model_is_left_as_it_was():
    model, loader = Images(), DataLoader(TensorDataset(IMAGES, CLASSES), batch_size=7)
    model.drop.eval()
    layers = ks.capture(model, loader, "out/net.npz", labels="classes.npy")
    assert list(layers) == list(np.load("out/net.npz")) == ["conv", "norm", "relu", "fc", "relu#2"]
    assert model.training and not model.drop.training and not model.conv._forward_hooks
    assert not model.norm.num_batches_tracked
    with torch.no_grad():
        np.testing.assert_allclose(layers["norm"], model.eval().norm(model.conv(IMAGES)), atol=1e-6)
        np.testing.assert_allclose(layers["relu#2"], model(IMAGES), atol=1e-6)
    assert isinstance(layers["fc"], np.memmap) and layers["fc"].dtype == np.float32
    np.testing.assert_array_equal(np.load("classes.npy"), CLASSES)


@pytest.mark.parametrize("batch_size", [8, 13])
def test_tokens_are_pooled_as_if_there_were_no_padding(batch_size):
    model, loader = Text().eval(), DataLoader(SENTENCES, batch_size, collate_fn=padded)
    layers = ks.capture(model, loader, "text.npz")
    with torch.no_grad():
        alone = [model(**padded([sentence]))[-1][0].mean(0) for sentence in SENTENCES]
    assert list(layers) == ["words", "blocks.0", "blocks.1"]
    np.testing.assert_allclose(layers["blocks.1"], torch.stack(alone), atol=1e-5)
    assert "mean over the tokens that 'attention_mask' keeps" in layers.notes[0]
    assert "'places'" in layers.notes[1]

    batch = padded(SENTENCES)
    direct = ks.cka_matrix(model(**batch), mask=batch["attention_mask"])
    assert direct.loc[1, 2] == pytest.approx(
        ks.cka_matrix(layers).loc["blocks.0", "blocks.1"], abs=1e-5
    )


def test_two_models_give_a_figure_that_names_them():
    loader = DataLoader(SENTENCES, 16, collate_fn=padded)
    one, other = (
        ks.capture(Text(), loader, f"{name}.npz", "blocks.*") for name in ("one", "other")
    )
    scores = ks.cka_matrix(one, other)
    [axes] = ks.plots.similarity(scores).axes
    assert (axes.get_ylabel(), axes.get_xlabel()) == ("one", "other")
    assert axes.child_axes[0].get_ylabel().replace("\n", " ") == "Unbiased CKA, linear kernel"
    np.testing.assert_array_equal(axes.images[0].get_array(), scores)


def test_other_batches_and_reductions():
    model = Text().eval()
    batches = [(padded(SENTENCES[:5])["input_ids"], "anything")]
    options = {
        "mask": lambda batch: batch[0] > 0,
        "forward": lambda model, batch: model(batch[0], batch[0] > 0),
    }
    first = ks.capture(model, batches, "a.npz", "words", reduce=lambda t: t[:, 0], **options)
    mean = ks.capture(model.bfloat16(), batches, "b.npz", "words", **options)
    expected = [model.words(each).float().detach() for each in SENTENCES[:5]]
    np.testing.assert_allclose(first["words"], [each[0] for each in expected], atol=0.02)
    np.testing.assert_allclose(mean["words"], [each.mean(0) for each in expected], atol=1e-6)


@pytest.mark.parametrize(
    "batches, options, message",
    [
        (DataLoader(SENTENCES, 8, shuffle=True, collate_fn=padded), {}, "shuffles"),
        (padded(SENTENCES), {}, "this is one batch"),
        ([], {}, "no batches"),
        (None, {"layers": "block.0"}, "no module 'block.0'; it has 'words'"),
        (None, {"layers": "blocks"}, r"did not run.*blocks\.\*"),
        (None, {"layers": "places"}, "no row for each sample"),
        (None, {"mask": "real"}, "a batch has no 'real'"),
        (None, {"labels": "y.npy"}, "each batch must be"),
        (None, {"reduce": lambda t: t.flatten(1)}, "for some samples and .* for others"),
    ],
)
def test_a_refusal_loses_nothing(tmp_path, batches, options, message):
    (tmp_path / "net.npz").write_text("earlier")
    model = Text()
    if batches is None:
        batches = [padded(SENTENCES[:3]), padded(SENTENCES[3:6])]
    with pytest.raises(ValueError, match=message):
        ks.capture(model, batches, "net.npz", **options)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
    assert model.training and not any(module._forward_hooks for module in model.modules())


def test_memory_does_not_grow_with_the_samples():
    script = """
import resource, sys, torch, kernelsweep as ks
model = torch.nn.Sequential(torch.nn.Linear(4, 5000))
def peak(batches):
    ks.capture(model, (torch.ones(100, 4) for _ in range(batches)), "net.npz")
    unit = 1e6 if sys.platform == "darwin" else 1e3
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit
print(-peak(5) + peak(100))
"""
    assert float(subprocess.check_output([sys.executable, "-c", script])) < 40  # Of 200 MB written.


def test_nothing_else_imports_pytorch():
    script = "import sys; from kernelsweep import *; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
