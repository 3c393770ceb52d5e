#include "ops/library.h"

tp_LibraryRunner *tp_library_runner;

bool tp_Node_expect_library(tp_Node *node, const char *what) {
  return tp_library_runner ||
         tp_Node_fail(node, "%s needs the Python package; the C library cannot do it", what);
}
