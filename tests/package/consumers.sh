#!/usr/bin/env bash
# Installs and packs curail, and builds real projects against it. The gpu.package.* tests run those that need a GPU.
source "$(dirname "$0")/common.sh"
unset CXXFLAGS CUDAFLAGS
no_toolkit=-DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON

"$CMAKE" -S "$SOURCE" -B curail -DBUILD_TESTING=OFF -DCURAIL_BUILD_EXAMPLES=OFF -DCMAKE_DISABLE_FIND_PACKAGE_doctest=ON
[ ! -e curail/_deps ] || fail "something was fetched with BUILD_TESTING=OFF"
"$CMAKE" --install curail --prefix installed >install.log
"$CMAKE" --build curail --target package
tar -xzf curail/curail-*.tar.gz
diff -r installed curail-*/
mv installed "moved here"
! grep -rF -e "$SOURCE" -e "$WORK" "moved here" || fail "the package names the machine that made it"

build() {
  local name=$1
  shift
  cp -r "$here/consumer/$name" "$name.source"
  cp "$SOURCE/examples/00_first_program.cu" "$name.source/app.cu"
  "$CMAKE" -S "$name.source" -B "$name" "-DCMAKE_PREFIX_PATH=$WORK/moved here" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "$@"
  "$CMAKE" --build "$name" -j 2
  "$CMAKE" --install "$name" --prefix "$name.installed"
  [ ! -e "$name.installed" ] || fail "$name installs curail unasked"
  ! grep -E ' -(Wall|Werror|O[0-9]|-extended-lambda).*app\.c' "$name/compile_commands.json" ||
    fail "$name got flags that it did not ask for"
  ! find "$name" -name CTestTestfile.cmake -exec grep add_test {} + | grep . || fail "$name got curail's tests"
}

build simulator $no_toolkit
simulator/app
simulator/app_races

snapshot repository
build fetched $no_toolkit "-DCURAIL_URL=file://$WORK/repository" -DCMAKE_DISABLE_FIND_PACKAGE_boost_context=ON # So on ucontext.
fetched/app

if command -v pkg-config >/dev/null; then
  export PKG_CONFIG_PATH=$(echo "$WORK"/curail-*/share/pkgconfig)
  pkg-config --atleast-version=2.0 curail
  eval "flags=($(pkg-config --cflags --libs curail-sim))"
  "$CXX" -std=c++20 -x c++ "$SOURCE/examples/05_shared_memory.cu" "${flags[@]}" -o by_hand
  ./by_hand
fi

if [ -n "${NVCC:-}" ]; then
  export CUDACXX=$NVCC CUDAARCHS=$ARCH CUDAToolkit_ROOT=${NVCC%/bin/nvcc}
  build cuda_only
  build cxx_only -DCMAKE_BUILD_TYPE=Debug
  grep -q DEBUG_BUILD cxx_only/compile_commands.json || fail "a Debug build has no checks"
  build subdirectory "-DCURAIL_SOURCE=$SOURCE" -DWITH_CUDA=ON
  ! find subdirectory/curail -name '*.o' | grep . || fail "a project that uses only the library built the device"
  ! readelf -d cuda_only/app cxx_only/app | grep -F libcuda.so || fail "curail::curail needs the driver library"
else
  build subdirectory "-DCURAIL_SOURCE=$SOURCE" $no_toolkit
  subdirectory/app
fi
