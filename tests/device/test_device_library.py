"""The C library: its size and symbols, its two routes, and its core on Arm under emulation."""

import os
import re
import shutil

import pytest
from support import DATA, ROOT, cases, native, run_python
from support.builds import INCLUDE, WARNINGS, build, run

import tflite_parse as tp

MOST_KIBIBYTES, MOST_PARSING_KIBIBYTES = 400, 160
GROUPS = sorted(path.parent.name for path in ROOT.glob("csrc/ops/*/ops.def"))


def stripped_kibibytes(folder, prefix=""):
    run(f"{prefix}strip", "-o", folder / "stripped.so", folder / "libtflite_parse.so")
    return (folder / "stripped.so").stat().st_size / 1024


def test_it_is_small_and_needs_only_the_c_library(host):
    needed = re.findall(rb"NEEDED.*\[(.*?)[.-]", run("readelf", "-d", host / "libtflite_parse.so"))
    assert {b"libc"} <= set(needed) <= {b"libc", b"libm", b"libpthread", b"libdl", b"ld"}
    assert stripped_kibibytes(host) <= MOST_KIBIBYTES


def test_it_exports_the_header_and_nothing_else(host):
    exported = run(
        "nm", "-D", "--defined-only", "--format=just-symbols", host / "libtflite_parse.so"
    )
    declared = re.findall(
        r"^TP_API [^(]*?(\w+)\(", (INCLUDE / "tflite_parse.h").read_text(), re.MULTILINE
    )
    assert sorted(exported.decode().split()) == sorted(declared)


PARSED = b"age 41, tags a bc\nage -1, tags\n"


def test_an_application_finds_it_with_pkg_config(installed, tmp_path):
    def ask(*options):
        environment = os.environ | {"PKG_CONFIG_PATH": str(installed / "lib/pkgconfig")}
        return run("pkg-config", *options, "tflite_parse", env=environment).decode().split()

    assert ask("--modversion") == [tp.__version__]
    flags = *ask("--cflags", "--libs"), f"-Wl,-rpath,{installed}/lib", *WARNINGS
    run("cc", ROOT / "examples/parse.c", *flags, "-o", tmp_path / "parse")
    assert run(tmp_path / "parse") == PARSED
    assert re.search(rb"\[libtflite_parse\.so\.\d", run("readelf", "-d", tmp_path / "parse"))


def test_an_application_finds_it_with_cmake(installed, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.16)
        project(application C)
        find_package(tflite_parse {tp.__version__} REQUIRED)
        foreach(library tflite_parse tflite_parse_static)
          add_executable(with_${{library}} {ROOT}/examples/parse.c)
          target_link_libraries(with_${{library}} tflite_parse::${{library}})
        endforeach()""")
    run("cmake", "-S", tmp_path, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={installed}")
    run("cmake", "--build", tmp_path)
    assert run(tmp_path / "with_tflite_parse") == PARSED
    assert run(tmp_path / "with_tflite_parse_static") == PARSED


def test_the_compiled_model_example(installed, litert_library, tmp_path):
    (tmp_path / "fares.tflite").write_bytes(tp.optimize(ROOT / "examples/fares.tflite"))
    libraries = installed / "lib/libtflite_parse.so", litert_library
    flags = *WARNINGS, f"-I{INCLUDE}", *(f"-Wl,-rpath,{library.parent}" for library in libraries)
    run("cc", ROOT / "examples/compiled_model.c", *flags, *libraries, "-o", tmp_path / "fares")
    printed = run(tmp_path / "fares", tmp_path / "fares.tflite")
    assert printed == b"5.50 in all, 5.50 each\n10.00 in all, 10.00 each\n"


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
    record = next(tp.read_records(DATA / "records.tfrecord"))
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
    includes = f"-I{ROOT / 'csrc'}", f"-I{INCLUDE}"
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
