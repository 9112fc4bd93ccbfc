#!/usr/bin/env bash
# The status, the summary and the report of a whole run.
source "$(dirname "$0")/expect.sh"
nvcc -g -lineinfo "$from/mistakes.cu" -o mistakes
export TMPDIR=$PWD/temporary
mkdir temporary

# Nothing of the user's is lost.
cp mistakes app
echo '{"version": 1}' >other.json
expect 125 "app, which is not a report" -- --json ./app true
expect 125 "other.json, which is not a report" -- --json other.json true
expect 125 "takes the report's name, not '--races'" -- --json --races ./app
expect 125 "cannot write" -- --json missing/report.json true
cmp app mistakes && [ ! -e ./--races ] || fail "a file was written"
echo '{"version": 1, "findings": [], "profile": []}' >report.json # As release 1.1 wrote it.
ln -s report.json link.json
expect 123 -- --json link.json ./mistakes race
cp report.json before.json
expect 125 -- --json report.json --racez true
expect 127 -- --json report.json ./missing
cmp report.json before.json && [ -L link.json ] || fail "the report was changed"
holds findings 0 kind race

# However a process ends, and whatever its parent makes of that.
for ending in _exit quick_exit exec pthread_exit fork; do
  expect 123 "1 finding in 1 CUDA process" -- --json report.json --threads 2 ./mistakes race $ending
  holds findings 0 count 3
  holds complete ON
done
expect 137 -- --json report.json ./mistakes race kill
holds ending signal 9
expect 123 "2 findings in 3 CUDA processes" "./mistakes: $from/mistakes.cu" -- --json report.json \
  sh -c 'exec 2>&-; ./mistakes race kill; ./mistakes none; ./mistakes trap; exit 0'
holds ending status 0
holds status 123
holds findings 1 kind trap
expect 123 -- sh -c '(sleep 0.3; ./mistakes race) &'
expect 123 -- sh -c '"$0" ./mistakes race || true' "$RUN"
expect 0 -- --fast "$RUN" ./mistakes race
CUOBJDUMP=false expect 125 "1 could not finish" -- --json report.json sh -c './mistakes none || true'
holds stops 0 reason unsupported
expect 143 -- --json report.json ./mistakes race stop_run
holds ending signal 15
holds findings 0 kind race
[ -z "$(ls temporary)" ] || fail "a folder was left behind"
expect 137 -- --json report.json ./mistakes race kill_run
holds ending kind unfinished

# With no room for a journal, or for the report.
expect 125 "could not be recorded" -- --json report.json sh -c 'ulimit -f 0; ./mistakes race; exit 0'
holds complete OFF
program=$RUN RUN=bash expect 123 "cannot write" -- -c 'ulimit -S -f 1; "$program" --json report.json bash -c "ulimit -S -f 99; ./mistakes race"'
holds complete OFF
holds status 123

# Findings that the program ignores.
finds() { expect 123 "$2" "[${3:-invalid-call}, finding 1" "1 finding in 1" -- --fast ./mistakes "$1"; }
finds assert "a failed assertion: value == 1" assertion
finds trap "a trap" trap
finds block "$(line_of mistakes '"block"'): error: a launch that CUDA refuses: a block of 1025 x 1 x 1 is outside"
finds grid "a grid of 0 x 1 x 1"
finds shared "50000 bytes of dynamic shared memory, and the limit is 49152"
finds long_copy "the destination of cudaMemcpy is 260 bytes from byte 0 of an allocation of 256"
finds copy_past "the source of cudaMemcpy is in no live allocation"
finds long_fill "256 bytes from byte 4"
finds long_symbol "8 bytes from byte 0 of a variable of 4"
finds copy_freed "in no live allocation"
finds free_freed "cudaFree was given something that has been released"
finds size "printf does not know %zu"
finds precision "printf does not know %.*f"
finds many "33 arguments"
finds capture "used the default stream while its thread records a capture"
finds blocking_capture "used the default stream while its thread records a capture"
expect 0 "no findings" -- ./mistakes probes
expect 0 cudaErrorInitializationError -- ./mistakes none fork
expect 0 "released: cudaSuccess" -- --timeout 60 ./mistakes polling

# Going on past a bad access.
printf 'shift\nwrite_wildly\nidle\ncudaFree\n' >known.txt
for checks in --fast --uninitialized; do
  expect 123 $'\n0 wrong' "2 findings in 1" -- $checks --keep-going ./mistakes halo
  expect 0 "0 wrong" -- $checks --keep-going --suppress known.txt ./mistakes halo
  expect 0 "0 wrong" -- $checks --suppress known.txt ./mistakes halo
done
expect 123 "1 finding in 1" -- --keep-going ./mistakes wild
expect 123 "1 finding in 1" -- --keep-going --suppress known.txt ./mistakes wild
for bug in block free_freed; do expect 0 -- --suppress known.txt ./mistakes $bug; done
