#!/usr/bin/env bash
# A program that compiles kernels at run time needs no copy of curail's headers, however they were found.
source "$(dirname "$0")/expect.sh"
build() {
  "$CXX" "${strict[@]}" -I "my headers" -isystem "$CUDA_INCLUDE" "$@" "$SOURCE/examples/21_run_time_kernel.cpp" \
    -L "$(dirname "$CUDART")" "-Wl,-rpath,$(dirname "$CUDART")" -lcudart -lnvrtc
}
cp -r "$SOURCE/include" "my headers"
echo '#include <curail/program.hpp>' >second_file.cpp
build -flto second_file.cpp -o relative
build -DCURAIL_CHECKED=1 "-ffile-prefix-map=my headers=elsewhere" "-DCURAIL_INCLUDE_DIR=\"$PWD/my headers\"" -o remapped
rm -r "my headers"
cd /
for program in relative remapped; do expect 0 "doubled: 2 4 6" -- "$WORK/$program"; done
