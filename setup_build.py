"""Describes the C extension to cffi; setup.py has setuptools build it."""

import sys
from pathlib import Path

import cffi
import numpy

SOURCE = Path("csrc")


def public_declarations() -> str:
    """The plain C part of the public header, so that it is declared only once."""
    header = (SOURCE / "include" / "tflite_parse.h").read_text(encoding="utf-8")
    body = header[header.index("// ---- Values") : header.rindex("#ifdef __cplusplus")]
    return "typedef ... tp_OpResolver;\n" + body.replace("TP_API ", "")


def files(pattern: str) -> list[str]:
    return sorted(str(path) for path in SOURCE.rglob(pattern))


ffibuilder = cffi.FFI()
ffibuilder.cdef(public_declarations())
ffibuilder.cdef((SOURCE / "python" / "cdef.h").read_text(encoding="utf-8"))
ffibuilder.set_source(
    # Outside the package, so that a checkout in the working directory does not hide it.
    "_tflite_parse",
    '#include "python/module.h"',
    sources=files("*.c"),
    depends=files("*.h") + files("*.def"),
    include_dirs=[str(SOURCE), str(SOURCE / "include")],
    define_macros=[("Py_LIMITED_API", "0x030B0000"), ("_GNU_SOURCE", "1")],
    extra_compile_args=[
        *("-std=gnu11", "-O3", "-g0", "-Wall", "-Wextra", "-fvisibility=hidden", "-pthread"),
        *("-isystem", numpy.get_include()),
    ],
    # Calls stay within this copy even if the process also loads the device library.
    extra_link_args=["-pthread", *(["-Wl,-Bsymbolic"] if sys.platform == "linux" else [])],
    libraries=["m"],
    py_limited_api=True,
)
