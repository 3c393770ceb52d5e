"""Writes tflite_parse/runtime/tensorflow_ops.toml from the installed TensorFlow.

    PYTHONPATH=tests python -m support.tensorflow_ops

The file is the list of what the fallback may run, so read every op that an update adds to [safe].
"""

import fnmatch

from support import ROOT

PATH = ROOT / "tflite_parse" / "runtime" / "tensorflow_ops.toml"
HEADER = """\
# TensorFlow's ops, each with those attributes that a plain conversion changes or drops.
# Written by tests/support/tensorflow_ops.py. The fallback runs only the ops of [safe].
"""
# Of training, accelerators and graph plumbing: no converted model has them.
LEFT_OUT = """*TPU* Xla* *SparseCore* Cudnn* Collective* Nccl* Infeed* Outfeed* *WithPhysicalReplica
    *InFdo Quantized* Requant* UniformQuantized* BoostedTrees* Sdca* TensorArray* Map* OrderedMap*
    Stage* Unstage Placeholder* Enter Exit Merge Switch NextIteration LoopCond FakeParam Batch
    Unbatch* CheckPinned ControlTrigger ParallelConcat AccumulateNV2"""
# TensorFlow calls these stateless, but they reach files, the network, Python or the process.
UNSAFE = """Abort Copy CopyHost Debug* DecodeProtoV2 EncodeProto GenerateVocabRemapping
    ImmutableConst MatchingFiles PyFuncStateless ReadFile"""
KEPT_KINDS = {"int", "float", "bool", "string"}


def _matches(name, patterns):
    return any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns.split())


def _fits_arrays(tf, definition):
    arguments = [*definition.input_arg, *definition.output_arg]
    handles = tf.resource.as_datatype_enum, tf.variant.as_datatype_enum
    return not any(a.is_ref or a.type in handles for a in arguments) and not any(
        "func" in a.type or "tensor" in a.type for a in definition.attr
    )


def _kind(definition, attribute):
    """A list of types that the node's last tensors have is named by those."""
    for side, arguments in (("outputs", definition.output_arg), ("inputs", definition.input_arg)):
        lists = [a for a in arguments if a.type_list_attr or a.number_attr]
        if len(lists) == 1 and arguments[-1].type_list_attr == attribute.name:
            return f"{side}[{len(arguments) - 1}:]"
    return attribute.type


def describe_ops(tf):
    from tensorflow.python.framework import op_def_registry

    tables = {"safe": {}, "unsafe": {}}
    for name in dir(tf.raw_ops):
        definition = op_def_registry.get(name)
        if not definition or _matches(name, LEFT_OUT) or not _fits_arrays(tf, definition):
            continue
        is_safe = not definition.is_stateful and not _matches(name, UNSAFE)
        tables["safe" if is_safe else "unsafe"][name] = {
            a.name: _kind(definition, a) for a in definition.attr if a.type not in KEPT_KINDS
        }
    return tables


def main():
    import tensorflow as tf

    lines = [HEADER]
    for title, ops in describe_ops(tf).items():
        lines.append(f"\n[{title}]\n")
        for name, kinds in ops.items():
            pairs = ", ".join(f'{attribute} = "{kind}"' for attribute, kind in kinds.items())
            lines.append(f"{name} = {{{pairs}}}\n")
    PATH.write_text("".join(lines))


if __name__ == "__main__":
    main()
