op: gemm
implementations: []
inputs: {a: {shape: [13, 40]}, b: {shape: [40, 21]}, c: {shape: [21]}}
attrs: {alpha: 0.5, beta: 2}
