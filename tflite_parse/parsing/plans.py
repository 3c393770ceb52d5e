"""Features in the one plain form that plans are compiled from."""

from tflite_parse._native.plans import PARTITION_KINDS, Layout, Spec, compile_plan, output_parts

__all__ = ["PARTITION_KINDS", "Layout", "Spec", "compile_plan", "output_parts"]
