#include "formats/tensor_proto.h"
#include "ops/op.h"

static bool run(tp_Node *node) {
  const tp_Tensor *input = &node->inputs[0];
  tp_TensorProto proto;
  if (!tp_Node_expect(node, input, "serialized", TP_STRING, 0) ||
      !tp_TensorProto_open(&proto, *(const tp_Span *)input->data, node->outputs[0].type,
                           &node->error)) {
    return false;
  }
  void *out = tp_Node_output(node, 0, proto.type, proto.dims, proto.rank);
  return out && tp_TensorProto_read(&proto, out, &node->error);
}

const tp_Op tp_op_ParseTensor = {TP_OP(1, 1, run)};
