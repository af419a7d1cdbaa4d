"""Custom syntax. Each op's reader stands beside its printer.

A reader is called after the op's name. A printer gives the text from the name on, or None for
an op that its syntax cannot express, which is then printed in generic form.
"""

from saturate.ir.syntax import device, executor, standard, tfr

_SYNTAX = standard.SYNTAX | executor.SYNTAX | device.SYNTAX | tfr.SYNTAX

READERS = {name: read for name, (read, _) in _SYNTAX.items()}
PRINTERS = {name: show for name, (_, show) in _SYNTAX.items()}

SHORT_NAMES = {
    name.partition(".")[2]: name
    for name in _SYNTAX
    if name.startswith(("builtin.", "func.")) and name != "func.func"
}
