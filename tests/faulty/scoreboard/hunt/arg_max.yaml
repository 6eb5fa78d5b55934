op: arg_max
implementations: []
inputs: {x: {shape: [4, 7, 50]}}
attrs: {axis: -1, keepdims: false}
