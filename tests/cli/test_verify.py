"""tflite-parse verify"""

import json
import subprocess

from support.command import COMMAND, TRIPS, cli
from support.frames import framed, numbered


def test_sound_files():
    assert cli("verify", TRIPS, TRIPS) == "Files: 2, sound records: 6, problems: 0\n"


def test_all_damage_in_all_files_is_listed(tmp_path):
    data = bytearray(framed([b"\xff"] * 4))
    data[0] ^= 1
    (tmp_path / "a").write_bytes(data[:-1])
    (tmp_path / "b").write_bytes(b"\x28\xb5\x2f\xfd" + bytes(20))
    (tmp_path / "c").write_text('{"x": 1}\n{\n{"x": 2}\n[]\n')
    (tmp_path / "d").write_bytes(framed(numbered([1])))

    def verify(*options):
        done = subprocess.run(
            [*COMMAND, "verify", tmp_path, *options], capture_output=True, text=True
        )
        assert (done.returncode, done.stderr) == (2, "")
        return done.stdout

    *problems, summary = verify().splitlines()
    assert summary == "Files: 4, sound records: 5, problems: 5"
    assert "a, record 3, offset 51: the file is cut short" in problems[1]
    report = json.loads(verify("--json", "--examples"))
    assert [(p["path"][-1], p["record"], p["line"]) for p in report["problems"]] == [
        *[("a", record, None) for record in range(4)],
        ("b", 0, None),
        ("c", 1, 2),
        ("c", 3, 4),
    ]
