#!/usr/bin/env bash
# fails_saying.sh <program> <text>...: the program must exit with status 1, having printed each text.
output=$("$1" 2>&1)
status=$?
echo "$output"
[ $status = 1 ] || { echo "Its status was $status."; exit 1; }
for text in "${@:2}"; do
  [[ $output == *"$text"* ]] || { echo "It did not say: $text"; exit 1; }
done
