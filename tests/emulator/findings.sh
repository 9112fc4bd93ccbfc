#!/usr/bin/env bash
# What curail-run's options find, and how they report it.
source "$(dirname "$0")/expect.sh"
for name in races hopper_races hazards transposes; do nvcc -g -lineinfo "$from/$name.cu" -o $name; done
for name in races hopper_races hazards; do nvcc -g -G "$from/$name.cu" -o debug_$name; done
all=(--races --uninitialized --leaks)

# finds <kind> <program> <case>...: in both builds and in several orders, and nothing once the case is fixed.
finds() {
  for name in "${@:3}"; do
    for program in "$2" "debug_$2"; do
      for seed in 0 1 2; do
        expect 123 "[$1, finding" -- "${all[@]}" --threads 1 --seed $seed "./$program" "$name"
        expect 0 -- "${all[@]}" --threads 2 --seed $seed "./$program" "$name" fixed
      done
    done
  done
}

finds race races in_warp in_block in_grid in_cluster narrow_atomic no_release no_acquire two_scopes lock last_block \
  named_barrier memory_barrier async_copy bulk_copy reused_storage
finds race hopper_races read_only read_only_first proxy early_proxy exited dependent dependent_node overlap overlapping_rows
finds volatile-race races volatile_data
finds stream-race hazards event host_wait parts graph copy free pinned exit wide_{before,after}
finds uninitialized hazards unwritten_{device,shared,stack,choice,download,member}
finds leak hazards leak
expect 123 "[barrier, finding 1" -- --races ./races skipped_barrier
expect 0 -- --races ./races skipped_barrier fixed
expect 123 "[race" -- ./races in_warp
expect 123 "[uninitialized" -- ./hazards unwritten_device
expect 0 -- ./hazards leak
expect 0 "with --fast" -- --fast ./races in_warp
expect 0 "with --leaks" -- --leaks ./races in_warp

# Accesses that are checked a block at a time get the verdict of trying every pair.
nvcc -lineinfo "$from/ranges.cu" -o ranges
for seed in $(seq 120); do
  verdict=$("$RUN" --races ./ranges "$seed" 2>/dev/null; echo $?)
  [[ $verdict == $'racy\n123' || $verdict == $'clean\n0' ]] || fail "ranges $seed gave $verdict"
done

# A bulk copy's bytes move only at its wait, so the result is wrong even with no checks.
"$NVCC" -std=c++20 -arch=sm_90a -cudart shared -lineinfo -I "$SOURCE/include" "$from/tile_races.cu" -o tile_races
for name in load store; do
  expect 1 "[race, finding 1" "tile_races.cu:" -- ./tile_races $name
  expect 1 -- --fast ./tile_races $name
done
for name in product_fence product_wait; do expect 123 "[race, finding 1" -- ./tile_races $name; done
for name in load store product_fence product_wait; do expect 0 -- ./tile_races $name fixed; done

# The README shows what is printed.
nvcc -lineinfo "$SOURCE/examples/plain_race.cu" -o plain_race
mapfile -t shown < <(grep '^plain_race.cu:' "$SOURCE/README.md")
expect 123 "plain_race.cu:7: error" "${shown[@]}" -- ./plain_race

# A finding names its memory, threads and lines, and is printed once.
write=$(line_of races "warp's write") read=$(line_of races "warp's read")
expect 123 "$read: error: a race on shared memory, byte 4 of lanes [race, finding 1, 32 times]" \
  "$write: note: block (0, 0, 0), thread (1, 0, 0) of (anonymous namespace)::in_warp(int*, bool) wrote it" \
  "finding 1 happened 64 times in all" "1 finding in ./races" -- --races ./races in_warp
expect 123 "$(line_of races 'The cells'): note: the memory was allocated here" "scope" -- --races ./races narrow_atomic
expect 123 "$(line_of races 'second reduction'): error" -- --races ./races reused_storage
expect 123 "$(line_of races 'first reduction'): note" "$(line_of races 'second reduction'): note" -- --races ./debug_races reused_storage
expect 123 "$(line_of hazards 'The fill'): note" "$(line_of hazards 'The download'): note: cudaMemcpyAsync read it" \
  "$(line_of hazards 'The cells'): note" -- --races ./hazards copy
expect 123 "$(line_of hazards 'The free'): note: cudaFreeAsync freed it" -- --races ./hazards free
expect 123 "$(line_of hazards 'The upload'): error" "the host rewrote" -- --races ./hazards pinned
expect 123 "$(line_of hazards 'The cells'): error: a leak of 512 bytes" -- --leaks ./hazards leak

printf '# Known.\r\nin_warp\r\n' >kernel.txt
echo "programs\\$write  // Known." >line.txt
printf 'in_warp\nraces.cu:\n' >bad.txt
expect 0 -- --races --suppress kernel.txt ./races in_warp
expect 0 -- --races --suppress line.txt ./races in_warp
expect 123 -- --races --suppress kernel.txt --suppress line.txt ./races in_block
expect 125 "bad.txt:2: 'races.cu:' is neither" -- --suppress bad.txt true
expect 125 "cannot read missing.txt" -- --suppress missing.txt true

odd=$'a "b"\\\n.bin'
cp races "$odd"
expect 123 -- --races --json report.json sh -c '"./$0" in_warp; cd /; "$OLDPWD/hazards" copy' "$odd"
holds version 1
holds findings 0 program "./$odd"
holds findings 0 kind race
holds findings 0 count 64
holds findings 0 place line "${read#*:}"
holds findings 0 steps 0 thread 0 1
holds findings 1 kind stream-race
expect 0 -- --profile --json report.json ./transposes
holds profile 0 bank_conflicts 63488

# The counts are those of Nsight Compute on an H100.
expect 0 "63488 bank conflicts in 2048 shared requests"$'\n'"  Spread a warp's addresses" \
  "18.0 sectors per request, where 4.0 would do, in 4096 global requests" \
  "4.0 sectors per request, where 4.0 would do, in 2048 global requests; 0 bank conflicts" "branches diverge" -- --profile ./transposes

expect 0 "in_warp, block (0, 0, 0)" "lanes[31] = 1" "curail-trace.svg" -- --trace in_warp ./races in_warp fixed
grep -q '<svg' curail-trace.svg || fail "there is no picture"
expect 0 "no kernel that ran is named in_war" -- --trace in_war ./races in_warp fixed

if [ -e "$CUDA_INCLUDE/nvtx3/nvToolsExtMem.h" ]; then
  nvcc "$from/annotated.cu" -o annotated
  for byte in 15 24; do expect 123 "byte $byte of" "outside the regions" -- --nvtx ./annotated $byte; done
  expect 0 -- --nvtx ./annotated 23
  expect 0 -- ./annotated 24
fi
