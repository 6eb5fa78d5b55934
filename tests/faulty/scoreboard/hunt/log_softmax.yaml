op: log_softmax
implementations: []
inputs: {x: {shape: [16, 100]}}
