"""A model that is being built or rewritten."""

from __future__ import annotations

import dataclasses

from tflite_parse.graph.elements import Node, Signature, Tensor
from tflite_parse.graph.model_file import ModelFile


@dataclasses.dataclass
class Graph:
    """A subgraph. Tensors keep their indices; those that nothing uses are dropped on writing."""

    name: str
    tensors: list[Tensor] = dataclasses.field(default_factory=list)
    nodes: list[Node] = dataclasses.field(default_factory=list)
    inputs: tuple[int, ...] = ()
    outputs: tuple[int, ...] = ()

    def add(self, tensor: Tensor) -> int:
        self.tensors.append(tensor)
        return len(self.tensors) - 1


@dataclasses.dataclass
class Draft:
    graphs: list[Graph]
    signatures: list[Signature]
    description: str = ""
    metadata: list[tuple[str, memoryview | None]] = dataclasses.field(default_factory=list)

    @classmethod
    def of(cls, file: ModelFile) -> Draft:
        graphs = [
            Graph(name, file.tensors(index), list(nodes), *ends)
            for index, (name, _, nodes, *ends) in enumerate(file.subgraphs)
        ]
        with file.reading():
            metadata = [(m["name"], file.buffer(m["buffer"])) for m in file.root["metadata"]]
            return cls(graphs, list(file.signatures), file.root["description"], metadata)
