"""Filling the HTML templates. Everything is escaped, except the pictures that we drew."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from saturate.lab.tables import Row


class Table(NamedTuple):
    columns: list[str]
    rows: Sequence[Row]

    @classmethod
    def of(cls, rows: Sequence[Row], hide: Sequence[str] = ()) -> Table:
        """With the columns that have something in them."""
        order = dict.fromkeys(column for row in rows for column in row if column not in hide)
        return cls([c for c in order if any(row.get(c) not in (None, "") for row in rows)], rows)


def _cell(value: object) -> str:
    if isinstance(value, float) and not value.is_integer():
        return f"{value:,.3f}" if abs(value) < 100 else f"{value:,.0f}"
    if isinstance(value, int | float):
        return f"{int(value):,}"
    return "" if value is None else str(value)


def _inline(svg: str) -> Markup:
    return Markup(svg[svg.index("<svg") :])


_TEMPLATES = Environment(
    loader=PackageLoader("saturate.lab"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(cell=_cell, inline=_inline)


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)
