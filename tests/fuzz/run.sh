#!/usr/bin/env bash
# Fuzzes each target under ASan and UBSan:  tests/fuzz/run.sh [libFuzzer flags, such as -max_total_time=600]
# It needs clang, and the package's test dependencies for the seeds. Findings land in build/fuzz.
set -euo pipefail
cd "$(dirname "$0")/../.."
out=build/fuzz
# A small allowance reaches the size limit without the memory that it would take.
flags="-O1 -g -Werror -fsanitize=address,undefined -fno-sanitize-recover=all -DTP_OUTPUT_ALLOWANCE=1048576"
cmake -S csrc -B $out -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=None \
  -DCMAKE_C_FLAGS="$flags -fsanitize=fuzzer-no-link" >/dev/null
cmake --build $out --target tflite_parse_static -j "$(nproc)" >/dev/null
PYTHONPATH=tests python tests/fuzz/seeds.py $out/corpus
for target in ${TARGETS:-records ops frames}; do
  clang $flags -fsanitize=fuzzer -Icsrc -Icsrc/include "tests/fuzz/$target.c" $out/libtflite_parse.a \
    -lm -o "$out/$target"
  mkdir -p "$out/corpus/$target"
  if ! "$out/$target" -max_len=4096 -timeout=10 -artifact_prefix="$out/$target-" "$@" \
    "$out/corpus/$target" >"$out/$target.log" 2>&1; then
    grep -v '^#[0-9]' "$out/$target.log" | tail -n 60
    exit 1
  fi
  echo "$target: $(tail -n 1 "$out/$target.log")"
done
