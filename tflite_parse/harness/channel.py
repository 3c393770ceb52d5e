"""Exchanging messages with tflite-parse-runner, through a command that starts it somewhere.

csrc/runner/main.c describes the messages.
"""

from __future__ import annotations

import contextlib
import os
import shlex
import struct
import subprocess
import tempfile
import threading
import time
import weakref
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import IO, Any, NoReturn, TypeVar

from tflite_parse._native import ffi, lib
from tflite_parse._values import decode_text
from tflite_parse.errors import printable

_T = TypeVar("_T")
_GREETING = b"tflite-parse-runner "
_STEP_BYTES = 64 * 1024
_LOG_LINES = 5


class RunnerError(OSError):
    """The runner could not be started, or stopped making sense."""


def words(*numbers: int) -> bytes:
    return struct.pack(f"<{len(numbers)}q", *numbers)


def blob(data: bytes | memoryview) -> bytes:
    return words(len(data)) + data


class Reply:
    def __init__(self, kind: int, body: bytearray) -> None:
        self.kind, self.rest = kind, memoryview(body)

    def _take(self, size: int) -> memoryview:
        if not 0 <= size <= len(self.rest):
            raise RunnerError("the runner's reply is garbled")
        taken, self.rest = self.rest[:size], self.rest[size:]
        return taken

    def word(self) -> int:
        return int.from_bytes(self._take(8), "little", signed=True)

    def double(self) -> float:
        return float(struct.unpack("<d", self._take(8))[0])

    def blob(self) -> memoryview:
        return self._take(self.word())


def _stop(process: subprocess.Popen[bytes], log: IO[bytes]) -> None:
    """A runner ends with its input, and so ssh and adb end too."""
    assert process.stdin
    process.stdin.close()
    try:
        process.wait(1)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
    log.close()


class Channel:
    """`timeout` is the most seconds for which the runner may neither take nor send a byte."""

    def __init__(self, command: str, timeout: float) -> None:
        self._command, self._timeout, self._last_progress = command, timeout, 0.0
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (it lasts as long as the process)
        try:
            self._process: Any = subprocess.Popen(
                command if os.name == "nt" else shlex.split(command),
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
            )
        except (OSError, ValueError) as error:
            self._log.close()
            raise RunnerError(f"cannot start {command!r}: {error}") from None
        self.close = weakref.finalize(self, _stop, self._process, self._log)
        self._check_greeting(self._wait_for(lambda: self._process.stdout.readline(200)))

    def exchange(self, kind: int, body: bytes, extra_seconds: float = 0) -> Reply:
        def send_and_receive() -> Reply:
            self._write(words(kind, len(body)) + body)
            reply_kind, size = struct.unpack("<2Q", self._read(16))
            return Reply(reply_kind, self._read(size))

        if not self.close.alive:
            raise RunnerError(f"{self._command!r} has ended")
        return self._wait_for(send_and_receive, extra_seconds)

    def last_words(self) -> str:
        """The end of what the command has written to its standard error."""
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - 2000, 0))
        lines = decode_text(self._log.read()).splitlines()[-_LOG_LINES:]
        return "".join(f"\n  {printable(line)}" for line in lines)

    def _check_greeting(self, line: bytes) -> None:
        version = ffi.string(lib.tp_version())
        if not line:
            self._fail_as_ended()
        if not line.startswith(_GREETING):
            self._fail(f"is not tflite-parse-runner, or prints something first: {line!r}")
        if line.endswith(b"\r\n"):
            self._fail(
                "runs in a terminal, which changes bytes; ssh and adb shell take -T for none"
            )
        if (found := line.removeprefix(_GREETING).strip()) != version:
            self._fail(
                f"is version {printable(decode_text(found))}, but this is {version.decode()}"
            )

    def _write(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[self._process.stdin.write(rest[:_STEP_BYTES]) :]
            self._last_progress = time.monotonic()

    def _read(self, size: int) -> bytearray:
        data = bytearray()
        while len(data) < size:
            if not (piece := self._process.stdout.read(min(size - len(data), _STEP_BYTES))):
                raise EOFError
            data += piece
            self._last_progress = time.monotonic()
        return data

    def _wait_for(self, task: Callable[[], _T], extra_seconds: float = 0) -> _T:
        """Pipes have no timeouts on Windows, so the task runs on a thread that can be left."""
        future: Future[_T] = Future()

        def run() -> None:
            try:
                future.set_result(task())
            except Exception as error:
                future.set_exception(error)

        self._last_progress, patience = time.monotonic(), self._timeout + extra_seconds
        threading.Thread(target=run, daemon=True).start()
        try:
            while not wait([future], min(patience, 1)).done:
                if time.monotonic() - self._last_progress > patience:
                    self._fail(f"did not answer for {patience:g} s; --timeout allows longer")
        except KeyboardInterrupt:  # the next reply would be to this request
            self._process.kill()
            self.close()
            raise
        if isinstance(future.exception(), EOFError | OSError):
            self._fail_as_ended()
        return future.result()

    def _fail_as_ended(self) -> NoReturn:
        with contextlib.suppress(subprocess.TimeoutExpired):
            code = self._process.wait(2)
            self._fail(f"was ended by signal {-code}" if code < 0 else f"ended with code {code}")
        self._fail("closed its input or output")

    def _fail(self, problem: str) -> NoReturn:
        message = f"{self._command!r} {problem}{self.last_words()}"
        self._process.kill()
        self.close()
        raise RunnerError(message) from None
