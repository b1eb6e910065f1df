"""Running a TFLite model, or the part of it between two tensors, on LiteRT."""

import copy
import threading
from types import ModuleType
from typing import Any

import numpy as np

from birdmiml.errors import UserError

MISSING_EXTRA_MESSAGE = (
    "--embedder requires the embedder extra. In the birdmiml directory, run: "
    'pip install ".[embedder]"'
)
_STRUCTURE_BYTES = 2**20  # An estimate, of everything in a model but its weights.


class Graph:
    """The main graph of a TFLite model. Raises ValueError if `model_bytes` is not one."""

    def __init__(self, model_bytes: bytes) -> None:
        schema = _import_litert()[1]
        # The flatbuffer parser checks nothing, so LiteRT validates the file first.
        _import_litert()[0].Interpreter(model_content=model_bytes)
        self._model = schema.ModelT.InitFromPackedBuf(model_bytes)
        self._graph = self._model.subgraphs[0]
        (self.input_index,) = self._graph.inputs
        (self.output_index,) = self._graph.outputs

    def get_shape(self, index: int) -> tuple[int, ...]:
        """Return the declared shape of tensor `index`."""
        shape = self._graph.tensors[index].shape
        return () if shape is None else tuple(map(int, shape))

    def get_constant(self, index: int) -> np.ndarray:
        """Return a read-only view of the constant float32 tensor `index`."""
        buffer = self._model.buffers[self._graph.tensors[index].buffer]
        return buffer.data.view(np.float32).reshape(self.get_shape(index))

    def extract_function(
        self, input_index: int, output_index: int, input_shape: tuple[int, ...]
    ) -> "TensorFunction":
        """Return the operators, and only those, that compute one tensor from another."""
        import flatbuffers

        required_indices, graph = {output_index}, copy.copy(self._graph)
        graph.inputs, graph.outputs, graph.operators = [input_index], [output_index], []
        for operator in reversed(self._graph.operators):
            if (required_indices - {input_index}).intersection(operator.outputs):
                required_indices.update(operator.inputs)
                graph.operators.insert(0, operator)
        graph.tensors = [copy.copy(tensor) for tensor in graph.tensors]
        for index, tensor in enumerate(graph.tensors):
            tensor.buffer *= index in required_indices  # Buffer 0 is empty by convention.
        required_buffers = {tensor.buffer for tensor in graph.tensors}

        model = copy.copy(self._model)
        model.subgraphs, model.signatureDefs, model.metadata = [graph], None, None
        model.buffers = [
            buffer if index in required_buffers else type(buffer)()
            for index, buffer in enumerate(model.buffers)
        ]
        # A builder that starts small copies the weights each time it grows.
        weights = (buffer.data for buffer in model.buffers if buffer.data is not None)
        builder = flatbuffers.Builder(sum(map(len, weights)) + _STRUCTURE_BYTES)
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        return TensorFunction(bytes(builder.Output()), input_shape)


class TensorFunction(threading.local):
    """A model with one input of a fixed shape and one output, with one interpreter per thread."""

    def __init__(self, model_bytes: bytes, input_shape: tuple[int, ...]) -> None:
        self._model_bytes, self._input_shape = model_bytes, input_shape
        self._interpreter: Any = None

    def __call__(self, values: np.ndarray) -> np.ndarray:
        if self._interpreter is None:
            interpreter = _import_litert()[0].Interpreter(
                model_content=self._model_bytes, num_threads=1
            )
            self._input_index = interpreter.get_input_details()[0]["index"]
            self._output_index = interpreter.get_output_details()[0]["index"]
            interpreter.resize_tensor_input(self._input_index, self._input_shape)
            interpreter.allocate_tensors()
            self._interpreter = interpreter
        self._interpreter.set_tensor(self._input_index, values)
        self._interpreter.invoke()
        return self._interpreter.get_tensor(self._output_index)


def _import_litert() -> tuple[ModuleType, ModuleType]:
    try:
        from ai_edge_litert import interpreter, schema_py_generated
    except ImportError as error:
        raise UserError(MISSING_EXTRA_MESSAGE) from error
    return interpreter, schema_py_generated
