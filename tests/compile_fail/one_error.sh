#!/usr/bin/env bash
# one_error.sh <text> <compiler command>...: the command must fail with exactly one error, "curail: <text>...".
text=$1
shift
output=$(LC_ALL=C "$@" 2>&1) && { echo "It compiled."; exit 1; }
errors=$(grep -E '(^|: )(fatal )?error( #[0-9A-Z-]+)? ?: ' <<<"$output" | sed "s/\\\\'/'/g")
echo "$errors"
[[ $(wc -l <<<"$errors") == 1 && $errors == *"curail: $text"* ]] || { echo "Expected one error, curail: $text"; echo "$output"; exit 1; }
