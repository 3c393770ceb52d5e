"""What a SavedModel's folder says about itself, read without running any of it."""

from __future__ import annotations

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tflite_parse.conversion._tensorflow import loader, meta_graph_pb2
from tflite_parse.errors import ModelError, printable

INIT_SIGNATURE = "__saved_model_init_op"
_GRAPH_FILES = ("saved_model.pb", "saved_model.pbtxt")
_INIT_COLLECTIONS = ("saved_model_main_op", "legacy_init_op")


def is_saved_model(path: Path) -> bool:
    """Whether it is meant as one."""
    return path.is_dir() or path.name in _GRAPH_FILES


def saved_model_root(path: Path) -> Path:
    return path.parent if path.name in _GRAPH_FILES else path


class Folder:
    """`path` is the folder, or its saved_model.pb. Raises ModelError for anything else."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.label = printable(os.fspath(path))
        self.path = Path(os.path.realpath(saved_model_root(Path(path)), strict=True))
        self._check_layout()
        self.meta_graph = self._read_meta_graph()
        self.signatures: dict[str, Any] = dict(sorted(self.meta_graph.signature_def.items()))
        self.signatures.pop(INIT_SIGNATURE, None)

    def error(self, problem: str) -> ModelError:
        return ModelError(f"{self.label}: {problem}")

    def _check_layout(self) -> None:
        if not self.path.is_dir():
            raise self.error("a SavedModel is a folder; Keras writes one with model.export()")
        if not any((self.path / name).is_file() for name in _GRAPH_FILES):
            inner = sorted(file.parent.name for file in self.path.glob("*/saved_model.pb"))
            advice = f"; its folder {inner[-1]!r} does" if inner else ""
            raise self.error(f"the folder holds no SavedModel{advice}")

    def _read_meta_graph(self) -> Any:
        try:
            graphs = loader.parse_saved_model(str(self.path)).meta_graphs
        except (OSError, ValueError):
            raise self.error("its saved_model.pb is damaged, or is a Git LFS pointer") from None
        tags = [list(graph.meta_info_def.tags) for graph in graphs]
        serving = [index for index, each in enumerate(tags) if "serve" in each or len(tags) == 1]
        if not serving:
            raise self.error(f"none of its graphs has the tag 'serve'; they have {tags}")
        return graphs[min(serving, key=lambda index: len(tags[index]))]

    def _collection(self, name: str) -> Any:
        return self.meta_graph.collection_def.get(name, meta_graph_pb2.CollectionDef())

    def init_nodes(self) -> list[str]:
        """Those that fill its tables, once its variables are restored."""
        if signature := self.meta_graph.signature_def.get(INIT_SIGNATURE):
            return [output.name for output in signature.outputs.values()]
        lists = (self._collection(name).node_list.value for name in _INIT_COLLECTIONS)
        return list(next(filter(None, lists), ()))

    @contextlib.contextmanager
    def checkpoint(self) -> Iterator[str | None]:
        """The prefix of the files that hold its variables, if it has any."""
        folder, saver = self.path / "variables", self.meta_graph.saver_def
        if not (saver.restore_op_name and (folder / "variables.index").is_file()):
            yield None
        elif "[" not in str(folder):
            yield str(folder / "variables")
        else:  # TensorFlow takes the prefix for a glob
            with tempfile.TemporaryDirectory() as scratch:
                Path(scratch, "link").symlink_to(folder)
                yield os.path.join(scratch, "link", "variables")

    def assets(self) -> dict[str, str]:
        """The name of each asset's file, by the tensor that takes its path."""
        packed = self._collection("saved_model_assets").any_list.value
        assets = self.meta_graph.asset_file_def or [
            meta_graph_pb2.AssetFileDef.FromString(each.value) for each in packed
        ]
        return {asset.tensor_info.name: asset.filename for asset in assets}

    def asset_path(self, name: str) -> str:
        """Assets end up in the converted model, so none may lead to another of the host's files."""
        path = Path(os.path.realpath(self.path / "assets" / name))
        if not path.is_relative_to(self.path):
            advice = "if it is a link that you trust, copy the folder with `cp -RL`"
            raise self.error(f"its asset {name!r} lies outside its folder; {advice}")
        if not path.is_file():
            raise self.error(f"its asset {name!r} is missing, or is not a regular file")
        return str(path)
