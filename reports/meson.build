reports_sources = files(
  'console.c',
  'environment.c',
  'json.c',
  'junit.c',
  'output.c',
  'terminal.c',
  'verdict.c',
)
reports_needs = [result_dep, cjson]
reports_dep = declare_dependency(
  link_with: static_library('reports', reports_sources, dependencies: reports_needs),
  dependencies: reports_needs,
)
