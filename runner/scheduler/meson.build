scheduler_sources = files(
  'child.c',
  'scheduler.c',
)
scheduler_needs = [wire_dep]
scheduler_dep = declare_dependency(
  link_with: static_library('scheduler', scheduler_sources, dependencies: scheduler_needs),
  dependencies: scheduler_needs,
)
