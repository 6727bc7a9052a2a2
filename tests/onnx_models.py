"""Small ONNX models for the tests of `hsym.load`, and their values in onnxruntime."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

import hsym


class Model:
    """`m.Relu(m.MatMul("x", weights))` adds nodes. An array or a list among the inputs becomes an initializer."""

    def __init__(self, shape, opset=17, dtype=np.float32):
        self.shape, self.opset, self.dtype = shape, opset, np.dtype(dtype)
        self.nodes, self.stored = [], []

    def __getattr__(self, operator):
        def add(*inputs, outputs=1, **attributes):
            names = [f"t{len(self.nodes)}_{k}" for k in range(outputs)]
            self.nodes.append(helper.make_node(operator, [self._name(x) for x in inputs], names, **attributes))
            return names[0] if outputs == 1 else names

        return add

    def _name(self, value):
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        array = array.astype(self.dtype) if array.dtype.kind == "f" else array
        self.stored.append(numpy_helper.from_array(array, f"c{len(self.stored)}"))
        return self.stored[-1].name

    def proto(self, *outputs):
        kind = helper.np_dtype_to_tensor_dtype(self.dtype)
        results = [helper.make_tensor_value_info(name, kind, None) for name in outputs or self.nodes[-1].output]
        given = [helper.make_tensor_value_info("x", kind, self.shape)]
        graph = helper.make_graph(self.nodes, "test", given, results, self.stored)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)], ir_version=9)


def runtime_values(model, points):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else str(model)
    session = onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])
    given = session.get_inputs()[0]
    shape = [n if isinstance(n, int) else 1 for n in given.shape]
    dtype = {"tensor(double)": np.float64, "tensor(float16)": np.float16}.get(given.type, np.float32)
    runs = [session.run(None, {given.name: point.reshape(shape).astype(dtype)}) for point in points]
    return np.array([np.concatenate([y.ravel() for y in run]) for run in runs], dtype=float)


def agrees(model, tolerance=2e-4):
    """Loads `model`, and compares it with onnxruntime at seeded points."""
    net = hsym.load(model)
    points = np.random.default_rng(0).normal(size=(4, net.inputs)).astype(np.float16).astype(float)
    np.testing.assert_allclose(net.evaluate(points), runtime_values(model, points), rtol=tolerance, atol=tolerance)
    return net
