from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

setup(
    name="rows",
    ext_modules=[
        CUDAExtension("rows_cuda", ["binding.cpp", "sum.cu", "unused.cu"], extra_compile_args=["-std=c++17"])
    ],
    cmdclass={"build_ext": BuildExtension},
)
