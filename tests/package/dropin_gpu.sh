#!/usr/bin/env bash
# Builds programs from a copy of include/curail and one include path. The gpu.package.* tests run them.
# Its arguments are the host compilers.
source "$(dirname "$0")/common.sh"
cp -r "$SOURCE/include/curail" .
nvcc() { "$NVCC" -std=c++20 -I . "-arch=sm_$ARCH" -Werror all-warnings -Xcompiler -Wall,-Wextra,-Wconversion,-Wshadow,-Werror "$@"; }
from=$here/dropin

nvcc -cubin "$from/global_names.cu" -DCURAIL_CHECKED=1
nvcc -c "$from/kernels.cu" -default-stream per-thread
for compiler in "$@"; do
  "$compiler" "${strict[@]}" -I . -isystem "$CUDA_INCLUDE" -c "$from/host.cpp"
  "$compiler" host.o kernels.o "$CUDART" -ldl -lrt -pthread -o mixed_files
done

nvcc -O0 -shared -Xcompiler -fPIC "$from/plugin.cu" -o libfirst.so
nvcc -O0 -shared -Xcompiler -fPIC "$from/plugin.cu" -o libsecond.so -DENTRY=second_plugin -DVALUE=2
"$CXX" "$from/plugin_host.cpp" -L . -lfirst -lsecond '-Wl,-rpath,$ORIGIN' -o shared_libraries

for form in -rdc=false -rdc=true; do
  nvcc -O0 $form -c "$from/mode.cu" -o unchecked.o
  nvcc -O0 $form -c "$from/mode.cu" -o checked.o -DCURAIL_CHECKED=1
  nvcc $form checked.o unchecked.o -o "checked_first_rdc_${form#*=}"
  nvcc $form unchecked.o checked.o -o "unchecked_first_rdc_${form#*=}"
done

nvcc -G -c "$from/debug.cu" -DWANTS_CHECKS=true
nvcc -G -cuda "$from/debug.cu" -DWANTS_CHECKS=false -DCURAIL_CHECKED=0
"$CXX" "${strict[@]}" -I . -isystem "$CUDA_INCLUDE" "$from/debug_host.cpp" debug.o "$CUDART" -ldl -lrt -pthread -o debug_build

nvcc -cubin "$from/beside_cccl.cu"
nvcc -c "$from/beside_cccl.cu" -include curail/curail.hpp
