import numpy as np
import pytest

from kinelex import Clip

COLOURS = {"red": (200, 70, 60), "green": (40, 150, 66)}  # of one grey


@pytest.fixture(scope="session")
def transformers():
    pytest.importorskip("torch", reason="the extra `pretrained` is not installed")
    return pytest.importorskip("transformers", reason="the extra `pretrained` is not installed")


@pytest.fixture(scope="session")
def tiny(transformers, tmp_path_factory):
    """Saves a small network with random weights, and gives its folder."""
    import torch

    layers = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    vision = {**layers, "image_size": 32, "patch_size": 16}
    square = {"size": {"shortest_edge": 32}, "crop_size": {"height": 32, "width": 32}}
    t = transformers
    kinds = {
        "vit": lambda: (t.ViTForImageClassification(t.ViTConfig(**vision)), t.ViTImageProcessorPil(size=32)),
        "clip": lambda: (
            t.CLIPModel(t.CLIPConfig(text_config=layers, vision_config=vision)),
            t.CLIPImageProcessorPil(**square),
        ),
        "resnet": lambda: (
            t.ResNetModel(t.ResNetConfig(embedding_size=8, hidden_sizes=[16, 32], depths=[1, 1])),
            t.ConvNextImageProcessorPil(size={"shortest_edge": 32}),
        ),
        "videomae": lambda: (
            t.VideoMAEModel(t.VideoMAEConfig(**vision, num_frames=4)),
            t.VideoMAEImageProcessorPil(**square),
        ),
        "text": lambda: (t.BertModel(t.BertConfig(**layers, vocab_size=9)), t.ViTImageProcessorPil(size=32)),
    }

    def save(kind="vit", seed=0):
        folder = tmp_path_factory.mktemp(kind)
        torch.manual_seed(seed)
        for part in kinds[kind]():
            part.save_pretrained(folder)
        return folder

    return save


@pytest.fixture(scope="session")
def network(tiny):
    return tiny()


@pytest.fixture(scope="session")
def ball():
    """Frames of a square that sways alike whatever its colour. `colours` has a name for each frame, or None."""

    def frames(colours, seed):
        random = np.random.default_rng(seed)
        out = np.full((len(colours), 72, 96, 3), 30, np.uint8)
        phase, top = random.uniform(0, 6), random.integers(12, 24)
        for number, colour in enumerate(colours):
            if colour:
                left = round(30 + 18 * np.sin(phase + number / 5))
                out[number, top : top + 36, left : left + 36] = COLOURS[colour]
        return out

    return frames


@pytest.fixture(scope="session")
def coloured(ball):
    """Clips that only their colour tells apart, and their labels."""
    labels = [*COLOURS] * 8
    return [Clip(ball([label] * 30, seed), fps=25) for seed, label in enumerate(labels)], labels
