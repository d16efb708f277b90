# What each program uses of the verifier's million instructions, and of BPF's 512 bytes of stack.
# files: /usr/sbin/bpftool
# kernel: 6.1
# shellcheck shell=bash

# deepest_chain DEPTHS: adds up the verifier's depths of a program's functions, "32+8+64", along the calls in the
# listing on standard input. The verifier rounds each up to 32 bytes.
deepest_chain() {
	awk -v depths="$1" '
		function chain(f,   i, most, below) {
			for (i = 1; i <= calls; i++)
				if (caller[i] == f && (below = chain(function_at[callee[i]])) > most)
					most = below
			return most + (depth[f] ? int((depth[f] + 31) / 32) * 32 : 32)
		}
		/^[_a-z].*\):$/ { functions++; is_first = 1 }
		/^ *[0-9]+: / {
			if (is_first)
				function_at[$1 + 0] = functions
			is_first = 0
			if (match($0, /(call pc|subprog\[)[-+][0-9]+/)) {
				distance = substr($0, RSTART, RLENGTH)
				sub(/^[^-+]*\+?/, "", distance)
				caller[++calls] = functions
				callee[calls] = $1 + 1 + distance
			}
		}
		END { print split(depths, depth, "+") == functions ? chain(1) : "unknown" }'
}

test_every_program_leaves_room_in_both_budgets() {
	local name depths instructions stack
	sleep 1000 &
	FLAMETAP_TEST_LIMITS=walkers=65535 FLAMETAP_DEBUG=1 "$FLAMETAP" record --mode wall --wakers --titles --lines --leaks --count-calls libabsent.so:f -o p.json -p $! 2>log &
	eventually bpftool prog show name sweep_waits
	for name in on_event on_switch on_waking on_probe on_allocator find_sleepers sweep_waits; do
		eventually grep -q "prog '$name'" log
		sed -n "/prog '$name': -- BEGIN/,/-- END/p" log >statistics
		depths=$(sed -n 's/^stack depth //p' statistics)
		instructions=$(sed -n 's/^processed \([0-9]*\) insns.*/\1/p' statistics)
		stack=$(bpftool prog dump xlated name $name | deepest_chain "$depths")
		printf '%-14s %7d instructions verified, %s bytes of stack\n' $name "$instructions" "$stack" >>"$REPORT"
		assert_matches "$stack" '^[0-9]+$'
		((stack <= 448 && instructions <= 500000))
	done
}
