"""What each op means for the forms of its inputs. Importing a module registers its rules."""

from tflite_parse.graph.columns.rules import (
    elementwise,
    indexing,
    lookups,
    ragged,
    reductions,
    reshaping,
    shapes,
    slicing,
    sparse,
    strings,
)

__all__ = [
    "elementwise",
    "indexing",
    "lookups",
    "ragged",
    "reductions",
    "reshaping",
    "shapes",
    "slicing",
    "sparse",
    "strings",
]
