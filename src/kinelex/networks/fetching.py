"""Finding a network's files: in a folder, in Hugging Face's cache, or on its hub. Weights come only as safetensors."""

import hashlib
import json
from contextlib import suppress
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

from kinelex._utils.progress import warn
from kinelex.errors import NetworkError

_WEIGHTS, _INDEX = "model.safetensors", "model.safetensors.index.json"
_WANTED = ["config.json", "*processor_config.json", _WEIGHTS, _INDEX, "model-*.safetensors"]
_NO_SAFE_WEIGHTS = f"has no {_WEIGHTS}; other kinds of weights can run code, and are not loaded"


def folder_of(name: str, *, may_download: bool) -> Path:
    """Where the network of this name or path is. The hub is asked only if it is not on this computer."""
    if not (find_spec("torch") and find_spec("transformers")):
        raise NetworkError(
            f'the network {name} needs PyTorch and transformers: in the kinelex folder, run pip install ".[pretrained]"'
        )
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HFValidationError

    try:
        with suppress(OSError, NetworkError):  # not there, or only in part
            cached = Path(snapshot_download(name, allow_patterns=_WANTED, local_files_only=True))
            weight_files(cached)
            return cached
    except HFValidationError:
        raise NetworkError(f"there is no folder {name}; say where the network is with --pretrained FOLDER") from None
    if not may_download:
        raise NetworkError(
            f"the model needs the network {name}, which is not on this computer. If you trust it, "
            f"give --pretrained {name} to download it (in Python, pretrained=), or give a folder that holds it"
        )
    return _download(name)


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download, model_info
    from huggingface_hub.errors import RepositoryNotFoundError

    try:
        listed = model_info(name, files_metadata=True).siblings
        sizes = {file.rfilename: file.size for file in listed if any(map(Path(file.rfilename).full_match, _WANTED))}
        if not sizes.keys() & {_WEIGHTS, _INDEX}:
            raise NetworkError(f"{name} {_NO_SAFE_WEIGHTS}")
        warn(f"downloading {name} from Hugging Face, once: {sum(sizes.values()) / 1e6:.0f} MB")
        # The weights come last, so a folder that has them is whole.
        paths = [hf_hub_download(name, file) for file in sorted(sizes, key=lambda file: file.endswith(".safetensors"))]
        return Path(paths[-1]).parent
    except NetworkError:
        raise
    except RepositoryNotFoundError as error:
        raise NetworkError(f"{name} is neither a folder nor a model that you can read on Hugging Face") from error
    except Exception as error:  # the hub's client passes on those of its HTTP library
        cause = str(error).partition("\n")[0]
        raise NetworkError(
            f"cannot download {name} ({cause}). Check the connection, or run "
            f"`hf download {name} --local-dir FOLDER` on another computer and give --pretrained FOLDER"
        ) from error


def weight_files(folder: Path) -> list[Path]:
    """The files that transformers will load."""
    names = [_WEIGHTS]
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        if not (folder / _WEIGHTS).is_file():
            names = sorted(set(map(str, json.loads((folder / _INDEX).read_bytes())["weight_map"].values())))
    files = [folder / name for name in names]
    if not files or not all(file.suffix == ".safetensors" and file.is_file() for file in files):
        raise NetworkError(f"{folder} {_NO_SAFE_WEIGHTS}")
    return files


def weights_digest(folder: Path) -> str:
    """The SHA-256 of the weights' file, or of each of its shards."""
    return " ".join(_digest(file, file.stat().st_size, file.stat().st_ctime_ns) for file in weight_files(folder))


@lru_cache(maxsize=64)
def _digest(path: Path, size: int, changed: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
