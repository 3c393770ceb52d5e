import os

import pytest
from hypothesis import HealthCheck, Phase, settings

import tflite_parse as tp
from tflite_parse import _native

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

# Seeded and quick by default; `--hypothesis-profile=long` searches afresh for much longer, and
# shrinks what it finds.
_shared = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
_no_shrinking = [Phase.explicit, Phase.generate]
settings.register_profile(
    "quick", derandomize=True, max_examples=100, phases=_no_shrinking, **_shared
)
settings.register_profile("long", max_examples=3000, **_shared)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def tf():
    return pytest.importorskip("tensorflow", reason="TensorFlow, the oracle, is not installed")


@pytest.fixture(params=_native.cpu_variants())
def cpu_variant(request):
    original = tp.cpu_variant()
    _native.select_cpu_variant(request.param)
    yield request.param
    _native.select_cpu_variant(original)
