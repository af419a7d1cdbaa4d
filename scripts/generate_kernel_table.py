"""Write saturate/ops/cpu_dtypes.tsv from the kernels of the installed TensorFlow.

A row lists the dtypes that an op's CPU kernels take for one attribute. There is none where they
take all that the op allows, nor for an op that runs only on other devices.

    python scripts/generate_kernel_table.py
"""

from collections import defaultdict

import tensorflow as tf
from tensorflow.python.framework import kernels

from saturate.files import write_atomically
from saturate.ops.dtypes import TF_NAMES
from saturate.ops.support import CPU_DTYPES
from saturate.ops.table import BUILTIN


def rows():
    by_op = defaultdict(list)
    for kernel in kernels.get_all_registered_kernels().kernel:
        if kernel.device_type == "CPU" and not kernel.label:
            taken = {each.name: each.allowed_values.list.type for each in kernel.constraint}
            by_op[f"tf.{kernel.op}"].append(taken)
    for name, constraints in sorted(by_op.items()):
        if not (op := BUILTIN.lookup(name)):
            continue
        for attr in sorted(set.intersection(*map(set, constraints))):
            names = {tf.as_dtype(number).name for each in constraints for number in each[attr]}
            dtypes = [text for each, text in TF_NAMES.items() if each in names]
            if attr in op.attrs and set(op.attrs[attr].allowed or TF_NAMES.values()) - set(dtypes):
                yield f"{name}\t{attr}\t{' '.join(dtypes)}\n"


if __name__ == "__main__":
    write_atomically(CPU_DTYPES, "".join(rows()))
