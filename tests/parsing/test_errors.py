"""Our exceptions cross processes whole."""

import pickle

import pytest

import tflite_parse as tp

ERRORS = [
    tp.ParseError("no\ngood", 3, "key\n", b"name", "a file"),
    tp.RecordFileError("cut", "a file", 4, 99),
    tp.MissingOpsError("missing", ["One", "Two"]),
    tp.ModelError("unreadable"),
    tp.SpecError("invalid"),
]


def assert_whole(found, expected):
    assert type(found) is type(expected)
    assert str(expected) in str(found)
    assert vars(expected).items() <= vars(found).items()


@pytest.mark.parametrize("error", ERRORS, ids=lambda error: type(error).__name__)
def test_pickling(error):
    assert_whole(pickle.loads(pickle.dumps(error)), error)
    assert not hasattr(error, "__notes__")


def fail(index):
    raise ERRORS[index]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_dataloader_worker():
    data = pytest.importorskip("torch.utils.data")
    batches = iter(data.DataLoader(range(len(ERRORS)), None, num_workers=1, collate_fn=fail))
    for error in ERRORS:
        with pytest.raises(ValueError, match="in fail") as caught:  # the worker's traceback
            next(batches)
        assert_whole(caught.value, error)
