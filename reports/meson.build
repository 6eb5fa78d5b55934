subdir('page')

reports_sources = files(
  'axes.c',
  'changes.c',
  'console.c',
  'decode.c',
  'encode.c',
  'environment.c',
  'fields.c',
  'groups.c',
  'html.c',
  'json.c',
  'junit.c',
  'kind.c',
  'markdown.c',
  'merge.c',
  'output.c',
  'reader.c',
  'scanner.c',
  'series.c',
  'shards.c',
  'terminal.c',
  'timings.c',
  'verdict.c',
  'wording.c',
)
reports_needs = [result_dep, cjson, xxhash]
reports_dep = declare_dependency(
  link_with: static_library('reports', reports_sources, report_page, dependencies: reports_needs),
  dependencies: reports_needs,
)
