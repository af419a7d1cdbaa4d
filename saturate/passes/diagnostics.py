"""`-verify-diagnostics`: compare what a run reports with the input's `expected-error` comments."""

from __future__ import annotations

import re
from typing import NamedTuple

from saturate.errors import SaturateError, SourceError

_EXPECTATION = re.compile(
    r"expected-(?P<kind>error|warning|remark|note)(?P<regex>-re)? *"
    r"(?:@(?P<where>[+-]\d+|above|below|unknown))? *\{\{(?P<text>.*)\}\}\s*$"
)


class _Expectation(NamedTuple):
    kind: str
    pattern: re.Pattern[str]
    line: int | None
    """Where the diagnostic should be; None for one without a position."""
    if_unmet: SaturateError


def mismatches(source: str, path: str, error: SaturateError | None) -> list[SaturateError]:
    """What is wrong if a run on `source` ended with `error`, or with none."""
    unmet = _expectations(source, path)
    if error is None:
        return [expected.if_unmet for expected in unmet]
    line, message = None, str(error)
    unexpected = SaturateError(f"unexpected error: {message}")
    if isinstance(error, SourceError):
        line, message = error.line, error.message
        place = path, error.line, error.column, error.excerpt
        unexpected = SourceError(f"unexpected error: {message}", *place)
    here = (each for each in unmet if each.kind == "error" and each.line == line)
    met = next((each for each in here if each.pattern.search(message)), None)
    problems = [expected.if_unmet for expected in unmet if expected is not met]
    return problems if met else [unexpected, *problems]


def _expectations(source: str, path: str) -> list[_Expectation]:
    lines = source.split("\n")
    matches = {
        number: match
        for number, line in enumerate(lines, 1)
        if "expected-" in line and (match := _EXPECTATION.search(line))
    }
    expectations = []
    for number, match in matches.items():
        where, line = match["where"], number
        if where in ("above", "below"):
            step = 1 if where == "below" else -1
            while line in matches:
                line += step
        elif where not in (None, "unknown"):
            line += int(where)
        place = path, number, match.start() + 1, lines[number - 1]
        try:
            pattern = _pattern(match["text"], is_regex=bool(match["regex"]))
        except re.error as error:
            raise SourceError(f"invalid regular expression: {error.msg}", *place) from None
        unmet = SourceError(f'expected {match["kind"]} "{match["text"]}" was not produced', *place)
        target = None if where == "unknown" else line
        expectations.append(_Expectation(match["kind"], pattern, target, unmet))
    return expectations


def _pattern(text: str, is_regex: bool) -> re.Pattern[str]:
    """Text is literal, except between double braces in an `expected-error-re`."""
    parts = re.split(r"\{\{(.*?)\}\}", text) if is_regex else [text]
    return re.compile("".join(f"(?:{p})" if i % 2 else re.escape(p) for i, p in enumerate(parts)))
