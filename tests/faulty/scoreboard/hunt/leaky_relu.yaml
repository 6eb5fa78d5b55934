op: leaky_relu
implementations: []
inputs: {x: {shape: [5, 67]}}
attrs: {alpha: 0.1}
