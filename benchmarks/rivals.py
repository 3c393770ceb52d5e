"""TensorFlow's fastest forms."""

import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf.config_pb2 import CallableOptions
from timing import flatten


def use_threads(count):
    """Must come before TensorFlow runs anything."""
    tf.config.threading.set_intra_op_parallelism_threads(count)
    tf.config.threading.set_inter_op_parallelism_threads(count)


def _session(graph):
    threads = tf.config.threading.get_intra_op_parallelism_threads()
    # -1 runs ops on the calling thread, which spares a hand-over on every call.
    config = tf.compat.v1.ConfigProto(
        intra_op_parallelism_threads=threads, inter_op_parallelism_threads=-1
    )
    return tf.compat.v1.Session(graph=graph, config=config)


def parse_function(workload):
    if workload.lists:
        specs = workload.features(tf.io), workload.lists(tf.io)
        return lambda records: tf.io.parse_sequence_example(records, *specs)
    features = workload.features(tf.io)
    return lambda records: tf.io.parse_example(records, features)


def fastest_forms(function, records):
    """A concrete tf.function and a session callable, each from an object array to NumPy arrays."""
    array = np.array(records, object)
    concrete = tf.function(lambda x: flatten(function(x)), autograph=False).get_concrete_function(
        tf.TensorSpec([None], tf.string)
    )
    with tf.Graph().as_default() as graph:
        source = tf.compat.v1.placeholder(tf.string, [None])
        fetches = [output.name for output in flatten(function(source))]
        session = _session(graph)
    call = session._make_callable_from_options(CallableOptions(feed=[source.name], fetch=fetches))
    return {
        "function": lambda: [output.numpy() for output in concrete(tf.constant(array))],
        "session": lambda session=session: call(array),
    }


def bare_kernel(workload, records):
    """A session that runs the parsing op on a variable, and fetches nothing."""
    with tf.Graph().as_default() as graph:
        source = tf.compat.v1.placeholder(tf.string, [len(records)])
        variable = tf.compat.v1.Variable(source, use_resource=False)
        parse_function(workload)(variable)
        (op,) = [op for op in graph.get_operations() if op.type.startswith("Parse")]
        session = _session(graph)
        session.run(variable.initializer, {source: np.array(records, object)})
    call = session._make_callable_from_options(CallableOptions(target=[op.name]))
    return lambda session=session: call()
