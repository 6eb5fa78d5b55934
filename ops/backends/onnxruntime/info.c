#include "operator/implementation.h"

static const OptionDecl options[] = {
    {{"opset", ATTR_INT, "the ONNX opset of the model"}},
    {{0}},
};

const Implementation onnxruntime_implementation = {
    .name = "onnxruntime",
    .summary = "ONNX Runtime on the CPU",
    .on_request = true,
    .module = "python/python.so",
    .how_to_get = "this version of opspec does not have it yet",
    .options = options,
};
