"""Which format a path means, and reading what is there."""

from __future__ import annotations

import os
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
