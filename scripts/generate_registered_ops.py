"""Write saturate/ir/registered.txt from the op definitions in the installed TensorFlow.

Usage: python scripts/generate_registered_ops.py

The headers that MLIR generated for TensorFlow's dialects tell which attributes are properties
and which ops name their results. The op registry has the exact spelling of those names.
"""

import re
from pathlib import Path

import tensorflow as tf
from tensorflow.python.framework import op_def_registry

HEADERS = Path(tf.sysconfig.get_include()) / "tensorflow/compiler/mlir/tensorflow/ir"
TARGET = Path(__file__).resolve().parent.parent / "saturate/ir/registered.txt"

CLASS = re.compile(r"^class (\w+) [:{].*?^};", re.MULTILINE | re.DOTALL)
OP_NAME = re.compile(r'getOperationName\(\) \{\s+return ::llvm::StringLiteral\("([\w.]+)"\)')
PROPERTY = re.compile(r"^    using (\w+)Ty = ", re.MULTILINE)
RESULT = re.compile(r"(\S+) get(\w+)\(\) \{\n.*getODSResults\(\d+\)")


def result_names(name: str, definition: str) -> list[str]:
    if name == "tf.Const":
        return ["cst"]
    if "getAsmResultNames" not in definition:
        return []
    registered = op_def_registry.get(name.removeprefix("tf."))
    outputs = [output.name for output in registered.output_arg] if registered else []
    spelling = {output.replace("_", "").lower(): output for output in outputs}
    return [
        spelling.get(getter.lower(), re.sub(r"\B(?=[A-Z])", "_", getter).lower())
        + "*" * type.endswith("result_range")
        for type, getter in RESULT.findall(definition)
    ]


def main() -> None:
    rows = set()
    for header in HEADERS.rglob("*.h.inc"):
        if header.name.startswith("tf_executor"):
            continue  # listed in registered.py
        classes = {found[1]: found[0] for found in CLASS.finditer(header.read_text())}
        for class_name, definition in classes.items():
            if name := OP_NAME.search(definition):
                properties = sorted(PROPERTY.findall(classes[class_name + "GenericAdaptorBase"]))
                results = result_names(name[1], definition)
                rows.add(f"{name[1]};{' '.join(properties)};{' '.join(results)}\n")
    heading = f"# op;properties;results. Generated from TensorFlow {tf.__version__} by scripts/.\n"
    TARGET.write_text(heading + "".join(sorted(rows)))


if __name__ == "__main__":
    main()
