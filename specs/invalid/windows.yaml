# Matrices, windows and grids that do not fit. Each must be refused.
expect: {error: {kind: invalid_argument}}
cases:
  - name: gemm
    op: gemm
    matrix:
      fault:
        - {name: inner-sizes, b: [4, 5], c: [5]}
        - {name: addend-too-long, b: [3, 5], c: [6]}
        - {name: addend-widens-y, b: [3, 1], c: [2, 5]}
    inputs: {a: {shape: [2, 3]}, b: {shape: $fault.b}, c: {shape: $fault.c}}

  - name: conv
    op: conv
    matrix:
      fault:
        - {name: channels, w: [6, 3, 3], b: [6], group: 1, stride: 1}
        - {name: groups, w: [5, 2, 3], b: [5], group: 2, stride: 1}
        - {name: bias, w: [6, 4, 3], b: [5], group: 1, stride: 1}
        - {name: kernel-too-long, w: [6, 4, 9], b: [6], group: 1, stride: 1}
        - {name: negative-stride, w: [6, 4, 3], b: [6], group: 1, stride: -1}
    inputs: {x: {shape: [1, 4, 5]}, w: {shape: $fault.w}, b: {shape: $fault.b}}
    attrs: {group: $fault.group, strides: [$fault.stride]}
    rules:
      - when: {impl: onnxruntime, version: "<1.27", fault: bias}
        xfail: {reason: It reads past the end of b, as: [missing_error, crash], strict: false}

  - name: conv-transpose
    op: conv_transpose
    matrix:
      fault:
        - {name: channels, w: [3, 2, 3], pads: [0, 0]}
        - {name: all-padding, w: [4, 2, 3], pads: [5, 5]}
    inputs: {x: {shape: [1, 4, 5]}, w: {shape: $fault.w}}
    attrs: {pads: $fault.pads}

  - name: pool
    matrix: {op: [max_pool, average_pool], kernel: [0, -2]}
    op: $op
    inputs: {x: {shape: [1, 2, 5, 5]}}
    attrs: {kernel_shape: [2, $kernel]}

  - name: grid
    op: grid_sample
    matrix: {grid: [[3, 4, 4, 2], [2, 4, 4, 3], [2, 4, 2]]}
    inputs: {x: {shape: [2, 1, 4, 4]}, grid: {shape: $grid}}

  - name: theta
    op: affine_grid
    inputs: {theta: {shape: [2, 2, 3]}}
    attrs: {size: [2, 1, 4]}
