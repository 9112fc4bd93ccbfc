#!/usr/bin/env bash
# Runs compute-sanitizer on a GPU, after `cmake --workflow --preset test`.
#   sanitize.sh suite    its four tools on the examples and the tests that do not fault on purpose
#   sanitize.sh cost     memcheck's time for the kernels that checked mode is timed on, after the bench preset
#   sanitize.sh loop     a loop on the device in plain CUDA under memcheck, alone and then beside another process
set -euo pipefail
cd "$(dirname "$0")/../build"

is_clean() {
  local tool=$1 options=()
  shift
  [ "$tool" != memcheck ] || options=(--leak-check full --report-api-errors no)
  output=$(timeout 200 compute-sanitizer --tool "$tool" "${options[@]}" "$@" 2>&1) || return 1
  # memcheck counts any __managed__ global as two leaks, without curail too. The reference kernels have one int.
  local excused=0
  if grep -q managed_sum "$1" && [ "$(grep -c '= Leaked 4 bytes' <<<"$output")" = 2 ]; then excused=2; fi
  grep -qE "(ERROR|RACECHECK) SUMMARY: $excused (error|hazard)" <<<"$output"
}

# When many tools start together, one may fail to attach, or be refused memory on a card that is nearly empty. That is no
# verdict, so if `crowded` names a file, the run is listed there to be made alone. No other failure gets a second try.
check_program() {
  if is_clean "$1" "$2"; then
    echo "clean: $1 $2"
  elif [ -n "${crowded:-}" ] && grep -qE 'Device not supported|out of memory' <<<"$output"; then
    echo "$1 $2" >>"$crowded"
    echo "crowded out: $1 $2"
  else
    echo "NOT CLEAN: $1 $2"
    tail -n 25 <<<"$output"
    return 1
  fi
}

export -f is_clean check_program

case ${1:-} in
  suite)
    faults_on_purpose='fatal|diagnosis|no_code|.*raw_wait|runaway.*|checked_arguments|checked_tensor|checked_hopper|limits|driver'
    forks_and_signals='process|plugins|ipc'
    fill_the_card='exhaustion|large|virtual_buffer'
    need_kernels_to_overlap='polling|waits|between_streams|host|lifetimes|priorities'
    # The tools' threads switch off the guard that beside_raw tests, NCCL has its own kernels, and system calls no CUDA.
    programs=$(find test/examples test/tests -maxdepth 1 -type f -name '*_gpu' |
      grep -vE "/(with|system|beside_raw|nccl|$faults_on_purpose|$forks_and_signals|$fill_the_card|$need_kernels_to_overlap)_gpu")
    # racecheck cannot take many host threads (threads to fault_delivery) or CUB's own shared memory (libraries). initcheck
    # does not count the cudaMemcpyBatchAsync of a stream_buffer's append as a write (growth, model), nor another process's.
    # calls leaks on purpose.
    # With 12 tools at once, about one run in fifty fails, in plain CUDA too, and another one each time.
    : >crowded.txt
    with_loops='/(15_device_loop|conditional|fault_delivery|texture)_gpu'
    for tool in initcheck memcheck racecheck synccheck; do printf "$tool %s\n" $programs; done |
      grep -vE "racecheck.*(threads|programs|fault_delivery|libraries)_gpu|initcheck.*(growth|two_processes)_gpu|memcheck.*calls_gpu|/model_gpu|(mem|init)check.*$with_loops" |
      crowded=crowded.txt xargs -P 4 -L 1 bash -c 'check_program "$@"' _ || status=1
    xargs -r -L 1 bash -c 'check_program "$@"' _ <crowded.txt || status=1
    # Under these two, a loop on the device can lose its context while another process uses the card.
    for program in $(grep -E "$with_loops" <<<"$programs"); do
      for tool in initcheck memcheck; do check_program $tool "$program" || status=1; done
    done
    # This one counts the card's free memory, so it runs alone.
    for tool in memcheck racecheck synccheck; do check_program $tool test/tests/model_gpu || status=1; done
    exit "${status:-0}"
    ;;
  cost) compute-sanitizer --tool memcheck bench/tests/bench/bench_checked --benchmark_filter='add|true' ;;
  loop)
    nvcc -arch=native ../tests/runtime/plain_loop.cu -o plain_loop
    compute-sanitizer ./plain_loop
    ./plain_loop busy &
    compute-sanitizer ./plain_loop || true
    wait
    ;;
  *) echo "usage: $0 suite|cost|loop" >&2 && exit 2 ;;
esac
