# flametap's memory under a Node that keeps making and collecting code for ten minutes.
# shellcheck shell=bash

watch_memory 'Resident MiB' node --expose-gc "$ROOT/tests/workloads/node/call_graphs.js" 1e6
