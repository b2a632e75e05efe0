"""Stored things: nested dataclasses as one `.npz` file of arrays and JSON, with a format number. Never a pickle.

Reading builds only the classes that a kind of file lists, and each checks its own values as it is built.
"""

import hashlib
import json
import math
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kinelex._utils.files import atomic_path
from kinelex.errors import KinelexError, OutputError
from kinelex.types import Array, PathLike

_MAX_JSON = 2**24  # bytes
_ARRAY_OVERHEAD = 1024  # bytes at most, of the headers that come with each array
_DTYPES = ("<f2", "<f4", "<f8", "<i8", "|u1", "|b1")


class ArchiveError(KinelexError):
    """The file is not a whole, readable archive of the wanted kind."""


def stored[Class: type](name: str, field_names: str) -> Callable[[Class], Class]:
    """Spell out what files call a dataclass, and each of its fields in order. The code's own names are then free."""

    def mark(cls: Class) -> Class:
        own_names = [part.name for part in fields(cls)]
        cls.stored_name = name  # type: ignore[attr-defined]
        cls.stored_fields = dict(zip(field_names.split(), own_names, strict=True))  # type: ignore[attr-defined]
        return cls

    return mark


@dataclass(frozen=True)
class Record:
    """A dataclass as a file has it, under its stored names. Migrations turn records into records."""

    name: str
    fields: dict[str, Any]


@dataclass(frozen=True)
class FileKind:
    """A kind of file with a format number of its own. `migrations[n]` takes the contents from format n to n + 1."""

    name: str
    format: int
    classes: Sequence[Any]
    migrations: Mapping[int, Callable[[Any], Any]] = field(default_factory=dict)
    most_bytes: float = math.inf

    def write(self, path: PathLike, value: object, *, durable: bool = True) -> None:
        arrays: dict[str, Any] = {}
        header = json.dumps({"kinelex": self.name, "format": self.format, "value": _plain(value, self.name, arrays)})
        if sum(array.nbytes + _ARRAY_OVERHEAD for array in arrays.values()) + len(header) > self.most_bytes:
            raise OutputError(f"cannot write {path}: it would be past the limit of {self.most_bytes / 2**20:.0f} MB")
        if len(header) + _ARRAY_OVERHEAD > _MAX_JSON:
            raise OutputError(f"cannot write {path}: it lists too much for one file; divide it among several")
        with atomic_path(path, durable=durable) as scratch, scratch.open("wb") as file:
            np.savez(file, json=np.frombuffer(header.encode(), np.uint8), **arrays)

    def read(self, path: PathLike) -> tuple[Any, int]:
        """The stored value, in today's format, and the format that the file has. Lists come back as tuples."""
        try:
            contents, file_format = self._contents(Path(path))
            for older in range(file_format, self.format):
                contents = self.migrations[older](contents)
            return _build(contents, {cls.stored_name: cls for cls in self.classes}), file_format
        except ArchiveError:
            raise
        except zipfile.BadZipFile as error:
            raise ArchiveError(f"it is cut off, altered or another kind of file ({error})") from error
        except OSError as error:
            raise ArchiveError(error.strerror or str(error)) from error
        except Exception as error:  # whatever a stranger's file makes the parsers or the checks raise
            raise ArchiveError(f"its contents are not valid ({error})") from error

    def _contents(self, path: Path) -> tuple[Any, int]:
        size = path.stat().st_size
        if size > self.most_bytes:
            raise ArchiveError(f"it is {size / 2**20:.0f} MB, past the limit of {self.most_bytes / 2**20:.0f} MB")
        if not path.is_file():
            raise ArchiveError("it is not a file")
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if any(member.compress_type for member in members) or sum(member.file_size for member in members) > size:
                raise ArchiveError("it was repacked, or claims more data than it holds")
            if archive.getinfo("json.npy").file_size > _MAX_JSON:
                raise ArchiveError("its description is too long")
            header = json.loads(_read_array(archive, "json").tobytes())
            if header["kinelex"] != self.name:
                raise ArchiveError(f"it holds {header['kinelex']!r}, not {self.name!r}")
            if header["format"] not in (*self.migrations, self.format):
                raise ArchiveError(
                    f"it has format {header['format']}, and this kinelex reads up to {self.format}; upgrade kinelex"
                )
            return _parse(header["value"], archive, set()), header["format"]


def fingerprint(value: object) -> str:
    """The same for two values exactly when they would be stored alike."""
    arrays: dict[str, Any] = {}
    digest = hashlib.sha256(json.dumps(_plain(value, "", arrays)).encode())
    for array in arrays.values():
        digest.update(array.tobytes())
    return digest.hexdigest()


def _plain(item: Any, name: str, arrays: dict[str, Any]) -> Any:
    """The item as JSON can hold it, with its arrays moved into `arrays`."""
    if isinstance(item, np.ndarray):
        arrays[name] = np.ascontiguousarray(item)
        return {"array": name}
    if is_dataclass(item):
        cls: Any = type(item)
        parts = {key: _plain(getattr(item, own), f"{name}.{key}", arrays) for key, own in cls.stored_fields.items()}
        return {"class": cls.stored_name, "fields": parts}
    if isinstance(item, dict):
        return {"dict": {key: _plain(part, f"{name}.{key}", arrays) for key, part in item.items()}}
    if isinstance(item, tuple | list):
        return [_plain(part, f"{name}.{index}", arrays) for index, part in enumerate(item)]
    return item.item() if isinstance(item, np.generic) else item


def _parse(item: Any, archive: zipfile.ZipFile, used: set[str]) -> Any:
    if isinstance(item, list):
        return tuple(_parse(part, archive, used) for part in item)
    if not isinstance(item, dict):
        return item
    if "array" in item:
        if item["array"] in used:
            raise ArchiveError("it uses an array twice")
        used.add(item["array"])
        return _read_array(archive, item["array"])
    if "dict" in item:
        return {key: _parse(part, archive, used) for key, part in item["dict"].items()}
    return Record(item["class"], {key: _parse(part, archive, used) for key, part in item["fields"].items()})


def _build(item: Any, classes: dict[str, Any]) -> Any:
    if isinstance(item, tuple):
        return tuple(_build(part, classes) for part in item)
    if isinstance(item, dict):
        return {key: _build(part, classes) for key, part in item.items()}
    if isinstance(item, Record):
        cls = classes[item.name]
        return cls(**{cls.stored_fields[key]: _build(part, classes) for key, part in item.fields.items()})
    return item


def _read_array(archive: zipfile.ZipFile, name: str) -> Array:
    member = archive.getinfo(f"{name}.npy")
    with archive.open(member) as file:
        np.lib.format.read_magic(file)
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        if dtype.str not in _DTYPES or math.prod(shape) * dtype.itemsize != member.file_size - file.tell():
            raise ArchiveError(f"the array {name} has a wrong type or size")
        file.seek(0)
        array = np.ascontiguousarray(np.lib.format.read_array(file, allow_pickle=False))
    if dtype.kind == "f" and array.size and not (-1e30 < float(array.min()) <= float(array.max()) < 1e30):
        raise ArchiveError(f"the array {name} holds values that are not finite")
    return array
