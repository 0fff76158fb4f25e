# What a selective build of Tensorweft keeps. You may edit it.
version: 1
root_operators:
  - aten::add.Tensor
traced_operators:
  - aten::add.Tensor
  - aten::relu
kernel_dtypes:
  Add: [float32, int64]
custom_classes:
  - RRef
build_features:
  - autograd
backends:
  - cpu
