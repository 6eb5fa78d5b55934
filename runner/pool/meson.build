pool_sources = files(
  'child.c',
  'pool.c',
)
pool_needs = [wire_dep]
pool_dep = declare_dependency(
  link_with: static_library('pool', pool_sources, dependencies: pool_needs),
  dependencies: pool_needs,
)
