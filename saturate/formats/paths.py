"""Which format a path means, and reading what is there."""

from __future__ import annotations

import filecmp
import os
from collections.abc import Iterable, Mapping
from enum import Enum
from pathlib import Path

from saturate.errors import SaturateError

MAX_FILE_BYTES = 2**31 - 1
"""The most that a protocol buffer can hold. MLIR has the same limit."""

SAVED_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")


class Format(Enum):
    MLIR = "MLIR"
    GRAPH_DEF = "GraphDef"
    SAVED_MODEL = "SavedModel"


_SUFFIXES = {
    ".mlir": Format.MLIR,
    ".txt": Format.MLIR,
    ".pb": Format.GRAPH_DEF,
    ".pbtxt": Format.GRAPH_DEF,
}
_KERAS = "a Keras file, which holds no TensorFlow graph", "model.export(folder) writes a SavedModel"
_CHECKPOINT = "part of a checkpoint", "tf.compat.v1.saved_model.simple_save writes a SavedModel"
_CONVERTED = "a model for another runtime", "give the SavedModel that it was converted from"
_NOT_READ = {
    **dict.fromkeys((".h5", ".hdf5", ".keras"), _KERAS),
    **dict.fromkeys((".ckpt", ".index", ".meta"), _CHECKPOINT),
    **dict.fromkeys((".onnx", ".tflite"), _CONVERTED),
}


def input_format(path: Path) -> Format:
    if os.path.isdir(path) or path.name in SAVED_MODEL_FILES:
        return Format.SAVED_MODEL
    if path.suffix.lower() in _NOT_READ:
        what, hint = _NOT_READ[path.suffix.lower()]
        raise SaturateError(f"{path} is {what}\n  help: {hint}")
    return _SUFFIXES.get(path.suffix.lower(), Format.MLIR)


def output_format(name: str, source: Format) -> Format:
    """A new path without a known suffix is a folder, unless the input was MLIR."""
    path = Path(name)
    if name == "-":
        return Format.MLIR
    if os.path.isdir(path) or name.endswith(("/", os.sep)):
        return Format.SAVED_MODEL
    if path.name in SAVED_MODEL_FILES:
        raise SaturateError(
            f"{path} would be one file of a SavedModel\n  help: name the folder, {path.parent}/"
        )
    if path.suffix.lower() in _NOT_READ:
        raise SaturateError(f"cannot write {path}: choose .mlir, .pb, .pbtxt or a folder")
    is_text = source is Format.MLIR or os.path.exists(path)
    return _SUFFIXES.get(path.suffix.lower(), Format.MLIR if is_text else Format.SAVED_MODEL)


def saved_model_file(folder: Path) -> Path | None:
    files = (folder / name for name in SAVED_MODEL_FILES)
    return next((file for file in files if os.path.isfile(file)), None)


def find_saved_model(path: Path) -> Path:
    """The message of the SavedModel that `path` names, by its folder or by that file."""
    file = saved_model_file(path) if os.path.isdir(path) else path
    if file is None:
        versions = sorted(inner.parent for inner in path.glob("*/saved_model.pb"))
        hint = f"\n  help: did you mean {versions[-1]}?" if versions else ""
        raise SaturateError(
            f"{path} is a folder, but no SavedModel: it has no saved_model.pb{hint}"
        )
    return file


def files_in(folder: Path) -> list[str]:
    """All that it holds, at any depth, by relative path."""
    walk = os.walk(folder, followlinks=True)
    paths = (Path(parent, name) for parent, _, names in walk for name in names)
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def same_bytes(a: Path, b: Path) -> bool:
    return a.is_file() and b.is_file() and filecmp.cmp(a, b, shallow=False)


def check_outputs(
    outputs: Mapping[str, str | os.PathLike[str] | None], inputs: Iterable[str | os.PathLike[str]]
) -> None:
    """Refuse `outputs`, given by flag, that would overwrite one of `inputs`, or each other."""
    taken = {_whole(name): f"{name}, an input" for name in inputs if os.path.exists(name)}
    for flag, name in outputs.items():
        if name is None or name == "-":
            continue
        path = Path(name).resolve()
        if os.path.exists(name) and not (os.path.isfile(name) or os.path.isdir(name)):
            continue  # a device or a pipe
        for other, what in taken.items():
            if path.is_relative_to(other) or other.is_relative_to(path):
                raise SaturateError(f"cannot write {name} for {flag}: that would change {what}")
        if not path.parent.is_dir():
            raise SaturateError(f"cannot write {name}: there is no folder {Path(name).parent}")
        taken[path] = f"the output of {flag}"


def _whole(name: str | os.PathLike[str]) -> Path:
    path = Path(name)
    return (path.parent if path.name in SAVED_MODEL_FILES else path).resolve()


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise SaturateError(f"{path} is larger than the limit of 2 GB")
        data = path.read_bytes()
    except OSError as error:
        raise SaturateError(f"cannot read {path}: {error.strerror}") from None
    if not data:
        raise SaturateError(f"{path} is empty")
    return data
