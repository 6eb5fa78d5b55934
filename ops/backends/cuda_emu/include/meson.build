# Beside the program, where plug-ins are compiled against them.
foreach header : ['cuda_bf16.h', 'cuda_fp16.h', 'cuda_runtime.h', 'cuda_runtime_api.h']
  configure_file(input: header, output: header, copy: true, install_dir: backends_home / 'cuda_emu/include')
endforeach
