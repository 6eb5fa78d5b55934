# Norms and attention whose tensors or attributes do not fit together. Each must be refused.
expect: {error: {kind: invalid_argument}}
cases:
  - name: log-softmax-axis
    op: log_softmax
    matrix: {axis: [2, -3]}
    inputs: {x: {shape: [2, 3]}}
    attrs: {axis: $axis}

  - name: scale-of-another-length
    matrix: {norm: [layer_norm, rms_norm]}
    op: $norm
    inputs: {x: {shape: [2, 6]}, scale: {shape: [5]}}

  - name: norm-axis
    matrix: {norm: [layer_norm, rms_norm], axis: [2, -3]}
    op: $norm
    inputs: {x: {shape: [2, 6]}, scale: {shape: [6]}}
    attrs: {axis: $axis}

  - name: groups-do-not-divide
    op: group_norm
    inputs: {x: {shape: [2, 6, 5]}, scale: {shape: [6]}, bias: {shape: [6]}}
    attrs: {num_groups: 4}

  - name: instance-bias-too-short
    op: instance_norm
    inputs: {x: {shape: [2, 6, 5]}, scale: {shape: [6]}, bias: {shape: [5]}}

  - name: batch-mean-too-short
    op: batch_norm
    inputs: {x: {shape: [2, 6, 5]}, scale: &six {shape: [6]}, bias: *six, mean: {shape: [5]}, var: *six}

  - name: lrn-without-a-window
    op: lrn
    inputs: {x: {shape: [1, 6, 3, 3]}}
    attrs: {size: 0}

  - name: attention-shapes
    op: attention
    matrix:
      wrong:
        - {name: head-size, k: [2, 4, 5, 7], v: [2, 4, 5, 8]}
        - {name: heads, k: [2, 3, 5, 8], v: [2, 3, 5, 8]}
        - {name: values, k: [2, 4, 5, 8], v: [2, 4, 6, 8]}
    inputs: {q: {shape: [2, 4, 3, 8]}, k: {shape: $wrong.k}, v: {shape: $wrong.v}}
    rules:
      - when: {impl: torch, version: "<2.14", wrong: values}
        xfail:
          reason: It does not compare the lengths of k and v, and reads past the end of k
          as: [missing_error, memory]
          strict: false

  - name: attention-mask-too-long
    op: attention
    inputs: {q: &heads {shape: [2, 4, 3, 8]}, k: *heads, v: *heads, mask: {shape: [3, 4]}}

  - name: past-key-alone
    op: attention
    inputs: {q: *heads, k: *heads, v: *heads, past_key: *heads}

  - name: rotary-table-too-narrow
    op: rotary_embedding
    inputs: {x: *heads, cos: {shape: [2, 3, 3]}, sin: {shape: [2, 3, 3]}}
