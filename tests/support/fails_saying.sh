#!/usr/bin/env bash
# fails_saying.sh <program> <text>... [-- <argument>...]: the program must exit with status 1, having printed each text.
texts=()
for text in "${@:2}"; do [ "$text" != -- ] && texts+=("$text") || break; done
output=$("$1" "${@:${#texts[@]}+3}" 2>&1)
status=$?
echo "$output"
[ $status = 1 ] || { echo "Its status was $status."; exit 1; }
for text in "${texts[@]}"; do
  [[ $output == *"$text"* ]] || { echo "It did not say: $text"; exit 1; }
done
