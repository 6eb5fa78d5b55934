opspec: 1
op: softmax
cases:
  - name: misspelt
    input: {x: {shape: [2]}}
    attrs: {axes: -1}
    options: {thread: 2}
    implementations: [cpu, ondnn, mine]
  - name: misplaced
    shape: [2]
    inputs: {q: {shape: [2]}, x: {shap: [2]}}
    tolerance: {atoll: 1}
  - name: misspelt
    op: sofmax
    seed: 1
    seed: 2
---
inputs: {x: {shape: [2]}}
---
opspec: 2
