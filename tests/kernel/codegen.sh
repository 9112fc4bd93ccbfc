#!/usr/bin/env bash
# Fails if a kernel written through curail has more instructions or registers than by hand, or uses local memory.
source "$(dirname "$0")/../package/common.sh"
PATH=$(dirname "$CUOBJDUMP"):$PATH # It calls nvdisasm.

for arch in 80 90; do
  "$NVCC" -std=c++20 -I "$SOURCE/include" -I "$SOURCE/examples" -I "$SOURCE/tests" -arch=sm_$arch -cubin "$SOURCE/tests/kernel/codegen.cu" -o kernels.cubin
  instructions() { cuobjdump -sass -fun "$1" kernels.cubin | grep -E '^ +/\*[0-9a-f]{4}\*/' | grep -vc NOP; }
  resource() { cuobjdump -res-usage kernels.cubin | grep -A 1 "Function $1:" | grep -oP "\b$2:\K[0-9]+"; }
  mangled() { cuobjdump -res-usage kernels.cubin | grep -oP "Function \K\w*$1\w*"; }
  for kernel in add reverse stencil stride restrict tensor narrow part row rotate; do
    ours=${kernel}_curail theirs=${kernel}_by_hand
    [ $kernel != rotate ] || { ours=$(mangled 6rotate) && theirs=$(mangled 14rotate_by_hand); }
    echo "sm_$arch $kernel: $(instructions $ours) instructions and $(resource $ours REG) registers;" \
      "by hand $(instructions $theirs) and $(resource $theirs REG)"
    (($(instructions $ours) > 5 && $(instructions $ours) <= $(instructions $theirs))) || fail "more instructions"
    (($(resource $ours REG) <= $(resource $theirs REG))) || fail "more registers"
    (($(resource $ours STACK) + $(resource $ours LOCAL) == 0)) || fail "local memory"
  done
  # From the target of the branch that goes back, to that branch.
  loop() { cuobjdump -sass -fun "$1" kernels.cubin | grep -oP '/\*\K[0-9a-f]{4}\*/ +@.* BRA 0x[0-9a-f]+' | tail -n 1 | sed -E 's,\*/.* 0x, - 0x,; s/^/0x/'; }
  echo "sm_$arch stride's loop: $((($(loop stride_curail)) / 16 + 1)) instructions; for a flat launch $((($(loop stride_of_flat_launch)) / 16 + 1))"
  ((0 < $(loop stride_curail) && $(loop stride_curail) <= $(loop stride_of_flat_launch))) || fail "a longer loop"
done

# A checked tiled product that is indexed by threadIdx has a version of its inner loop with joined loads.
printf '%s\n' '#include "kernels/matrix_product.cuh"' 'auto* kernel = multiply<true>;' >product.cu
"$NVCC" -std=c++20 -I "$SOURCE/include" -I "$SOURCE/examples" -arch=sm_90 -DCURAIL_CHECKED -cubin product.cu
(($(cuobjdump -sass product.cubin | grep -c LDS.128) >= 4)) || fail "checks keep the product's loop from being unrolled"
