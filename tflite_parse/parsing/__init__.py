"""Specs, parsers and their results; encoding, decoding and inferring without a spec."""
