cases:
  - {op: custom.fused-norm}
  - {op: custom.f, inputs: {x: {shape: [2]}}, outputs: {y: {shape: [2]}}}
  - {op: custom.f, baseline: cpu}
  - {op: custom.f, baseline: none, inputs: {x: {shape: [2]}}}
  - {op: custom.f, baseline: none, inputs: {x: {shape: [2]}}, outputs: {y: {dtype: f16}}}
  - op: custom.f
    baseline: none
    inputs: {x: [{shape: [2]}], w.0: {shape: [2]}}
    outputs: {y: {shape: [2]}}
    attrs: {x: 1}
  - op: custom.f
    baseline: none
    inputs: {x: {shape: [2]}}
    outputs: {y: {shape: [2]}}
    expect: {outputs: {y: [1, 2]}}
  - op: custom.f
    baseline: none
    inputs: {x: {shape: [2]}}
    outputs: {y: {shape: [3], write: inplace}, z: {write: {inplace: w}}}
    attrs: {names: [a, b]}
  - op: custom.f
    baseline: none
    inputs: {x: {shape: [2]}}
    outputs: {y: {shape: [3], write: inplace}}
  - {op: relu, inputs: {x: {shape: [2]}}, post: [{op: custom.f}]}
