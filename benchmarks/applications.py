"""Whether optimized Keras applications agree with their originals, in a default TensorFlow.

    python benchmarks/applications.py [APPLICATION ...]

Each gets random weights, is saved and frozen, and is optimized exactly and with fast_math. An
error is relative to the largest logit. Exits with 1 if one is above 0.001, or TensorFlow fails.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import print_header, print_row
from models_io import write_models

import saturate
from saturate.runtime.calls import DEFAULT, Call
from saturate.runtime.compare import observe
from saturate.runtime.programs import GraphFile, SavedModel
from saturate.tensorflow_process import Crash

APPLICATIONS = """
    MobileNet MobileNetV2 MobileNetV3Small EfficientNetB0 EfficientNetV2B0 ResNet50 ResNet50V2
    DenseNet121 InceptionV3 Xception NASNetMobile ConvNeXtTiny
""".split()  # noqa: SIM905
SIDE = 96
TOLERANCE = 1e-3


def logits(path, image):
    if path.is_dir():
        program = SavedModel(str(path), ["x"], ["output_0"])
    else:
        program = GraphFile(str(path), ["x"], ["Identity"])
    [seen] = observe(program, [Call((image,))], DEFAULT).seen
    if seen.error:
        raise Crash(seen.error)
    return seen.values["result 0"]


def errors(model, image):
    expected = logits(model, image)
    for assume in ([], ["fast_math"]):
        output = model.with_name(f"optimized_{model.name}")
        saturate.optimize(model, output=output, assume=assume)
        try:
            yield np.abs(logits(output, image) - expected).max() / np.abs(expected).max()
        except Crash as crash:
            print(f"{model.name}: {crash}", file=sys.stderr)
            yield np.inf


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("applications", nargs="*", default=APPLICATIONS)
    print_header(["Model", "Saved", "with `fast_math`", "Frozen", "with `fast_math`"])
    agree = True
    for application in parser.parse_args().applications:
        with tempfile.TemporaryDirectory() as folder:
            models, image = write_models(application, Path(folder), SIDE)
            found = [error for model in models for error in errors(model, image)]
        print_row([application, *(f"{error:.0e}" if error else "0" for error in found)])
        agree &= all(error <= TOLERANCE for error in found)
    sys.exit(not agree)


if __name__ == "__main__":
    main()
