"""An image or video encoder of transformers, as a function from pictures to vectors."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from kinelex._utils.parallel import one_thread
from kinelex.errors import NetworkError
from kinelex.types import Array

_LOCAL = {"local_files_only": True, "trust_remote_code": False}
_LOADING = threading.Lock()


class Encoder:
    """`frames` pictures make one vector of `length` numbers. An image encoder takes one."""

    def __init__(self, folder: Path) -> None:
        config = transformers.AutoConfig.from_pretrained(folder, **_LOCAL)
        if hasattr(config, "transformers_weights"):
            raise ValueError("its configuration names weights other than its own")
        self._device, self._type = _hardware()
        whole, report = transformers.AutoModel.from_pretrained(
            folder,
            config=config,
            dtype=torch.float32,
            use_safetensors=True,
            attn_implementation="eager",  # a configuration could name one that is downloaded
            output_loading_info=True,
            **_LOCAL,
        )
        # transformers fills in missing weights at random. A classifier's checkpoint often has no pooler.
        if missing := [key for key in report["missing_keys"] if "pooler." not in key]:
            raise ValueError(f"it lacks weights such as {min(missing)}")
        self._has_pooler = not report["missing_keys"]
        self._tower = getattr(whole, "vision_model", whole).eval().to(self._device, self._type)
        is_of_images = any((folder / name).is_file() for name in ("preprocessor_config.json", "processor_config.json"))
        processors = transformers.AutoImageProcessor if is_of_images else transformers.AutoVideoProcessor
        self._processor = processors.from_pretrained(folder, **_LOCAL)
        self._turn = nullcontext() if self._device.type == "cpu" else threading.Lock()
        self.frames = int(getattr(self._tower.config, "num_frames", 1))
        if config.model_type == "xclip":  # its frames can do without each other, and a few then do for its eight
            self.frames = 1
            for layer in self._tower.encoder.layers:
                layer.num_frames = 1
        self.length = self([np.zeros((240, 320, 3), np.uint8)] * self.frames).shape[1]

    def __call__(self, pictures: Sequence[Array]) -> Array:
        """`(n, length)` from `n · frames` RGB pictures."""
        torch.get_num_threads()  # each thread's first call sets its number, which would undo the limit
        with one_thread(), torch.inference_mode():
            pixels = self._pixels(pictures)
            with self._turn:
                vectors = self._pooled(self._tower(pixels.to(self._device, self._type)))
                return np.asarray(vectors.float().cpu().numpy())

    def _pixels(self, pictures: Sequence[Array]) -> Any:
        prepared = self._processor(list(pictures), input_data_format="channels_last", return_tensors="pt")
        pixels = prepared[self._processor.model_input_names[0]]
        clips = (-1, self.frames) if self.frames > 1 else (-1,)
        return pixels.reshape(*clips, *pixels.shape[-3:])

    def _pooled(self, output: Any) -> Any:
        if self._has_pooler and getattr(output, "pooler_output", None) is not None:
            return output.pooler_output.flatten(1)
        hidden = output.last_hidden_state.float()
        return hidden.mean(dim=1) if hidden.ndim == 3 else hidden.flatten(2).mean(dim=2)


def _hardware() -> tuple[Any, Any]:
    """The device, and the narrowest floats that it is quick with."""
    if torch.accelerator.is_available():
        return torch.accelerator.current_accelerator(), torch.float32
    abilities = torch.cpu.get_capabilities()
    is_native = abilities.get("avx512_bf16") or abilities.get("amx_bf16")
    return torch.device("cpu"), torch.bfloat16 if is_native else torch.float32


def open_encoder(folder: Path, digest: str) -> Encoder:
    """All threads share one copy."""
    with _LOADING:
        return _load(folder, digest)


@lru_cache(maxsize=2)
def _load(folder: Path, digest: str) -> Encoder:
    try:
        with _quietly():
            return Encoder(folder)
    except Exception as error:  # whatever a stranger's files make transformers raise
        cause = " ".join(str(error).split())[:300]
        raise NetworkError(f"{folder} does not load as an image or video encoder: {cause}") from error


@contextmanager
def _quietly() -> Iterator[None]:
    logging = transformers.utils.logging
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
