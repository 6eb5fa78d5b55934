# Reductions whose attributes do not fit their input. Each must be refused.
expect: {error: {kind: invalid_argument}}
inputs: {x: {shape: [2, 3]}}
cases:
  - name: reduce-axes
    matrix:
      op: [reduce_sum, reduce_mean, reduce_max, reduce_min, reduce_prod, reduce_l1, reduce_l2, reduce_log_sum_exp]
      axes: [[2], [-3], [1, -1]]
    op: $op
    attrs: {axes: $axes}
    rules:
      - when: {impl: onnxruntime, version: "<1.27", axes: 1x-1}
        xfail: {reason: It takes an axis that is named twice, as: [missing_error]}

  - name: axis
    matrix:
      op: [arg_max, arg_min, cum_sum]
      axis: [2, -3]
    op: $op
    attrs: {axis: $axis}

  - name: nothing-to-choose
    matrix: {op: [arg_max, arg_min]}
    op: $op
    inputs: {x: {shape: [2, 0]}}
    attrs: {axis: 1}

  - name: top-k
    op: top_k
    matrix: {attrs: [{name: too-many, k: 4}, {name: negative, k: -1}, {name: axis, k: 1, axis: 2}]}
    attrs: $attrs
