"""tflite-parse run"""

import json

import numpy as np
from support import PUBLIC, ROOT, needs_public
from support.command import FARES, TRIPS, cli, lines
from support.results import assert_close, decode_array

import tflite_parse as tp


def test_the_readme_shows_what_its_first_command_prints():
    assert cli("run", FARES, TRIPS) in (ROOT / "README.md").read_text()


@needs_public
def test_the_taxi_model_on_the_taxi_file():
    folder, path = PUBLIC / "models/tfx_taxi", PUBLIC / "records/tfx_taxi.tfrecord.gz"
    printed = lines(cli("run", folder / "flex.tflite", path))
    by_record = dict(zip(tp.read_records(path), printed, strict=True))
    assert len(printed) == 424
    known = list(tp.read_records(folder / "records.tfrecord"))
    for batch in json.loads((folder / "expected.json").read_text()):
        scores = [by_record[record]["scores"] for record in known[batch["start"] : batch["stop"]]]
        assert_close(np.float32(scores), decode_array(batch["outputs"]["scores"]))
