operator_sources = files(
  'broadcast.c',
  'choice.c',
  'draft.c',
  'gemm.c',
  'implementation.c',
  'infer.c',
  'map.c',
  'model.c',
  'move.c',
  'operator.c',
  'outlet.c',
  'product.c',
  'reference.c',
  'rework.c',
  'rows.c',
  'sampler.c',
  'stencil.c',
  'steps.c',
  'sum.c',
  'taps.c',
  'terms.c',
  'window.c',
)
operator_needs = [tensor_dep]
operator_dep = declare_dependency(
  link_with: static_library('operator', operator_sources, dependencies: operator_needs),
  dependencies: operator_needs,
)
