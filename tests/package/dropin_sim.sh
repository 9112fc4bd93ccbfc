#!/usr/bin/env bash
# The simulator from a copy of include/curail, with no toolkit.
source "$(dirname "$0")/common.sh"
cp -r "$SOURCE/include/curail" .
simulate() { "$CXX" "${strict[@]}" -I . -I curail/sim/cuda -x c++ "$@" "${simulator[@]}"; }
from=$here/dropin

simulate "$from/kernels.cu" "$from/host.cpp" -o mixed_files
./mixed_files

simulate -shared -fPIC "$from/plugin.cu" -o libfirst.so
simulate -shared -fPIC -fvisibility=hidden "$from/plugin.cu" -o libsecond.so -DENTRY=second_plugin -DVALUE=2
"$CXX" "$from/plugin_host.cpp" -L . -lfirst -lsecond '-Wl,-rpath,$ORIGIN' -o shared_libraries
./shared_libraries

simulate -g "$SOURCE/examples/05_shared_memory.cu" -o barriers
./barriers
if [ -n "${GDB:-}" ]; then
  line=$(grep -n -m 1 'd\[t\] = s' "$SOURCE/examples/kernels/reverse.cuh" | cut -d: -f1)
  "$GDB" -batch -ex "break reverse.cuh:$line if threadIdx.x == 2" -ex run -ex 'print threadIdx' -ex 'print t' ./barriers >gdb.log 2>&1
  grep -F '$1 = {x = 2, y = 0, z = 0}' gdb.log && grep -F '$2 = 2' gdb.log || fail "$(cat gdb.log)"
fi
