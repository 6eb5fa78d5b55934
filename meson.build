project(
  'opspec',
  'c',
  version: '0.2.0',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'warning_level=2', 'optimization=3', 'debug=true'],
)

fs = import('fs')
cc = meson.get_compiler('c')

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DOPSPEC_VERSION="@0@"'.format(meson.project_version()),
  # Fills and references must give the same bits with and without fused multiply-add.
  '-ffp-contract=off',
  # Neither changes a value; both let loops with sqrt and comparisons vectorise.
  '-fno-math-errno',
  '-fno-trapping-math',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  '-Wvla',
  '-Wformat=2',
  '-Wno-format-nonliteral',
  '-Wno-missing-field-initializers',
  language: 'c',
)

libm = cc.find_library('m')
libdl = cc.find_library('dl', required: false)
cjson = dependency('libcjson')
pcre2 = dependency('libpcre2-8')
utf8proc = dependency('libutf8proc')
xxhash = dependency('libxxhash')
yaml = dependency('yaml-0.1')
cc.has_header('Random123/philox.h', required: true)

includes = include_directories('.', 'runner', 'runner/include')

# The program is installed here, and what it loads lies around it just as in the build folder.
home = get_option('libdir') / 'opspec'
backends_home = home / 'ops/backends'
# A module looks for its vendor's library in the home's lib/ first.
vendor_rpath = '$ORIGIN/../../../lib'

subdir('runner')
subdir('ops')
subdir('reports')

opspec = executable(
  'opspec',
  cli_sources,
  c_args: '-DOPSPEC_IMPORTERS="@0@"'.format(', '.join(importers)),
  dependencies: [lane_dep, shrink_dep, scheduler_dep, worker_dep, reports_dep, ops_dep],
  install: true,
  install_dir: home,
)

subdir('tools/package')
subdir('tools/schemas')
subdir('tests')
