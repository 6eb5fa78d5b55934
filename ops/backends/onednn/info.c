#include "operator/implementation.h"

static const OptionDecl options[] = {
    {{"isa", ATTR_TEXT, "the best instruction set that it may use",
      .choices = "sse41 avx avx2 avx2_vnni avx2_vnni_2 avx512_core avx512_core_vnni "
                 "avx512_core_bf16 avx512_core_fp16 avx512_core_amx avx512_core_amx_fp16"},
     .process_wide = true},
    {{"kernel", ATTR_TEXT, "a part of the name of the kernel to use"}},
    {{0}},
};

static const KnownFault known_faults[] = {
    {"nan", "relu leaky_relu exp sigmoid clip hard_sigmoid min max greater", "lose it"},
    {"nan", "max_pool reduce_max reduce_min softmax log_softmax", "lose it"},
    {0},
};

const Implementation onednn_implementation = {
    .name = "onednn",
    .summary = "oneDNN 3",
    .operators =
        "abs add average_pool batch_norm cast clip concat conv conv_transpose "
        "dequantize_linear div elu equal exp gelu gemm global_average_pool greater "
        "group_norm hard_sigmoid hard_swish identity instance_norm layer_norm "
        "leaky_relu less log log_softmax lrn matmul max max_pool min mish mul neg prelu "
        "quantize_linear reciprocal reduce_l1 reduce_l2 reduce_max reduce_mean "
        "reduce_min reduce_prod reduce_sum relu resize rms_norm round scaled_matmul sigmoid slice "
        "softmax softplus sparse_matmul split sqrt sub sum swish tanh transpose where",
    .module = "onednn/onednn.so",
    .how_to_get =
        "install oneDNN 3, or put micromamba, mamba or conda on PATH, and run ./dev build",
    .known_faults = known_faults,
    .options = options,
};
