op: softmax
implementations: []
inputs: {x: {shape: [8, 100]}}
