#include "operator/implementation.h"

static const OptionDecl options[] = {
    {{"opset", ATTR_INT, "the ONNX opset of the model"}},
    {{0}},
};

static const KnownFault known_faults[] = {
    {"nan", "erf log_softmax max_pool reduce_max reduce_min", "lose it"},
    {"nan", "arg_max arg_min top_k scatter_elements", "lose it"},
    {"no_keys", "attention", "give a mean of the hidden values"},
    {"unused_slots", "attention", "read them"},
    {0},
};

const Implementation onnxruntime_implementation = {
    .name = "onnxruntime",
    .summary = "ONNX Runtime on the CPU",
    .on_request = true,
    .is_script = true,
    .module = "python/source/adapters/ort.py",
    .how_to_get = "the source folder that it was built from has moved",
    .known_faults = known_faults,
    .options = options,
};
