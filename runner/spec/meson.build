spec_sources = files(
)
spec_needs = [operator_dep, result_dep, pcre2, yaml]
spec_dep = declare_dependency(
  link_with: static_library('spec', spec_sources, dependencies: spec_needs),
  dependencies: spec_needs,
)
