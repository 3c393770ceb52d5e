"""Has cffi write the C of the binding, which CMake then compiles:  setup_build.py OUTPUT"""

import json
import sys
from pathlib import Path

import cffi

SOURCE = Path(__file__).parent / "csrc"


def public_declarations() -> str:
    """The plain C part of the public header, so that it is declared only once."""
    header = (SOURCE / "include" / "tflite_parse.h").read_text(encoding="utf-8")
    body = header[header.index("// ---- Values") : header.rindex("#ifndef __cplusplus")]
    return body.replace("TP_API ", "")


ffibuilder = cffi.FFI()
ffibuilder.cdef(public_declarations())
# The internal declarations that Python uses. The compiler fills in each `...`, and checks the rest.
for path in sorted(SOURCE.glob("python/api/*.cdef")):
    ffibuilder.cdef(path.read_text(encoding="utf-8"))
# The model reader is driven by the schema, which so reaches every kind of installation.
schema = (SOURCE.parent / "schema" / "model.fbs").read_text(encoding="ascii")
ffibuilder.cdef("static const char *const tp_model_schema;")
ffibuilder.set_source(
    "_tflite_parse",
    f"""#include "python/module.h"
#include "python/needs_gil.h"
static const char *const tp_model_schema = {json.dumps(schema)};""",
)

if __name__ == "__main__":
    ffibuilder.emit_c_code(sys.argv[1])
