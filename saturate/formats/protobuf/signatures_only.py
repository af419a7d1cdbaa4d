"""A SavedModel that has only its signatures and what they need: no Python objects, no training.

It is written as TensorFlow 1 wrote them, which servers and `tf.saved_model.load` both take.
"""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from saturate.errors import SaturateError
from saturate.formats.folders import copy_contents
from saturate.formats.frozen import frozen
from saturate.formats.paths import SAVED_MODEL_FILES
from saturate.formats.protobuf import meta_graph as references
from saturate.formats.protobuf.checkpoint import VARIABLE_NODES, read_variables
from saturate.formats.protobuf.import_library import reachable
from saturate.formats.protobuf.resaving import MUTABLE_TABLES, resave
from saturate.formats.protobuf.saved_model import FINGERPRINT, SavedModelSource
from saturate.formats.protobuf.topology import Topology, blame, node_of
from saturate.formats.source import Selection, Source
from saturate.formats.state import name_variables
from saturate.ir.core import Module

_MAIN_OP = "saved_model_main_op"
_KEPT_COLLECTIONS = ("saved_model_assets",)
_FILLED_BY_LOADING = ("HashTable", "HashTableV2")


class SignaturesOnly(SavedModelSource):
    def __init__(self, whole: Source, selection: Selection) -> None:
        assert isinstance(whole, SavedModelSource)
        self._whole = whole
        if not (
            selection.outputs or whole.meta_graph.signature_def.keys() - {references.INIT_SIGNATURE}
        ):
            raise SaturateError(f"{whole.name} has no signatures\n  help: name some --outputs")
        with blame(whole.name):
            served = _served(whole.meta_graph, whole.importer.topology, whole.by_tensor(selection))
        model = SavedModel(saved_model_schema_version=1, meta_graphs=[served])
        super().__init__(model, whole.file)

    def outputs(self, selection: Selection) -> list[str]:
        return list(selection.outputs)

    def module(self, selection: Selection) -> Module:
        return self._frozen(super().module(selection), selection)

    def runnable(self, selection: Selection) -> Module:
        if not selection.freezes:
            return self._whole.runnable(selection)
        return self._frozen(
            super().runnable(selection._replace(variables_as_inputs=False)), selection
        )

    def _frozen(self, module: Module, selection: Selection) -> Module:
        if not selection.freezes:
            return module
        name_variables(module)
        nodes = {n.name: n for n in self.origin.graph_def.node if n.op in VARIABLE_NODES}
        with blame(self.name):
            values = read_variables(self._whole.meta_graph, self.folder, nodes)
            contents = {references.resource_name(nodes[n]) or n: x for n, x in values.items()}
            return frozen(module, contents, bool(selection.fixed))

    def caveat(self) -> str | None:
        if self._whole.meta_graph.HasField("object_graph_def"):
            return (
                "the output has the signatures, and none of the model's Python objects or gradients"
            )
        return None

    def write_saved_model(self, module: Module, folder: Path) -> None:
        model = self.model_around(self.export(module).graph_def)
        copy_contents(self.folder, folder, (*SAVED_MODEL_FILES, FINGERPRINT, "variables"))
        (folder / "variables").mkdir()
        with blame(self.name):
            resave(self._whole.meta_graph, self.folder, model.meta_graphs[0], folder)
        references.list_new_ops(model.meta_graphs[0])
        self.write_model(model, folder)


def _served(whole: MetaGraphDef, topology: Topology, selection: Selection) -> MetaGraphDef:
    served = MetaGraphDef(meta_info_def=whole.meta_info_def, asset_file_def=whole.asset_file_def)
    served.meta_info_def.ClearField("function_aliases")
    served.collection_def[references.SIGNATURES_ONLY].int64_list.value.append(1)
    for key, signature in whole.signature_def.items():
        if key != references.INIT_SIGNATURE:
            served.signature_def[key].CopyFrom(signature)
    for key in whole.collection_def.keys() & _KEPT_COLLECTIONS:
        served.collection_def[key].CopyFrom(whole.collection_def[key])
    starts = [node_of(name) for name in references.initializers(whole)]
    if starts := [name for name in starts if len(topology.upstream([name])) > 1]:
        served.collection_def[_MAIN_OP].node_list.value.extend(starts)
    fed, fetched = references.used_tensors(served)
    ends = (*fed, *fetched, *starts, *selection.inputs, *selection.outputs, *selection.fixed)
    needed = topology.upstream(topology.node(node_of(name)).name for name in ends)
    _refuse_other_state(whole, topology, needed)
    graph_def = served.graph_def
    graph_def.versions.CopyFrom(whole.graph_def.versions)
    graph_def.node.extend(node for node in whole.graph_def.node if node.name in needed)
    graph_def.library.CopyFrom(reachable(whole.graph_def.library, graph_def.node))
    return served


def _refuse_other_state(whole: MetaGraphDef, topology: Topology, needed: Collection[str]) -> None:
    restore = whole.saver_def.restore_op_name
    for name in sorted(topology.upstream([node_of(restore)] * bool(restore)) & {*needed}):
        op = topology.nodes[name].op
        is_known = op in (*VARIABLE_NODES, *MUTABLE_TABLES, *_FILLED_BY_LOADING)
        if topology.signatures[op].is_stateful and not topology.inputs[name] and not is_known:
            raise SaturateError(
                f"only variables and tables can be saved anew, and {name} is a {op}"
            )
