op: custom.standardise
implementations: []
baseline: standardise_baseline
inputs: {x: {shape: [32, 20]}}
attrs: {epsilon: 1e-5}
