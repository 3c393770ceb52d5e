#include "litert/options.h"

const char tp_fault_no_memory[] = "out of memory";

bool tp_read_options(tp_Span bytes, tp_Arena *arena, tp_Value *options, tp_Error *error) {
  tp_Value root = {.kind = TP_VALUE_MAP};
  tp_Fault fault = bytes.size ? tp_read_flexbuffer(bytes, arena, &root) : NULL;
  if (!fault && root.kind == TP_VALUE_LIST && root.count == 2 &&
      root.items[1].kind == TP_VALUE_STRING) {
    fault = tp_read_node_def(root.items[1].bytes, arena, &root);
  } else if (!fault && root.kind != TP_VALUE_MAP) {
    fault = "they are neither a map nor a Flex node";
  }
  if (fault == tp_fault_no_memory) return tp_fail_no_memory(error);
  if (fault) return tp_fail_spec(error, TP_NO_KEY, "malformed options: %s", fault);
  *options = root;
  return true;
}
