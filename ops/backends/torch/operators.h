// What torch and torch-cuda have.
#pragma once

#define TORCH_OPERATORS                                                                            \
    "dynamic_quantize scaled_matmul "                                                              \
    "abs add affine_grid allclose arg_max arg_min attention average_pool batch_norm cast ceil "    \
    "cache_write merge_attention paged_attention varlen_attention "                                \
    "clip concat conv conv_transpose cos cum_sum dequantize_linear div elu equal erf exp "         \
    "expand floor gather gelu gemm global_average_pool greater grid_sample group_norm "            \
    "hard_sigmoid hard_swish identity instance_norm layer_norm leaky_relu less log "               \
    "log_softmax lrn matmul max max_pool min mish mod mul neg pad pow prelu quantize_linear "      \
    "reciprocal reduce_l1 reduce_l2 reduce_log_sum_exp reduce_max reduce_mean reduce_min "         \
    "reduce_prod reduce_sum relu reshape resize rms_norm round rsqrt scatter_elements sigmoid "    \
    "sin slice softmax softplus sparse_matmul spatial_transformer split sqrt sub sum swish "       \
    "tanh top_k transpose where "                                                                  \
    "cross_entropy einsum gated_delta_rule gather_nd grouped_matmul moe_route scatter_nd "         \
    "selective_scan trilu"
