#!/usr/bin/env bash
# The emulator as users get it: installed and then moved, from the archive, and from a git URL.
source "$(dirname "$0")/expect.sh"
unset CXXFLAGS CUDAFLAGS
export CUDACXX=$NVCC CUDAARCHS=90-real CUDAToolkit_ROOT=${NVCC%/bin/nvcc}
ctest=${CMAKE%/*}/ctest

build_and_test() {
  cp -r "$SOURCE/tests/emulator/$1" .
  cp "$from/main.cu" "$from/other.cu" "$1"
  "$CMAKE" -S "$1" -B "$1/build" "$2"
  "$CMAKE" --build "$1/build" -j 2
  "$ctest" --test-dir "$1/build" --no-tests=error -R app --output-on-failure
}

"$CMAKE" -S "$SOURCE" -B curail -DCURAIL_BUILD_EMULATOR=ON -DBUILD_TESTING=OFF -DCURAIL_BUILD_EXAMPLES=OFF
"$CMAKE" --build curail -j 2 --target package
"$CMAKE" --install curail --prefix installed >install.log
tar -xzf curail/curail-*.tar.gz
rm -r curail
mv installed "moved here"

build_and_test project "-DCMAKE_PREFIX_PATH=$WORK/moved here"
for RUN in "moved here/bin/curail-run" curail-*/bin/curail-run; do
  expect 0 "100% tests passed" -- "$ctest" --test-dir project/build --no-tests=error -R unmodified
done

snapshot repository
build_and_test fetching "-DCURAIL_URL=file://$WORK/repository"
