"""The two settings that pyproject.toml cannot hold."""

from setuptools import setup

setup(
    cffi_modules=["setup_build.py:ffibuilder"],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
