# How many records a second the draining thread takes, by replaying its ring as if there were 256 CPUs at 999 Hz.
# shellcheck shell=bash disable=SC2016

cc -O2 -D_GNU_SOURCE -iquote "$ROOT" -iquote "$ROOT/userspace" -iquote "$BUILD/include" -c "$ROOT/scripts/benchmarks/replay.c"
read -ra libraries < <(build print-LIBRARIES)
read -ra objects < <(build print-OBJECTS)
(cd "$ROOT" && cc -o "$SCRATCH/replaying" "${objects[@]}" "$SCRATCH/replay.o" -Wl,--wrap=ring_consume "${libraries[@]}")

# One busy CPU, so that the other is free for flametap.
replay() {
	REPLAY_TIMES=256 ./replaying record --every 2s -o %S.pb.gz -- timeout 6 sh -c "while :; do $1; done" 2>log || true
}

compare 'Every stack new, where 256 CPUs need 255,744 samples a second' 'records/s,samples/s,named/s' \
	'g++' 'replay "g++ -O1 -c $ROOT/tests/workloads/symbols/patterns.cpp"' \
	'xz' 'replay "xz -c </usr/bin/perl >/dev/null"'
