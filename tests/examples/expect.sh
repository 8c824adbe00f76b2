#!/bin/bash
# expect.sh STATUS PATTERN COMMAND...: the command exits with STATUS, and prints a match of PATTERN.
set -u
expected=$1 pattern=$2
shift 2
output=$(${TEFF_TEST_EMULATOR:+"$TEFF_TEST_EMULATOR"} "$@" 2>&1)
status=$?
echo "$output"
[[ $output == *"the cuda back end cannot start"* && -z ${TEFF_TEST_NEEDS_GPU:-} ]] && exit 77
[[ $status == "$expected" && $output =~ $pattern ]]
