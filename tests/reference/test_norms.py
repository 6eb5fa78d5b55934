import numpy as np
import torch
from torch.nn import functional

from reference.peers import NARROW, Example, agrees, by_onnxruntime, by_torch, from_torch, to_torch


def draw_dtype(draw):
    return draw.choice([np.float64, np.float64, *NARROW])


def draw_channels(draw, shape, dtype):
    x = (draw.array(shape) * draw.choice([0.01, 1, 10]) + draw.choice([0, 3])).astype(dtype)
    return {"x": x, "scale": draw.array([shape[1]], dtype), "bias": draw.array([shape[1]], dtype)}


@agrees
def test_log_softmax(draw):
    shape = draw.shape(ranks=(1, 4), long=1500)
    axis = draw.axis(shape)
    x = draw.array(shape) * draw.choice([1, 10]) + draw.choice([0, 800, -800])
    if draw.flag():
        x.flat[0] = draw.choice([-np.inf, np.nan])
    inputs = {"x": x.astype(draw_dtype(draw))}
    yield from by_torch(draw, "log_softmax", lambda x: x.log_softmax(axis), inputs, {"axis": axis})


@agrees
def test_layer_norm_and_rms_norm_with_broadcast_parameters(draw):
    shape = draw.shape(ranks=(1, 4), long=300)
    attrs = {"axis": draw.axis(shape), "epsilon": draw.choice([1e-5, 0.3])}
    over = shape[attrs["axis"] :]
    inputs = {"x": draw.array(shape) + 2, "scale": draw.array(draw.part_of(shape))}

    def rms_norm(x, scale):
        return functional.rms_norm(x, over, eps=attrs["epsilon"]) * scale

    def layer_norm(x, scale, bias):
        return functional.layer_norm(x, over, eps=attrs["epsilon"]) * scale + bias

    yield from by_torch(draw, "rms_norm", rms_norm, inputs, attrs)
    inputs = inputs | {"bias": draw.array(draw.part_of(shape))}
    yield from by_torch(draw, "layer_norm", layer_norm, inputs, attrs)
    _, mean, rstd = torch.native_layer_norm(
        to_torch(inputs["x"]), over, None, None, attrs["epsilon"]
    )
    outputs = {"mean": from_torch(mean), "inv_std_dev": from_torch(rstd)}
    yield Example("layer_norm", inputs, outputs, attrs)


@agrees
def test_group_norm_and_instance_norm(draw):
    shape, groups = draw.shape(ranks=(3, 5), sizes=(2, 4), long=100), draw.integer(1, 3)
    shape[1] *= groups
    inputs = draw_channels(draw, shape, draw.choice([np.float64, np.float32]))

    def group_norm(x, scale, bias):
        return functional.group_norm(x, groups, scale, bias)

    def instance_norm(x, scale, bias):
        return functional.instance_norm(x, weight=scale, bias=bias)

    yield from by_torch(draw, "group_norm", group_norm, inputs, {"num_groups": groups})
    yield from by_torch(draw, "instance_norm", instance_norm, inputs)


@agrees
def test_batch_norm(draw):
    shape, training = draw.shape(ranks=(2, 5), sizes=(2, 4), long=600), draw.flag()
    inputs, attrs = draw_channels(draw, shape, np.float64), {"training_mode": training}
    old = {"mean": draw.array([shape[1]]), "var": draw.array([shape[1]]) ** 2}
    mean, var = torch.tensor(old["mean"]), torch.tensor(old["var"])

    def batch_norm(x, scale, bias):
        return functional.batch_norm(x, mean, var, scale, bias, training, momentum=0.1)

    for example in by_torch(draw, "batch_norm", batch_norm, inputs, attrs):
        example.inputs = example.inputs | old
        yield example
    if training:
        fresh = inputs["x"].var(axis=(0, *range(2, len(shape))))
        outputs = {"running_mean": mean.numpy(), "running_var": 0.9 * old["var"] + 0.1 * fresh}
        yield Example("batch_norm", inputs | old, outputs, attrs)


@agrees
def test_lrn(draw):
    shape = draw.shape(ranks=(4, 4), long=40)
    attrs = {
        "size": draw.integer(1, 7),
        "alpha": 0.5,
        "beta": draw.choice([0.75, 1.5]),
        "bias": 2.0,
    }

    # PyTorch's even windows lean the other way.
    def lrn(x):
        return functional.local_response_norm(x.flip(1), *attrs.values()).flip(1)

    yield from by_torch(draw, "lrn", lrn, {"x": draw.array(shape)}, attrs)
    if attrs["size"] % 2:
        inputs = {"x": draw.array(shape, np.float32)}
        outputs = {"y": by_onnxruntime("LRN", inputs, attrs)}
        yield Example("lrn", inputs, outputs, attrs, {"precision": {"algorithm": "one_pass"}})
