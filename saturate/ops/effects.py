"""The curated table of effects.

TensorFlow's registry is not enough: it marks reads and writes alike, and does not mark `Assign`
or `ApplyAdam` at all. An op that is not named here and shows any sign of state may do anything.
"""

from __future__ import annotations

import re

from saturate.ops.definition import EffectKind, OpDef
from saturate.ops.traits import BRANCHES, LOOPS, PARTITIONED_CALLS, tf_ops

_NAMED = {
    EffectKind.PURE: tf_ops("NoOp"),
    EffectKind.UNIQUE: tf_ops("""
        AllCandidateSampler AnonymousHashTable AnonymousIterator AnonymousIteratorV2
        AnonymousIteratorV3 AnonymousMutableDenseHashTable AnonymousMutableHashTable
        AnonymousMutableHashTableOfTensors DeepCopy Empty FIFOQueue FIFOQueueV2 FakeParam
        FixedUnigramCandidateSampler FractionalAvgPool FractionalMaxPool GuaranteeConst HashTable
        HashTableV2 Iterator IteratorV2 LearnedUnigramCandidateSampler LogUniformCandidateSampler
        Multinomial MutableDenseHashTable MutableDenseHashTableV2 MutableHashTable
        MutableHashTableOfTensors MutableHashTableOfTensorsV2 MutableHashTableV2 MutexV2
        NonDeterministicInts PaddingFIFOQueue PaddingFIFOQueueV2 ParameterizedTruncatedNormal
        Placeholder PlaceholderV2 PlaceholderWithDefault PriorityQueue PriorityQueueV2 RandomCrop
        RandomGamma RandomPoisson RandomPoissonV2 RandomShuffle RandomShuffleQueue
        RandomShuffleQueueV2 RandomStandardNormal RandomUniform RandomUniformInt
        SampleDistortedBoundingBox SampleDistortedBoundingBoxV2 Stack StackV2 TPUCompilationResult
        TPUPartitionedInput TPUPartitionedInputV2 TPUPartitionedOutput TPUPartitionedOutputV2
        TPUReplicatedInput TPUReplicatedOutput TemporaryVariable TensorArray TensorArrayV2
        TensorArrayV3 TruncatedNormal UniformCandidateSampler VarHandleOp Variable VariableV2
        XlaReplicaId
    """),
    EffectKind.READ: tf_ops("""
        DebugGradientRefIdentity IsVariableInitialized LookupTableExportV2 LookupTableFindV2
        LookupTableSizeV2 ReadVariableOp ReadVariableXlaSplitND RefIdentity ResourceGather
        ResourceGatherNd TensorArraySizeV3 VarIsInitializedOp VariableShape _ReadVariablesOp
    """),
    # Reading a TensorArray may clear the element.
    EffectKind.WRITE: tf_ops("""
        Assign AssignAdd AssignAddVariableOp AssignSub AssignSubVariableOp AssignVariableOp
        AssignVariableXlaConcatND CountUpTo DestroyResourceOp DestroyTemporaryVariable
        DisableCopyOnRead InitializeTableV2 LookupTableImportV2 LookupTableInsertV2
        LookupTableRemoveV2 ResourceCountUpTo ResourceStridedSliceAssign RngReadAndSkip RngSkip
        StackCloseV2 StackPopV2 StackPushV2 StatefulRandomBinomial StatefulStandardNormal
        StatefulStandardNormalV2 StatefulTruncatedNormal StatefulUniform StatefulUniformFullInt
        StatefulUniformInt StridedSliceAssign TensorArrayCloseV3 TensorArrayConcatV3
        TensorArrayGatherV3 TensorArrayReadV3 TensorArrayScatterV3 TensorArraySplitV3
        TensorArrayGradV3 TensorArrayGradWithShape TensorArrayWriteV3
    """),
    EffectKind.OUTPUT: tf_ops("""
        ImmutableConst LoadAndRemapMatrix MatchingFiles MergeV2Checkpoints Print PrintV2 ReadFile
        Restore RestoreSlice RestoreV2 Save SaveSlices SaveV2 WriteFile
    """),
    EffectKind.CHECK: tf_ops("Assert CheckNumerics CheckNumericsV2"),
    EffectKind.BODY: PARTITIONED_CALLS | BRANCHES | LOOPS | tf_ops("XlaIf XlaWhile _If _While"),
}
CURATED = {name: kind for kind, names in _NAMED.items() for name in names}
_UPDATES_VARIABLES = re.compile(r"tf\.(Resource)?((Sparse)?Apply\w+|Scatter(Nd)?[A-Z][a-z]+)")
_HIDES_STATE = re.compile(
    r"tf\.(TensorArray\w+|Inplace\w+|Debug(?!Gradient)\w+|PyFuncStateless|Unbatch\w*|Batch"
    r"|BatchFunction|\w*TPU\w*|_?Xla(Launch|SparseCore|CustomCall)\w*|_ParallelConcatUpdate"
    r"|(Ref)?(Switch|Merge|Enter|Exit|NextIteration)|_SwitchN|LoopCond)"
)


def effect_of(op: OpDef, stateful: bool) -> EffectKind:
    """The effect of an op of TensorFlow's registry."""
    if op.name in CURATED:
        return CURATED[op.name]
    has_state = stateful or any(arg.ref for arg in op.inputs)
    if has_state and _UPDATES_VARIABLES.fullmatch(op.name):
        return EffectKind.WRITE
    if has_state or not op.outputs or _HIDES_STATE.fullmatch(op.name):
        return EffectKind.ANY
    if any("func" in attr.kind for attr in op.attrs.values()):
        return EffectKind.BODY
    return EffectKind.PURE
