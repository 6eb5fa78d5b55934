worker_sources = files(
  'binding.c',
  'buffer.c',
  'fence.c',
  'mirror.c',
  'module.c',
  'stopwatch.c',
  'support.c',
  'worker.c',
)
hosted_worker_sources = worker_sources + files('call_json.c', 'hosted.c')
worker_needs = [wire_dep, libdl, dependency('threads')]
worker_dep = declare_dependency(
  link_with: static_library('worker', worker_sources, 'library.c', dependencies: worker_needs),
  dependencies: worker_needs,
)
