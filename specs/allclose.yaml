op: allclose
tags: [quick]
cases:
  - name: known-answers
    matrix:
      dtype: [f64, f32, f16, bf16]
      pair:
        - {name: on-atol, a: 1.5, b: 1, rtol: 0, atol: 0.5, slack: 0, close: true}
        - {name: past-atol, a: 1.5, b: 1, rtol: 0, atol: 0.499999999999, slack: 0, close: false}
        - {name: slack-adds, a: 1.5, b: 1, rtol: 0.125, atol: 0.125, slack: 0.25, close: true}
        - {name: rtol-scales-b, a: 1, b: 2, rtol: 0.5, atol: 0, slack: 0, close: true}
        - {name: not-a, a: 2, b: 1, rtol: 0.5, atol: 0, slack: 0, close: false}
        - {name: negative-b, a: -1, b: -2, rtol: 0.5, atol: 0, slack: 0, close: true}
        - {name: rtol-in-f64, a: 1, b: 2, rtol: 0.499999999999, atol: 0, slack: 0, close: false}
        - {name: signed-zeros, a: -0.0, b: 0, rtol: 0, atol: 0, slack: 0, close: true}
        - {name: same-infinity, a: -.inf, b: -.inf, rtol: 0, atol: 0, slack: 0, close: true}
        - {name: other-infinity, a: .inf, b: -.inf, rtol: 1, atol: 1, slack: 0, close: false}
        - {name: infinite-b, a: 1, b: .inf, rtol: 1, atol: 1, slack: 0, close: false}
    dtype: $dtype
    inputs: {a: {values: [$pair.a]}, b: {values: [$pair.b]}}
    attrs: {rtol: $pair.rtol, atol: $pair.atol, slack: $pair.slack}
    expect: {outputs: {y: $pair.close}}
    rules:
      - when: {impl: [torch, torch-cuda], version: "<2.11", dtype: [f32, f16, bf16], pair: [past-atol, rtol-in-f64]}
        xfail: It rounds the limit to the tensors' type

  - name: nan
    matrix:
      a: [1, .nan]
      b: [1, .nan]
      equal_nan: [false, true]
    inputs: {a: {values: [2, $a]}, b: {values: [2, $b]}}
    attrs: {equal_nan: $equal_nan}

  # A reduction must see every element: the first, one in the middle and the last.
  - name: one-difference
    matrix:
      n: [1, 2, 31, 32, 33, 255, 256, 257, 1023, 1024, 1025, 4099, 65537]
      halves: [0, 1, 2]
      b: [{name: same, value: 3, close: true}, {name: differs, value: 4, close: false}]
    inputs:
      a: {shape: [$n], fill: {constant: 3}}
      b: {shape: [$n], fill: {constant: 3}, set: [{at: ["$((n - 1) * halves / 2)"], value: $b.value}]}
    expect: {outputs: {y: $b.close}}

  - name: layouts
    matrix:
      a: &layouts [contiguous, channels_last, strided, view, unaligned, nChw8c]
      b: *layouts
      last: [{name: same, value: 215, close: true}, {name: differs, value: 216, close: false}]
    inputs:
      a: {shape: [2, 9, 3, 4], layout: $a, fill: {ramp: [0, 1]}}
      b: {shape: [2, 9, 3, 4], layout: $b, fill: {ramp: [0, 1]}, set: [{at: [1, 8, 2, 3], value: $last.value}]}
    expect: {outputs: {y: $last.close}}

  - name: broadcasts
    matrix:
      a: &shapes [[], [5], [3, 1], [4, 3, 5], [0, 1, 1, 1]]
      b: *shapes
      atol: [0.5, 1]
    inputs:
      a: {shape: $a, fill: {uniform: [0, 1]}}
      b: {shape: $b, fill: {uniform: [0, 1]}}
    attrs: {atol: $atol}

  # Each element is close only to those that broadcasting pairs it with.
  - name: broadcast-pairs
    matrix:
      pair:
        - {name: a-by-row, a: &column [[1], [2]], b: &rows [[1, 1, 1], [2, 2, 2]]}
        - {name: b-by-row, a: *rows, b: *column}
        - {name: a-by-column, a: &row [1, 2, 3], b: &columns [[1, 2, 3], [1, 2, 3]]}
        - {name: b-by-column, a: *columns, b: *row}
    inputs: {a: {values: $pair.a}, b: {values: $pair.b}}
    expect: {outputs: {y: true}}

  - name: types
    matrix:
      a: &types [f64, f32, f16, bf16, i64, i32, i8, u8]
      b: *types
      atol: [{name: enough, value: 1, close: true}, {name: short, value: 0.5, close: false}]
    inputs: {a: {values: [0, 5, 100], dtype: $a}, b: {values: [0, 6, 100], dtype: $b}}
    attrs: {atol: $atol.value}
    expect: {outputs: {y: $atol.close}}

  - name: data-left-to-the-operator
    matrix:
      dtype: [f64, f32, f16, bf16]
      n: [1, 33, 1025]
    dtype: $dtype
    inputs: {a: {shape: [$n]}, b: {shape: [$n]}}
