op: softmax
tolerence: {atol: -1}
cases:
  - input: {x: {shape: [2, 3]}}
    attrs: {axis: 2}
  - inputs: {x: {shap: [2], values: [1, 2, 3]}}
    tolerance: exact
