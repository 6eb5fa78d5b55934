# Operands that do not fit each other, for the element-wise operators and the conversions.
expect: {error: {kind: invalid_argument}}
cases:
  - name: no-broadcast
    matrix:
      op: [sub, mul, div, pow, min, max, equal, less, greater]
      b: [[2], [3, 3], [0]]
    op: $op
    inputs: {a: {shape: [2, 3]}, b: {shape: $b}}

  - name: slopes
    op: prelu
    inputs: {x: {shape: [2, 3, 4]}, slope: {shape: [2, 1]}}

  - name: condition
    op: where
    inputs: {condition: {shape: [2]}, a: {shape: [3]}, b: {shape: [3]}}

  - name: scales
    matrix:
      f: [{name: quantize, op: quantize_linear, x: f32}, {name: dequantize, op: dequantize_linear, x: i8}]
      scales:
        - {name: too-many, shape: [7], axis: 1, block: 0}
        - {name: no-such-axis, shape: [6], axis: 2, block: 0}
        - {name: too-few-blocks, shape: [4, 2], axis: 1, block: 2}
    op: $f.op
    inputs:
      x: {shape: [4, 6], dtype: $f.x}
      scale: {shape: $scales.shape, fill: {constant: 1}}
    attrs: {axis: $scales.axis, block_size: $scales.block}
