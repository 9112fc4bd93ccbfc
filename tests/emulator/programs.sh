#!/usr/bin/env bash
# Running programs, however they were built.
source "$(dirname "$0")/expect.sh"

# The command line.
expect 0 Usage: --seed -- --help
expect 0 "curail-run 2." -- --version
expect 125 "name a program" --
expect 125 "--threads takes a whole number from 1 to 1024, not '2x'" -- --threads 2x true
expect 125 "--timeout takes a number" -- --timeout=nan true
expect 127 "cannot run ./missing" -- ./missing
expect 126 "cannot run /" -- /
expect 7 "a b|--seed" -- sh -c 'echo "$1|$2"; exit 7' sh "a b" --seed
expect 143 -- sh -c 'kill -TERM $$'
expect 0 piped -- cat <<<piped
CUOBJDUMP=./missing expect 125 "cannot find ./missing" cuda-cuobjdump -- true

# Ways of building.
right=$'   20|ab  |0.12|10000000000|z|  7|xy|100%\n1 2 21'
nvcc -O2 -c -Xcompiler -fPIC "$from/other.cu"
nvcc -G -default-stream per-thread "$from/main.cu" other.o -o "debug build" -Xlinker "--disable-new-dtags,-rpath,${CUDART%/*}"
expect 0 "$right" -- "./debug build"
nvcc -rdc=true -gencode arch=compute_80,code=compute_80 "$from/main.cu" "$from/other.cu" -o relocatable
expect 0 "$right" -- ./relocatable
nvcc -shared other.o -o libother.so
nvcc "$from/main.cu" -L . -lother -Xlinker '-rpath,$ORIGIN' -Xcompiler -fsanitize=address -o sanitized
expect 0 "$right" -- ./sanitized
"$CXX" "$from/loader.cpp" -o loader
expect 0 22 -- ./loader ./libother.so

# Files with the very same names are told apart by their order.
sed 's/= 2/= 3/; s/other_file/third_file/' "$from/other.cu" >third.cu
echo 'extern "C" int third_file(); int main() { extern int other_file() asm("other_file"); return other_file() * 10 + third_file(); }' >>third.cu
nvcc third.cu other.o -o twins
expect 23 -- ./twins

# Each has its own count of registers.
for count in 1 100; do
  echo "#include <cstdio>
    static __global__ void same_name(volatile int* cells) {
      const int kept[] = {$(printf 'cells[%d],' $(seq $count))};
      $(for i in $(seq $count); do echo "cells[$i] = kept[$count - $i];"; done)
    }
    int registers_$count() { cudaFuncAttributes facts; cudaFuncGetAttributes(&facts, same_name); return facts.numRegs; }" >keeps_$count.cu
done
echo 'int registers_1(); int main() { return registers_1() < 32 && registers_100() > 100 ? 7 : 1; }' >>keeps_100.cu
nvcc keeps_1.cu keeps_100.cu -o keeps
expect 7 -- ./keeps

# The driver's API.
nvcc "$from/driver.cu" -L "${CUDART%/*}/stubs" -lcuda -o driver
expect 123 "51 21 in 8 bytes, refused with 500 1 1 1" "4 findings in 1 CUDA process" -- ./driver short

# What cannot be emulated.
"$NVCC" -shared other.o -o libstatic.so
expect 125 "libstatic.so calls the CUDA driver" "curail-run --build" "-cudart shared" -- ./loader ./libstatic.so
"$NVCC" -cudart shared -gencode arch=compute_90,code=sm_90 -shared -Xcompiler -fPIC "$from/other.cu" -o libreal.so
expect 125 "has no PTX for same_name(int*)" "not 90-real" -- ./loader ./libreal.so
CUOBJDUMP=false expect 125 "false failed on" -- ./twins

# Kernels that go wrong.
nvcc -g -lineinfo "$from/troubles.cu" -o troubles
expect 123 "$(line_of troubles 'stray write'): error: an invalid write of 4 bytes" "at byte 16 of the 16-byte allocation" \
  "write_to(int*, int)" "thread (33, 0, 0)" cudaErrorIllegalAddress -- ./troubles overrun
expect 123 "at byte -4 of the 16-byte allocation" -- ./troubles underrun
expect 123 "not in device, managed or pinned memory" cudaErrorIllegalAddress -- ./troubles host_pointer
expect 123 "a misaligned write" cudaErrorMisalignedAddress -- ./troubles misaligned
expect 123 "a misaligned write" cudaSuccess -- --keep-going ./troubles misaligned
expect 123 "which has been freed [use-after-free" "$(line_of troubles 'early free'): note: cudaFree freed it" \
  "$(line_of troubles 'The cells'): note: the memory was allocated here" cudaErrorIllegalAddress -- ./troubles freed
expect 123 "byte 16 of the 16 bytes of staged" cudaErrorIllegalAddress -- ./troubles shared
expect 123 "on device 0 without peer access" -- --devices 2 ./troubles peer
expect 123 "the limit is 1024 bytes" cudaErrorIllegalAddress -- ./troubles stack
expect 0 cudaSuccess -- ./troubles roomy_stack
expect 123 'thread: [0,0,0] Assertion `value == 1` failed.' cudaErrorAssert -- ./troubles assert
expect 123 "[deadlock" "waiting for other lanes (warps 0, lanes 0)" "at a barrier (warps 0, lanes 1-31)" -- ./troubles deadlock
expect 123 "[deadlock" "$(line_of troubles 'endless loop')" -- ./troubles spin
expect 123 "a barrier that not all threads of the block reach" -- ./troubles two_barriers
expect 123 "mask, 0xffff, leaves out lane 16" -- ./troubles mask
expect 124 "$(line_of troubles 'slow loop'): note" "running (warps 1, lanes 8)" "at a barrier (warps 0, 2-3)" -- \
  --timeout 0.2 ./troubles slow
program=$RUN RUN=script expect 124 "count_for_ever: block 1 of 1" -- -qec '"$program" --timeout 2.5 ./troubles slow' /dev/null </dev/null
expect 139 "host code used device memory" -- ./troubles host_read
expect 125 "does not support the instruction pmevent" -- ./troubles reached
expect 0 cudaSuccess -- ./troubles not_reached
expect 125 "does not support cudaFreeMipmappedArray" -- ./troubles call
expect 3 -- --devices 3 ./troubles devices
order() { "$RUN" --threads 1 --seed "$1" ./troubles order; }
[ "$(order 5)" = "$(order 5)" ] && [ "$(order 5)" != "$(order 6)" ] || fail "a seed does not decide the order"
