foreach name, adapters : nvidia_adapters
  shared_module(
    'cardless_' + name,
    'cardless.c',
    name_prefix: '',
    dependencies: adapters,
    build_rpath: ':'.join(cuda_library_dirs),
  )
endforeach

if cmocka.found() and 'cublas' in nvidia_adapters
  program = executable(
    'cublas_product',
    'test_product.c',
    dependencies: [nvidia_adapters['cublas'], cmocka],
    build_rpath: ':'.join(cuda_library_dirs),
  )
  test('cublas/product', program, protocol: 'tap', env: ['CMOCKA_MESSAGE_OUTPUT=TAP'], timeout: 300)
endif

if 'cudnn' in nvidia_adapters
  shared_module(
    'cardless_sm_90',
    'described_card.c',
    name_prefix: '',
    dependencies: nvidia_adapters['cudnn'],
    build_rpath: ':'.join(cuda_library_dirs),
  )
endif
