"""Messages in files: binary, or text if the name ends in `.pbtxt`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from google.protobuf import message, text_format

from saturate.errors import SaturateError, SourceError
from saturate.files import decode, write_atomically


def parse_message(data: bytes, path: Path, kind: Any) -> Any:
    what = kind.DESCRIPTOR.name
    if path.suffix.lower() != ".pbtxt":
        try:
            return kind.FromString(data)
        except message.DecodeError:
            is_text = data[:1000].isascii() and b"{" in data[:1000]
            hint = "\n  help: if it is in text format, its name must end in .pbtxt" * is_text
            raise SaturateError(f"{path} is not a {what}, or is cut short{hint}") from None
    text = decode(data, str(path))
    try:
        return text_format.Parse(text, kind())
    except text_format.ParseError as error:
        line, column = error.GetLine() or 1, error.GetColumn() or 1
        excerpt = text.split("\n")[line - 1]
        reason = str(error).partition(" : ")[2].removeprefix(f"'{excerpt}': ") or str(error)
        raise SourceError(reason[:300], str(path), line, column, excerpt) from None
    except RecursionError:
        raise SaturateError(f"{path} is nested too deeply for a {what}") from None


def write_message(proto: Any, path: Path) -> None:
    if path.suffix.lower() == ".pbtxt":
        write_atomically(path, text_format.MessageToString(proto, as_utf8=True))
        return
    try:
        write_atomically(path, proto.SerializeToString(deterministic=True))
    except message.EncodeError:
        raise SaturateError(f"cannot write {path}: a protocol buffer holds at most 2 GB") from None
