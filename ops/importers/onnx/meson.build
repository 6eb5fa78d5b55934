foreach name : ['__main__', 'importer', 'old_opsets', 'onnx_tests', 'spec_files', 'translation']
  configure_file(input: name + '.py', output: name + '.py', copy: true, install_dir: home / 'ops/importers/onnx')
endforeach
