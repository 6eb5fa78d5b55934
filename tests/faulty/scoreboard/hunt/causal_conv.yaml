op: custom.causal_conv
implementations: []
baseline: causal_conv_baseline
inputs: {x: {shape: [6, 40]}, weight: {shape: [6, 4]}}
outputs: {y: {}, state: {}}
