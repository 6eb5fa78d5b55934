"""The fused operators as whole graphs, which ONNX Runtime optimises and fuses."""

import io
import warnings

import fused_frameworks
import onnxruntime
import torch

ARRAYS = "torch"
start = fused_frameworks.start


def _export(function, tensors, attrs):
    """Gives a session, or else why there is none."""

    class Model(torch.nn.Module):
        def forward(self, *inputs):
            return function(**dict(zip(tensors, inputs, strict=True)), **attrs)

    graph, options = io.BytesIO(), onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            inputs = tuple(tensors.values())
            torch.onnx.export(Model(), inputs, graph, input_names=list(tensors), dynamo=False)
        return onnxruntime.InferenceSession(graph.getvalue(), options)
    except Exception as error:
        return str(error)


def _as_graph(function):
    sessions = {}

    def run(**arguments):
        tensors = {name: t for name, t in arguments.items() if torch.is_tensor(t)}
        attrs = {name: value for name, value in arguments.items() if name not in tensors}
        if any(tensor.dtype == torch.bfloat16 for tensor in tensors.values()):
            raise NotImplementedError("ONNX Runtime computes nothing in bf16 on a CPU")
        key = str([(t.shape, t.dtype) for t in tensors.values()])
        if key not in sessions:
            sessions[key] = _export(function, tensors, attrs)
        if isinstance(session := sessions[key], str):
            raise NotImplementedError(session)
        feeds = {each.name: tensors[each.name].numpy() for each in session.get_inputs()}
        return tuple(map(torch.from_numpy, session.run(None, feeds)))

    return run


globals().update(fused_frameworks.kernels(_as_graph, backward=False))
