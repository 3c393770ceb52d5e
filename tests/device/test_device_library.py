"""The C library: its size and symbols, its two routes, and its core on Arm under emulation."""

import os
import re
import shutil
import subprocess

import pytest
from support import DATA, ROOT, cases, native, run_python

import tflite_parse as tp

pytestmark = pytest.mark.skipif(
    not shutil.which("cmake") or "LD_PRELOAD" in os.environ,
    reason="needs cmake, and tools that run without a sanitizer preloaded",
)
HEADER = ROOT / "csrc/include/tflite_parse.h"
MOST_KIBIBYTES, MOST_PARSING_KIBIBYTES = 400, 160
GROUPS = sorted(path.parent.name for path in ROOT.glob("csrc/ops/*/ops.def"))


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, **options)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def build(folder, *options):
    run("cmake", "-S", ROOT / "csrc", "-B", folder, "-DCMAKE_C_FLAGS=-Werror", *options)
    run("cmake", "--build", folder, "-j", os.cpu_count())
    return folder


def stripped_kibibytes(folder, prefix=""):
    run(f"{prefix}strip", "-o", folder / "stripped.so", folder / "libtflite_parse.so")
    return (folder / "stripped.so").stat().st_size / 1024


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    return build(tmp_path_factory.mktemp("host"))


def test_it_is_small_and_needs_only_the_c_library(host):
    needed = re.findall(rb"NEEDED.*\[(.*?)[.-]", run("readelf", "-d", host / "libtflite_parse.so"))
    assert {b"libc"} <= set(needed) <= {b"libc", b"libm", b"libpthread", b"ld"}
    assert stripped_kibibytes(host) <= MOST_KIBIBYTES


def test_it_exports_the_header_and_nothing_else(host):
    exported = run(
        "nm", "-D", "--defined-only", "--format=just-symbols", host / "libtflite_parse.so"
    )
    declared = re.findall(r"^TP_API [^(]*?(\w+)\(", HEADER.read_text(), re.MULTILINE)
    assert sorted(exported.decode().split()) == sorted(declared)


def test_the_c_example(host):
    for library in ("libtflite_parse.a", "libtflite_parse.so"):
        source, flags = (
            ROOT / "examples/parse.c",
            ["-Wall", "-Wextra", "-Werror", "-pthread", "-lm"],
        )
        run(
            "cc",
            source,
            f"-I{HEADER.parent}",
            host / library,
            *flags,
            f"-Wl,-rpath,{host}",
            "-o",
            host / "parse",
        )
        assert run(host / "parse") == b"age 41, tags a bc\nage -1, tags\n"


def test_cpp_code_written_for_literts_own_kernel_compiles():
    source = b"""#include <tflite_parse.h>
        void add(tflite::MutableOpResolver *r) { tflite::ops::custom::AddParseExampleOp(r); }"""
    assert (
        run(
            "c++",
            "-fsyntax-only",
            "-Wall",
            "-Werror",
            f"-I{HEADER.parent}",
            "-xc++",
            "-",
            input=source,
        )
        == b""
    )


def test_both_routes_in_a_process_that_never_imports_the_package(host):
    code = """
        import ctypes, sys, numpy as np
        from ai_edge_litert.interpreter import Interpreter, InterpreterWithCustomOps, load_delegate
        library, model, record = sys.argv[1:]
        ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
        for runner in (
            Interpreter(model, experimental_delegates=[load_delegate(library)]),
            InterpreterWithCustomOps(["AddParseExampleOp"], model_path=model),
        ):
            records = np.array([bytes.fromhex(record)], object)
            outputs = runner.get_signature_runner()(inputs=records)
            print({name: output.tolist() for name, output in sorted(outputs.items())})
        assert not {"tflite_parse", "_tflite_parse"} & sys.modules.keys()
    """
    model = DATA / "models/estimator_wide_deep/flex.tflite"
    record = next(tp.read_records(model.with_name("records.tfrecord")))
    expected = {name: output.tolist() for name, output in sorted(tp.Model(model)([record]).items())}
    assert run_python(code, host / "libtflite_parse.so", model, record.hex()) == f"{expected}\n" * 2


def keep_only(group):
    return [f"-DTFLITE_PARSE_{other.upper()}_OPS={other == group}" for other in GROUPS]


def test_the_parsing_group_alone_is_smaller(tmp_path):
    build(tmp_path, *keep_only("parsing"))
    assert stripped_kibibytes(tmp_path) <= MOST_PARSING_KIBIBYTES


def test_each_group_of_ops_builds_alone(tmp_path):
    code = """
        import ctypes, itertools, sys
        name = ctypes.CDLL(sys.argv[1]).tp_op_name
        name.restype = ctypes.c_char_p
        print(b" ".join(itertools.takewhile(bool, map(name, itertools.count()))).decode())
    """
    for group in GROUPS:
        build(tmp_path, "-DCMAKE_BUILD_TYPE=None", *keep_only(group))
        listing = (ROOT / "csrc/ops" / group / "ops.def").read_text()
        found = run_python(code, tmp_path / "libtflite_parse.so").split()
        assert {name.removeprefix("Flex") for name in found} == set(
            re.findall(r"^\w*OP\((\w+)", listing, re.MULTILINE)
        )


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return crc ^ 0xFFFFFFFF


def check_core(folder, compiler, launcher, variants):
    includes = f"-I{ROOT / 'csrc'}", f"-I{HEADER.parent}"
    source = ROOT / "tests/native/run_calls.c"
    run(
        compiler,
        "-O1",
        "-static",
        source,
        *includes,
        folder / "libtflite_parse.a",
        "-pthread",
        "-o",
        folder / "core",
    )
    calls = []
    for case in [*cases.CASES, *cases.long_list_cases()]:
        try:
            calls.append((case, cases.as_call(case)))
        except tp.SpecError:  # refused before the core is reached
            assert case["verdict"] != "result"
    request = b"".join(native.write_call(*call) for _, call in calls)
    checksums = {record: crc32c(record) for _, call in calls for record in call[2]}
    for variant in variants:
        for gap in (0, 1, 3):
            replies = native.Replies(run(*launcher, folder / "core", variant, gap, input=request))
            for case, (specs, is_sequence, records, single) in calls:
                assert [replies.word() for _ in records] == [checksums[r] for r in records]
                cases.assert_verdict(case, lambda: replies.result(specs, is_sequence, single))


def test_the_core_never_reads_past_a_record(host):
    check_core(host, "cc", [], tp._native.cpu_variants())


@pytest.mark.parametrize(
    ("triple", "emulator", "variants"),
    [
        ("aarch64-linux-gnu", "qemu-aarch64", ["neon-crc", "neon", "portable"]),
        ("arm-linux-gnueabihf", "qemu-arm", ["portable"]),
    ],
)
def test_the_core_on_arm(tmp_path, triple, emulator, variants):
    if not shutil.which(f"{triple}-gcc") or not shutil.which(emulator):
        pytest.skip(f"needs {triple}-gcc and {emulator}")
    build(tmp_path, "-DCMAKE_SYSTEM_NAME=Linux", f"-DCMAKE_C_COMPILER={triple}-gcc")
    assert stripped_kibibytes(tmp_path, f"{triple}-") <= MOST_KIBIBYTES
    check_core(tmp_path, f"{triple}-gcc", [emulator], variants)
