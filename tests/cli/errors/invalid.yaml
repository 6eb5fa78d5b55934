implementations: [cpu, onednn]
cases:
  - name: unexpected
    op: softmax
    matrix: {axis: [0, 2]}
    inputs: {x: {shape: [2, 3]}}
    attrs: {axis: $axis}
  - name: expected-of-one
    op: softmax
    inputs: {x: {shape: [2], dtype: c64}}
    rules: [{when: {impl: cpu}, expect: {error: true}}]
  - name: excused
    op: softmax
    inputs: {x: {shape: [2], dtype: c64}}
    rules:
      - {when: {impl: cpu}, skip: it cannot}
      - {when: {impl: onednn, version: "<4"}, expect: {error: true}}
  - op: arg_max
    direction: backward
    inputs: {x: {shape: [2]}}
  - op: concat
    inputs: {x: [{shape: [2]}]}
