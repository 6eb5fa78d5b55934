# `opspec import FORMAT` runs the folder of that name, which it finds beside itself.
importers = ['onnx']
foreach importer : importers
  subdir(importer)
endforeach
