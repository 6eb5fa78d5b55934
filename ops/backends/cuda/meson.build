subdir('include/opspec')
cuda_own_includes = include_directories('include')

cuda_advice = 'install the CUDA Toolkit, 12 or later, and put nvcc on PATH'
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'), version: '>=12')

# For the modules of NVIDIA's libraries too.
cuda_device_dep = dependency('', required: false)
cuda_include_args = []
cuda_library_dirs = []

if nvcc.found()
  # nvcc may be a link or a wrapper, so only it knows where its toolkit is.
  foreach line : run_command(nvcc, '--dryrun', '-E', '-x', 'cu', '/dev/null', check: false).stderr().split('\n')
    foreach word : line.startswith('#$ INCLUDES=') or line.startswith('#$ LIBRARIES=') ? line.split('"') : []
      if word.startswith('-I')
        cuda_include_args += ['-isystem', word.substring(2)]
      elif word.startswith('-L') and not word.endswith('stubs')
        cuda_library_dirs += word.substring(2)
      endif
    endforeach
  endforeach

  # Static, so that a copy of the build needs only the driver.
  cudart = cc.find_library('cudart_static', dirs: cuda_library_dirs, static: true, required: get_option('cuda'))
  if cudart.found()
    cuda_device_dep = declare_dependency(
      sources: files('device.c'),
      compile_args: cuda_include_args,
      include_directories: [includes, cuda_own_includes],
      link_args: '-Wl,--exclude-libs,libcudart_static.a',
      dependencies: [cudart, libdl, cc.find_library('rt'), dependency('threads')],
    )
  endif
endif

if cuda_device_dep.found()
  summary('cuda', [true, nvcc.version()], bool_yn: true, list_sep: ' ', section: 'Back ends')
else
  summary('cuda', [false, cuda_advice], bool_yn: true, list_sep: ': ', section: 'Back ends')
endif
