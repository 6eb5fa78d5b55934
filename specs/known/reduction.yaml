# The smallest case of each fault found in a library's reductions. Every expected value is right.
cases:
  - name: maximum-of-nan
    op: reduce_max
    inputs: {x: {values: [[1], [.nan], [2]]}}
    attrs: {axes: [0]}
    expect: {outputs: {y: [.nan]}}
    rules:
      - {when: &onednn {impl: onednn, version: "<3.14"}, xfail: &passes-over {reason: It passes over NaN, strict: false}}
      - {when: &onnxruntime {impl: onnxruntime, version: "<1.27"}, xfail: *passes-over}

  - name: index-of-nan
    op: arg_max
    inputs: {x: {values: [[1, 1], [.nan, 0]]}}
    expect: {outputs: {y: [1, 0]}}
    rules: [{when: *onnxruntime, xfail: It passes over NaN}]

  - name: maximum-of-minus-infinity
    op: reduce_max
    inputs: {x: {values: [-.inf, -.inf]}}
    expect: {outputs: {y: [-.inf]}}
    rules: [{when: *onednn, xfail: It starts from the lowest finite number}]

  - name: maximum-of-no-integers
    op: reduce_max
    dtype: i32
    inputs: {x: {shape: [0]}}
    expect: {outputs: {y: [-2147483648]}}
    rules: [{when: *onnxruntime, xfail: It gives 0}]

  - name: log-sum-exp-after-minus-infinity
    op: reduce_log_sum_exp
    inputs: {x: {values: [[-.inf, -200], [-.inf, -200]]}}
    attrs: {axes: [1]}
    expect: {outputs: {y: [-200, -200]}}
    rules: [{when: *onnxruntime, xfail: A leading minus infinity spoils its maximum}]

  # The value is 1 + ln(1 + 6 / e), or 2.17.
  - name: log-sum-exp-of-integers
    op: reduce_log_sum_exp
    dtype: i32
    inputs: {x: {values: [1, 0, 0, 0, 0, 0, 0]}}
    expect: {outputs: {y: [2]}}
    rules: [{when: *onnxruntime, xfail: It truncates each exponential to an integer}]

  - name: top-k-of-nan
    op: top_k
    inputs: {x: {values: [1, .nan]}}
    attrs: {k: 1}
    expect: {outputs: {y: [.nan], indices: [1]}}
    rules: [{when: *onnxruntime, xfail: It passes over NaN}]

  - name: top-k-of-no-rows
    op: top_k
    inputs: {x: {shape: [0, 2]}}
    attrs: {k: 1}
    rules: [{when: *onnxruntime, xfail: {reason: It divides by the number of rows, as: [crash], strict: false}}]
