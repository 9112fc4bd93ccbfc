#!/usr/bin/env bash
# --build on projects that know nothing of curail, and what a CI job needs.
source "$(dirname "$0")/expect.sh"
unset CXXFLAGS CUDAFLAGS CUDAARCHS CUDACXX LDFLAGS MAKEFLAGS
export XDG_CACHE_HOME=$WORK/cache PATH=${NVCC%/*}:${RUN%/*}:${CMAKE%/*}:$PATH
mkdir "with make" with_cmake
for project in "with make" with_cmake; do cp "$from/main.cu" "$from/other.cu" "$project"; done

cat >"with make/Makefile" <<EOF
CUDA_HOME = ${NVCC%/bin/nvcc}
CUDA_PATH = .
LDFLAGS += -L\$(CUDA_HOME)/lib64
all: separate by_host quoted
separate: main.cu other.cu
	\$(CUDA_HOME)/bin/nvcc -rdc=true -dlto -gencode arch=compute_35,code=sm_35 -gencode=arch=compute_52,code=sm_52 -lib other.cu -o libother.a
	nvcc -rdc=true -arch native --cudart static main.cu libother.a \$(LDFLAGS) -o \$@
by_host: main.cu other.cu
	cd . && $NVCC -arch=sm_60 -c \$(CUDA_PATH)/main.cu other.cu
	\$(CXX) \$(LDFLAGS) main.o other.o -lcudart_static -o \$@
quoted:
	echo 'int main() { __builtin_puts(TEXT); }' >"a b.cpp"
	nvcc '-DTEXT="two  words"' "a b.cpp" -o \$@
EOF
expect 0 "for sm_90, with PTX, line information and the shared runtime" -- --build make -C "with make" -j 2
for program in separate by_host; do expect 0 "1 2 21" -- "with make/$program"; done
expect 0 "two  words" -- "with make/quoted"

cat >with_cmake/CMakeLists.txt <<EOF
cmake_minimum_required(VERSION 3.25)
project(app LANGUAGES CXX CUDA)
enable_testing()
find_package(CUDAToolkit)
add_library(other STATIC other.cu)
set_property(TARGET other PROPERTY CUDA_ARCHITECTURES 52-real)
add_executable(app main.cu)
set_property(TARGET app PROPERTY CUDA_ARCHITECTURES native)
target_link_libraries(app other CUDA::cudart_static)
add_test(NAME app COMMAND app)
EOF
cd with_cmake
run_job cmake 3
grep -q '"results": \[\]' findings.sarif || fail "$(cat findings.sarif)"
touch other.cu
cmake --build build # The folder keeps working without --build.
expect 0 "1 2 21" -- build/app

cp "$SOURCE/examples/plain_race.cu" "a [race].cu"
curail-run --build nvcc "a [race].cu" -o racy
expect 123 -- --races --sarif report.json ./racy
holds version 2.1.0
holds runs 0 results 0 ruleId race
holds runs 0 results 0 locations 0 physicalLocation artifactLocation uri "a%20%5Brace%5D.cu"
holds runs 0 results 0 relatedLocations 1 physicalLocation region startLine "$(sed -n 's/^plain_race.cu:\([0-9]*\): error.*/\1/p' "$SOURCE/README.md")"
expect 125 "--sarif would replace" -- --sarif main.cu true
CUDACXX=./missing expect 125 "--build cannot find nvcc" -- --build true
