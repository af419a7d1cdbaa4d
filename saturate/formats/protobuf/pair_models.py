"""Two SavedModels, paired by their signatures' keys.

They are equivalent if they hold the same state once loaded, and if whatever a caller can then run
does the same to any state.
"""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from saturate.errors import SaturateError, suggest
from saturate.formats.calls import file_differences, one_sided, unlike
from saturate.formats.protobuf import meta_graph as references
from saturate.formats.protobuf.checkpoint import (
    VARIABLE_NODES,
    checkpoint_difference,
    read_variables,
)
from saturate.formats.protobuf.import_library import called_by, reachable
from saturate.formats.protobuf.interface import Ends
from saturate.formats.protobuf.library import add_secondary, pair_uncalled
from saturate.formats.protobuf.meta_graph import INIT_SIGNATURE, SIGNATURES_ONLY
from saturate.formats.protobuf.objects import Objects
from saturate.formats.protobuf.pair_graphs import Graph, listed, pair_runs, pair_tensors
from saturate.formats.protobuf.pair_nodes import pair_nodes
from saturate.formats.protobuf.saved_model import SavedModelSource
from saturate.formats.protobuf.topology import blame, node_of, nodes_in
from saturate.formats.source import Selection, Source
from saturate.formats.state import name_variables, pair_variables, rename_resources, resources_in
from saturate.interpreter.entry import Loading
from saturate.interpreter.pairs import Pairing
from saturate.ir.core import Module
from saturate.ir.entry import declared_names
from saturate.ops.primitives import Array

_RESTORE = "restoring the checkpoint"
_RESTORES_VARIABLES = frozenset(
    (*VARIABLE_NODES, "AssignVariableOp", "RestoreSlice", "RestoreV2", "StatefulPartitionedCall")
)


class Model(Graph):
    source: SavedModelSource

    def __init__(self, source: SavedModelSource, selection: Selection) -> None:
        super().__init__(source, selection)
        self.meta_graph, self.folder = source.meta_graph, source.folder
        self.set_flags = Selection(fixed=selection.fixed).flags()
        self.objects = Objects(self.meta_graph, self.topology, self.library)
        self.signatures = references.signatures(self.meta_graph)
        self.signatures.pop(INIT_SIGNATURE, None)

    @property
    def has_state(self) -> bool:
        return bool(self.meta_graph.saver_def.restore_op_name or self.loading())

    @property
    def has_only_signatures(self) -> bool:
        """As after `--freeze`. Then nothing else of the other model is compared."""
        return SIGNATURES_ONLY in self.meta_graph.collection_def

    def calls(self) -> dict[str, Ends]:
        """By function name. None if the selection has outputs of its own."""
        signatures = {} if self.selection.outputs else self.signatures
        return {self.source.function_name(key): ends for key, ends in signatures.items()}

    def default_outputs(self) -> list[str]:
        """What nothing consumes, leaving aside saving and loading."""
        saver, initializers = self.meta_graph.saver_def, references.initializers(self.meta_graph)
        aside = set(map(node_of, [saver.save_tensor_name, saver.restore_op_name, *initializers]))
        return [name for name in super().default_outputs() if node_of(name) not in aside]

    def loading(self) -> dict[str, Ends]:
        """What a loader runs, besides restoring variables, whose values say all about that."""
        found, saver = {}, self.meta_graph.saver_def
        assets = references.assets(self.meta_graph)
        targets = [f"^{node_of(name)}" for name in references.initializers(self.meta_graph)]
        if any(len(self._upstream([name])) > 1 for name in targets):
            found[INIT_SIGNATURE] = self._running(targets, assets)
        if saver.restore_op_name and self._restores_more():
            feeds = {"checkpoint": saver.filename_tensor_name, **assets}
            found[_RESTORE] = self._running([f"^{node_of(saver.restore_op_name)}"], feeds)
        return found

    def paths(self, name: str, module: Module) -> Loading:
        """For the function of that `name` among those that `loading` gives."""
        feeds, assets = self.loading()[name].feeds, references.asset_files(self.meta_graph)
        files = {node_of(tensor): self.folder / "assets" / file for tensor, file in assets.items()}
        if "checkpoint" in feeds:
            files[node_of(feeds["checkpoint"])] = self.folder / "variables" / "variables"
        nodes = map(node_of, declared_names(module.functions[name], "inputs"))
        by_key = {key: node_of(tensor) for key, tensor in feeds.items()}
        paths = (files.get(by_key.get(node, node), Path()) for node in nodes)
        return Loading(module, name, [os.fsencode(path.absolute()) for path in paths])

    def extras(self, signatures: list[str]) -> dict[str, Ends]:
        """The values of inputs that a session may leave out."""
        return {
            f"the default of {key} in {name}": Ends({}, {"default": node.input[0]})
            for name in signatures
            for key, tensor in self.signatures[name].feeds.items()
            if (node := self.topology.node(node_of(tensor))).op == "PlaceholderWithDefault"
            and node.name not in {node_of(fixed) for fixed in self.fixed}
        }

    def training(self) -> dict[str, Ends]:
        names = references.collected(self.meta_graph, "train_op", "saved_model_train_op")
        return {"the training op": self._running(names, {})} if names else {}

    def traits(self, signatures: list[str]) -> dict[str, object]:
        """What servers and loaders go by, besides the graph."""
        found: dict[str, object] = {}
        for name in signatures:
            signature = self.meta_graph.signature_def[name]
            served = signature.method_name, dict(signature.defaults)
            found[f"the method or the defaults of {name}"] = served
            for side in ("inputs", "outputs"):
                for key, info in getattr(signature, side).items():
                    if info.HasField("composite_tensor"):
                        found[f"a composite {key} among the {side} of {name}"] = (
                            info.composite_tensor.type_spec
                        )
        return found

    def contents(self, used: set[str], paths: dict[str, str]) -> dict[str, Array]:
        """Of the `used` variables, by path or else by shared name, as the checkpoint has them."""
        nodes = {
            name: paths.get(shared, shared)
            for name, node in self.topology.nodes.items()
            if node.op in VARIABLE_NODES and (shared := references.resource_name(node))
        }
        wanted = [name for name in nodes if nodes[name] in used]
        with blame(self.source.name):
            values = read_variables(self.meta_graph, self.folder, wanted)
            found = {nodes[name]: x for name, x in values.items()}
            found |= self.objects.contents(self.folder, used - found.keys())
        return found

    def _running(self, targets: list[str], feeds: dict[str, str]) -> Ends:
        needed = self._upstream(targets)
        fed = {key: name for key, name in feeds.items() if node_of(name) in needed}
        return Ends(fed, {str(index): name for index, name in enumerate(targets)})

    def _upstream(self, names: list[str]) -> set[str]:
        with blame(self.source.name):
            return self.topology.upstream(self.topology.node(node_of(n)).name for n in names)

    def _restores_more(self) -> bool:
        restore = self._upstream([self.meta_graph.saver_def.restore_op_name])
        nodes = [self.topology.nodes[name] for name in restore]
        library = reachable(self.meta_graph.graph_def.library, nodes)
        ops = called_by(nodes_in(library, nodes)) - {f.signature.name for f in library.function}
        known = (self.topology.signatures.get(op) for op in ops - _RESTORES_VARIABLES)
        return any(each and each.is_stateful for each in known)


def loading_of(source: Source) -> list[Loading]:
    assert isinstance(source, SavedModelSource)
    model = Model(source, Selection())
    steps = reversed(model.loading().items())
    return [model.paths(name, model.call(name, ends).module) for name, ends in steps]


def pair_models(a: Model, b: Model, function: str | None, gradients: bool) -> Pairing:
    pairing = Pairing()
    is_chosen = bool(a.selection.outputs) and not a.selection.adds
    is_served = any(model.has_only_signatures for model in (a, b))
    is_whole = function is None and not is_chosen and not is_served
    if a.selection.outputs or not (a.signatures or b.signatures or a.objects):
        name = "the chosen outputs" if a.signatures and not is_chosen else None
        pairing.extend(pair_tensors(a, b, a.own_ends(), name))
    if not is_chosen:
        _pair_signatures(pairing, a, b, function)
    _pair_secondary(pairing, a, a.loading(), b, b.loading())
    of_objects = []
    if is_whole:
        _pair_secondary(pairing, a, a.training(), b, b.training())
        of_objects = _pair_objects(pairing, a, b)
        pairing.doubts += unlike(a.source.other_graphs(), b.source.other_graphs())
    pairing.doubts += pair_nodes(a.state, b.state)
    pair_uncalled(pairing, a.library, b.library, gradients)

    pairing.pairs = [replace(p, restores=p.function == _RESTORE) for p in pairing.pairs]
    if any(pair.restores for pair in pairing.pairs):
        pairing.doubts += checkpoint_difference(a.folder, b.folder)
    elif is_whole and a.objects and b.objects:
        of_objects += checkpoint_difference(a.folder, b.folder)
    pairing.doubts += file_differences(a.folder / "assets", b.folder / "assets", "the asset")
    _pair_state(pairing, a, b)
    if of_objects and not pairing.doubts and (names := list(a.calls())):
        name = "main" if "main" in names else names[0]
        of_objects[0] += f" (`--function {name}` compares that signature without the objects)"
    pairing.doubts[:0] = of_objects
    pairing.scope.append(
        "each model as it is loaded, with its assets and the variables that it uses"
    )
    return pairing


def _pair_signatures(pairing: Pairing, a: Model, b: Model, function: str | None) -> None:
    names = {a.source.function_name(key): key for key in a.signatures}
    if function is None:
        pairing.mismatches += one_sided(a.signatures, b.signatures, "the signature {}")
    elif function not in names:
        raise SaturateError(
            f"{a.source.name} defines no function {function}{suggest(function, names)}"
        )
    elif names[function] not in b.signatures:
        pairing.mismatches.append(f"only A has the signature {names[function]}")
    chosen = {n: k for n, k in names.items() if k in b.signatures and function in (None, n)}
    for name, key in chosen.items():
        own, theirs = a.signatures[key], b.signatures[key]
        # Also the outputs that only run a node, which no result stands for.
        pairing.mismatches += one_sided(own.fetches, theirs.fetches, f"the output {{}} of {key}")
        if not pairing.mismatches:
            words = [[m.source.name, f"--function={name}", *m.set_flags] for m in (a, b)]
            found = pair_runs(name, a, own, b, theirs, words)
            found.pairs = [replace(pair, signature=key) for pair in found.pairs]
            pairing.extend(found)
    if keys := list(chosen.values()):
        _pair_secondary(pairing, a, a.extras(keys), b, b.extras(keys))
        pairing.doubts += unlike(a.traits(keys), b.traits(keys))
        pairing.scope.append(f"the signature{'s' * (len(keys) > 1)} {listed(keys)}")


def _pair_secondary(
    pairing: Pairing, a: Model, own: dict[str, Ends], b: Model, theirs: dict[str, Ends]
) -> None:
    pairing.doubts += one_sided(own, theirs)
    for name in own:
        if name in theirs:
            add_secondary(pairing, a.call(name, own[name]), b.call(name, theirs[name]))


def _pair_objects(pairing: Pairing, a: Model, b: Model) -> list[str]:
    """What `tf.saved_model.load` gives, even the signatures. Returns how the objects differ."""
    own, theirs = a.objects.traits(), b.objects.traits()
    names = [name for name in a.objects.functions if own[name] == theirs.get(name)]
    for name in names:
        first, second = a.objects.call(name), b.objects.call(name)
        a.state.add(first)
        b.state.add(second)
        add_secondary(pairing, first, second)
    if names:
        pairing.scope.append("the functions of their Python objects")
    return unlike(own, theirs)


def _pair_state(pairing: Pairing, a: Model, b: Model) -> None:
    """A resource goes by its place among the Python objects, since its name is an accident."""
    contents = []
    for model, modules in ((a, [p.a for p in pairing.pairs]), (b, [p.b for p in pairing.pairs])):
        for module in modules:
            name_variables(module)
        paths = model.objects.resource_paths() if a.objects and b.objects else {}
        used = {name for module in modules for name in resources_in(module)}
        rename_resources(modules, {name: paths.get(name, name) for name in used})
        contents.append(model.contents({paths.get(name, name) for name in used}, paths))
    steps = [p for name in (_RESTORE, INIT_SIGNATURE) for p in pairing.pairs if p.function == name]
    loading = [a.paths(p.function, p.a) for p in steps], [b.paths(p.function, p.b) for p in steps]
    for index, pair in enumerate(pairing.pairs):
        if pair.function not in (_RESTORE, INIT_SIGNATURE):
            pairing.pairs[index] = replace(pair, loading=loading)
    pair_variables(pairing, *contents)
