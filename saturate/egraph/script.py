"""All that egglog was told, as a program that it can run again by itself."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from saturate.files import write_atomically


class Table(NamedTuple):
    """Rows for a relation. As commands, they would take egglog a thousand times as long."""

    relation: str
    text: str

    @classmethod
    def of(cls, relation: str, rows: Sequence[tuple[object, ...]]) -> Table:
        line = "\t".join(["%s"] * len(rows[0])) + "\n"
        return cls(relation, "".join([line % row for row in rows]))


Command = str | Table


def with_files(
    script: Iterable[Command], numbers: Iterator[int], folder: str = ""
) -> tuple[list[str], dict[str, str]]:
    """The commands, and the contents of the files that they read."""
    commands, files = [], {}
    for command in script:
        if isinstance(command, Table):
            files[name := f"{folder}{next(numbers)}-{command.relation}.tsv"] = command.text
            command = f'(input {command.relation} "{name}")'
        commands.append(command)
    return commands, files


def write_script(path: Path, script: Iterable[Command], folder: str = "") -> None:
    """`folder` is for the tables. It lies beside the program, and its name is plain ASCII."""
    commands, files = with_files(script, count(), folder and f"{folder}/")
    (path.parent / folder).mkdir(exist_ok=True)
    for name, text in files.items():
        write_atomically(path.parent / name, text)
    write_atomically(path, "\n".join(commands) + "\n")
    for table in (path.parent / folder).glob("[0-9]*-*.tsv") if folder else ():
        if f"{folder}/{table.name}" not in files:  # of an earlier program of this name
            table.unlink()
