# What must stay cheap however little or much a run is asked for. workloads.py runs each case.
implementations: [cpu]
cases:
  - {name: tiny, op: relu, inputs: {x: {shape: [8]}}}

  # A fault that only some data show takes thousands of seeds to find.
  - name: three-versions-agree
    op: spatial_transformer
    matrix: {dtype: [f32, f64], direction: [forward, backward]}
    dtype: $dtype
    direction: $direction
    attrs: {size: [10, 10]}
    inputs: {x: {shape: [1, 5, 10, 10]}, theta: {shape: [1, 2, 3]}}

  # These two have the same shapes, so that the cost of a case is the same.
  - name: hundred-thousand
    op: relu
    matrix: {rows: {from: 1, to: 10}, columns: {from: 1, to: 100}, seed: {from: 1, to: 100}}
    seed: $seed
    inputs: &small {x: {shape: [$rows, $columns]}}

  - name: million
    op: relu
    matrix: {rows: {from: 1, to: 10}, columns: {from: 1, to: 100}, seed: {from: 1, to: 1000}}
    seed: $seed
    inputs: *small
