"""`saturate equiv` on the steps of an export, and on mutants of their results.

    python benchmarks/exports.py FOLDER models [MODEL ...]
    python benchmarks/exports.py FOLDER mutants [--count 520] [--pairs CORPUS/refactors]

The models are built once, into FOLDER. Exits with 1 if a step is not proved, or a mutant is that
TensorFlow can tell from the original.
"""

import argparse
import json
import multiprocessing
import sys
from collections import Counter
from functools import partial
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from google.protobuf import text_format
from measure import print_header, print_row

import saturate
from saturate.lab.processes import run_measured
from tests import exports, refactors
from tests.graph_mutants import KINDS, mutant

v1 = tf.compat.v1
APPLICATIONS = ("MobileNetV2", "EfficientNetB0", "ResNet50", "DenseNet121")
MODELS = {
    **{
        name: partial(getattr(keras.applications, name), weights=None, input_shape=(96, 96, 3))
        for name in APPLICATIONS
    },
    "U-Net": exports.u_net,
    "encoder": exports.text_encoder,
    "decoder": partial(exports.text_encoder, causal=True),
    "ViT": exports.vision_transformer,
    "LSTM": exports.lstm,
    "GRU": exports.bidirectional_gru,
}
STEPS = (("saved", "frozen.pb"), ("frozen.pb", "grappler.pb"), ("frozen.pb", "remapped.pb"))
MUTANTS_OF_A_MODEL = 12
SECONDS_FOR_A_MODEL, SECONDS_FOR_A_PAIR = 12, 3


def built(folder, name):
    folder = folder / name
    if not (folder / "remapped.pb").exists():
        exports.save(exports.trained(MODELS[name]), folder / "saved")
        frozen = exports.freeze(folder / "saved")
        optimized = exports.grappler(frozen), exports.grappler(frozen, remaps=True)
        for (_, file), graph in zip(STEPS, (frozen, *optimized)):
            (folder / file).write_bytes(graph.SerializeToString())
    return folder


def models(arguments):
    folders = {name: built(arguments.folder, name) for name in arguments.names or MODELS}
    print_header(["Model", "Nodes", "Frozen", "Grappler", "Remapped", "Gap", "Bound"])
    are_proved = True
    for name, folder in folders.items():
        cells, foldings = [], []
        for a, b in STEPS:
            flags = ["--json", *["--assume=fast_math"] * (a != "saved")]
            run = run_measured(
                [sys.executable, "-m", "saturate", "equiv", folder / a, folder / b, *flags]
            )
            verdict = json.loads(run.output[run.output.index("{\n") :])
            cells.append(f"{run.seconds:.1f} s" if not run.status else verdict["status"])
            foldings += filter(None, [verdict["folding"]])
            are_proved &= not run.status
        sizes = [max((each[key] for each in foldings), default=0) for key in ("gap", "bound")]
        nodes = len(read(folder / "frozen.pb").node)
        print_row([name, nodes, *cells, *(f"{size:.0e}" if size else "" for size in sizes)])
    return are_proved


def read(path):
    if path.suffix == ".pb":
        return v1.GraphDef.FromString(path.read_bytes())
    return text_format.Parse(path.read_text(), v1.GraphDef())


def results(graph):
    """On inputs of three scales, without Grappler."""
    config = v1.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with tf.Graph().as_default() as imported, v1.Session(config=config) as session:
        tf.import_graph_def(graph, name="")
        ops, random = imported.get_operations(), np.random.default_rng(0)
        fed = [op.outputs[0] for op in ops if op.type == "Placeholder" and "unused" not in op.name]
        outputs = [f"{name}:0" for name in exports.outputs_of(graph)]
        found = []
        for scale in (1, 1e-3, 30):
            feeds = {
                x: random.normal(size=shape) * scale
                if x.dtype.is_floating
                else random.integers(0, 10, shape)
                for x in sorted(fed, key=lambda x: x.name)
                for shape in [[size or 3 for size in x.shape]]
            }
            found += session.run(outputs, feeds)
    return found


def error(expected, found):
    if [x.shape for x in expected] != [x.shape for x in found]:
        return np.inf
    errors = [np.abs(x - y).max() / (np.abs(x).max() or 1) for x, y in zip(expected, found)]
    return np.nan_to_num(max(errors, key=np.nan_to_num), nan=np.inf)


def judged(job):
    """For each mutant of B: its kind, whether TensorFlow tells it from A, and the verdict."""
    name, paths, count, seconds = job
    a, b = map(read, paths) if paths else refactors.graphs(refactors.VALID[name])
    expected, rows = results(a), []
    noise = 10 * max(error(expected, results(b)), np.finfo(np.float32).eps)
    for seed in range(20 * count):
        kind = KINDS[seed % len(KINDS)]
        # A model's mutants are by turns of Grappler's output, and of the frozen graph itself.
        changed = mutant(a if seconds > SECONDS_FOR_A_PAIR and seed // 4 % 2 else b, kind, seed)
        if len(rows) == count or changed is None:
            continue
        try:
            is_other = error(expected, results(changed[0])) > noise
        except (ValueError, tf.errors.OpError):
            continue  # it is no valid graph
        verdict = saturate.equivalent(a, changed[0], assume=["fast_math"], time_limit=seconds)
        if verdict:
            print(f"proved{', wrongly' * bool(is_other)}: {name}, {changed[1]}", file=sys.stderr)
        rows.append((kind, bool(is_other), verdict.status))
    return rows


def mutants(arguments):
    jobs = [
        (
            name,
            [built(arguments.folder, name) / file for file in STEPS[1]],
            MUTANTS_OF_A_MODEL,
            SECONDS_FOR_A_MODEL,
        )
        for name in arguments.names or MODELS
    ]
    pairs = dict.fromkeys(refactors.VALID)
    for folder in sorted(arguments.pairs.iterdir()) if arguments.pairs else ():
        if not folder.name.startswith("bug_"):
            pairs[str(folder)] = [folder / "a.pbtxt", folder / "b.pbtxt"]
    each = -(-(arguments.count - MUTANTS_OF_A_MODEL * len(jobs)) // len(pairs))
    jobs += ((name, paths, each, SECONDS_FOR_A_PAIR) for name, paths in pairs.items())
    with multiprocessing.get_context("spawn").Pool(arguments.jobs) as pool:
        counts = Counter(row for rows in pool.imap_unordered(judged, jobs) for row in rows)
    statuses = ("equivalent", "different", "unknown")
    print_header(["Change", "TensorFlow", "Mutants", *(f"`{status}`" for status in statuses)])
    for kind in KINDS:
        for is_other, label in ((True, "tells"), (False, "cannot tell")):
            row = [counts[kind, is_other, status] for status in statuses]
            print_row([kind, label, sum(row), *row])
    return not any(counts[kind, True, "equivalent"] for kind in KINDS)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("part", choices=["models", "mutants"])
    parser.add_argument("names", nargs="*", metavar="MODEL")
    parser.add_argument("--count", type=int, default=520, help="about how many mutants")
    parser.add_argument("--pairs", type=Path, help="folders with a.pbtxt and b.pbtxt")
    parser.add_argument("--jobs", type=int, default=multiprocessing.cpu_count())
    arguments = parser.parse_args()
    sys.exit(not {"models": models, "mutants": mutants}[arguments.part](arguments))


if __name__ == "__main__":
    main()
