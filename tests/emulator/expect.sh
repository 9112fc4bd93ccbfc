# Sourced by the scripts that use curail-run as people do. RUN is the program.
source "$(dirname "$0")/../package/common.sh"
from=$SOURCE/tests/emulator/programs
nvcc() { "$NVCC" -std=c++20 -arch=sm_90 -cudart shared "$@"; }

# expect <status> <text>... -- <arguments of curail-run>...
expect() {
  local wanted=$1 texts=() status=0 output
  for text in "${@:2}"; do [ "$text" != -- ] && texts+=("$text") || break; done
  shift $((${#texts[@]} + 2))
  output=$("$RUN" "$@" 2>&1) || status=$?
  [ $status = "$wanted" ] || fail "curail-run $* gave $status, not $wanted: $output"
  for text in "${texts[@]}"; do [[ $output == *"$text"* ]] || fail "curail-run $* did not say '$text': $output"; done
}

# line_of <program> <text>
line_of() { echo "$1.cu:$(grep -n "$2" "$from/$1.cu" | cut -d: -f1)"; }

# holds <key>... <value>: in report.json, as CMake reads it.
holds() {
  echo "file(READ report.json text)
        string(JSON value GET \"\${text}\" ${*:1:$#-1})
        message(\"\${value}\")" >read.cmake
  [ "$("$CMAKE" -P read.cmake 2>&1)" = "${!#}" ] || fail "${*:1:$#-1} is not ${!#} in $(cat report.json)"
}

# run_job <name> <number of commands>: runs what the manual's CI job of that name shows.
run_job() {
  sed -n "/^  $1:/,/^\`/s/^ *- run: //p" "$SOURCE/docs/projects.md" >job.sh
  [ "$(wc -l <job.sh)" = "$2" ] || fail "the manual's job has changed"
  bash -e job.sh
}
