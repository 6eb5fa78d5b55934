# For test_adapters.py: by library, a case's keys and what must come of it.

# The result's `kernel`.
plans:
  cudnn:
    "op: identity, inputs: {x: {shape: [], dtype: f16}}, outputs: {y: {dtype: f32}}": cudnnTransformTensor
    "op: relu, direction: backward, inputs: {x: {shape: [2, 3, 4, 5, 6], layout: view}}": cudnnActivationForward cudnnActivationBackward
    "op: softmax, attrs: {axis: 1}, inputs: {x: {shape: [2, 3, 4, 5], layout: channels_last}}": cudnnSoftmaxForward
    "op: sum, dtype: f16, precision: {intermediates: f16}, inputs: {x: [{shape: [2]}, {shape: [2]}, {shape: []}]}": cudnnAddTensor
    "op: resize, attrs: {mode: linear, sizes: [1, 2, 9]}, inputs: {x: {shape: [1, 2, 4]}}": cudnnSpatialTfSamplerForward
  cublas:
    "op: matmul, inputs: {a: {shape: [4]}, b: {shape: [4], layout: strided}}": cublasGemmStridedBatchedEx_64
    "op: matmul, dtype: i8, inputs: {a: {shape: [4, 8]}, b: {shape: [8, 4]}}": cublasGemmStridedBatchedEx_64
    "op: matmul, precision: {operands: tf32}, inputs: {a: {shape: [2, 3]}, b: {shape: [3, 4]}}": cublasGemmStridedBatchedEx_64 CUBLAS_COMPUTE_32F_FAST_TF32
    "op: matmul, precision: {operands: tf32}, dtype: f64, inputs: {a: {shape: [2, 3]}, b: {shape: [3, 4]}}": cublasGemmStridedBatchedEx_64
  cusparse:
    "op: sparse_matmul, dtype: c128, inputs: {a: {shape: [2, 3], sparse: {format: csr, density: 1}}, b: {shape: [3, 4]}}": CUSPARSE_SPMM_ALG_DEFAULT
    "op: sparse_matmul, options: {kernel: alg2}, inputs: {a: {shape: [2, 3], sparse: {format: csr, density: 1}}, b: {shape: [3, 4]}}": CUSPARSE_SPMM_CSR_ALG2
    "op: sparse_matmul, options: {deterministic: true}, inputs: {a: {shape: [2, 3], sparse: {format: coo, density: 1}}, b: {shape: [3, 4]}}": CUSPARSE_SPMM_COO_ALG2
    "op: sparse_matmul, options: {deterministic: true, kernel: ALG3}, inputs: {a: {shape: [2, 3], sparse: {format: csr, density: 1}}, b: {shape: [3, 4]}}": CUSPARSE_SPMM_CSR_ALG3

# A part of the message of an `unsupported` result.
skips:
  cudnn:
    "op: relu, inputs: {x: {shape: [2, 0]}}": "cudnnSetTensorNdDescriptor: CUDNN_STATUS_BAD_PARAM"
    "op: relu, inputs: {x: {shape: [2, 3], layout: {strides: [1, 1]}}}": negative or overlap
    "op: relu, inputs: {x: {shape: [3], layout: {strides: [-1], offset: 2}}}": negative or overlap
    "op: relu, inputs: {x: {shape: [1, 3], layout: {strides: [3000000000, 1]}}}": strides as int
    "op: relu, options: {kernel: fft}, inputs: {x: {shape: [3]}}": no algorithm for this case has "fft"
    "op: add, inputs: {a: {shape: [2, 1]}, b: {shape: [3]}}": only one of the operands
    "op: sum, dtype: f16, inputs: {x: [{shape: [2]}, {shape: [2]}, {shape: [2]}]}": "intermediates: f16"
    "op: softmax, inputs: {x: {shape: [2, 3, 4, 5], layout: channels_last}}": axes 0 to 2 of x as one
    "op: resize, attrs: {sizes: [1, 2, 9]}, inputs: {x: {shape: [1, 2, 4]}}": linear only
    "op: resize, attrs: {mode: linear, sizes: [1, 3, 4]}, inputs: {x: {shape: [1, 2, 4]}}": first two axes
    "op: resize, dtype: bf16, attrs: {mode: linear, sizes: [1, 2, 9]}, inputs: {x: {shape: [1, 2, 4]}}": "cudnnSetSpatialTransformerNdDescriptor: CUDNN_STATUS_BAD_PARAM"
    "op: spatial_transformer, attrs: {size: [2, 2]}, inputs: {x: {shape: [1, 1025, 2, 2]}, theta: {shape: [1, 2, 3]}}": at most 1024 channels
    "op: spatial_transformer, direction: backward, options: {deterministic: true}, attrs: {size: [2, 2]}, inputs: {x: {shape: [1, 1, 2, 2]}, theta: {shape: [1, 2, 3]}}": not deterministic
    "op: spatial_transformer, expect: {error: true}, attrs: {size: [2, 2]}, inputs: {x: {shape: [1, 1, 2, 2]}, theta: {shape: [2]}}": no argument that could say this
  cublas:
    "op: matmul, inputs: {a: {shape: [2, 3], layout: {strides: [9, 2]}}, b: {shape: [3, 4]}}": rows or the columns of a dense
    "op: matmul, dtype: i32, inputs: {a: {shape: [2, 3]}, b: {shape: [3, 4]}}": no product of i32
    "op: matmul, inputs: {a: {shape: [2, 3], dtype: f16}, b: {shape: [3, 4]}}": one type
    "op: matmul, dtype: bf16, direction: backward, inputs: {a: {shape: [5, 2, 3]}, b: {shape: [3, 4]}}": "intermediates: bf16"
  cusparse:
    "op: sparse_matmul, inputs: {a: {shape: [2, 3], sparse: {format: coo, indices: [[1, 0], [0, 0]]}, values: [1, 2]}, b: {shape: [3, 4]}}": entries in order
    "op: sparse_matmul, inputs: {a: {shape: [1, 1], sparse: {format: csr, indices: [[0, 0], [0, 0]]}, values: [1, 2]}, b: {shape: [1, 4]}}": "cusparseCreateCsr: CUSPARSE_STATUS_INVALID_VALUE"
    "op: sparse_matmul, options: {deterministic: true}, attrs: {adjoint_a: true}, inputs: {a: {shape: [3, 2], sparse: {format: coo, density: 1}}, b: {shape: [3, 4]}}": no deterministic product
    "op: sparse_matmul, options: {deterministic: true, kernel: ALG1}, inputs: {a: {shape: [2, 3], sparse: {format: coo, density: 1}}, b: {shape: [3, 4]}}": no algorithm for this case

# A part of the library's message for an invalid case.
refusals:
  cudnn:
    "op: spatial_transformer, attrs: {size: [4, -1]}, inputs: {x: {shape: [1, 1, 2, 2]}, theta: {shape: [1, 2, 3]}}": "cudnnSetTensorNdDescriptor: CUDNN_STATUS_BAD_PARAM"
