operator_sources = files(
  'implementation.c',
  'infer.c',
  'operator.c',
)
operator_needs = [tensor_dep]
operator_dep = declare_dependency(
  link_with: static_library('operator', operator_sources, dependencies: operator_needs),
  dependencies: operator_needs,
)
