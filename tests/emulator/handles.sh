#!/usr/bin/env bash
# A program may make the handles of cuBLAS and its kin, and is refused only when it computes with one.
source "$(dirname "$0")/expect.sh"
nvcc "$from/handles.cu" -lcublas -lcublasLt -lcusparse -lcufft -lcurand -Xlinker "--disable-new-dtags,-rpath,${CUDART%/*}" -o handles
expect 0 "1, 0.675, CUBLAS_STATUS_SUCCESS" -- ./handles none
for call in cublasSscal cufftExecC2C curandGenerateUniform cusparseXcoo2csr; do
  expect 125 "does not support $call" -- ./handles "${call%%[A-Z]*}"
done
