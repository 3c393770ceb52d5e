from support.models import file_type
from support.oracle import Result

from op_seeds import I64, INTS, STRING, WORDS, text


def calls():
    table = Result(0)
    for fill, keys, values, types, found in (
        (
            "LookupTableImportV2",
            text(b"a", b"a long key " * 3, b""),
            INTS,
            ("string", "int64"),
            I64,
        ),
        ("InitializeTableV2", INTS, WORDS, ("int64", "string"), STRING),
    ):
        options = {"key_dtype": file_type(types[0]), "value_dtype": file_type(types[1])}
        declare = "HashTableV2", {"shared_name": "t", **options}, [], [("resource", ())]
        yield [
            declare,
            (fill, {}, [table, keys, values], []),
            declare,
            ("LookupTableFindV2", {}, [Result(2), keys, values[:1]], [found]),
            ("LookupTableSizeV2", {}, [table], [I64]),
        ]
