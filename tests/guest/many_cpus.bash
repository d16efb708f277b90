# boot: --cpus 16
# kernel: 6.12
# shellcheck shell=bash

test_each_of_16_CPUs_is_sampled_under_a_soft_limit_of_32_descriptors() {
	local cpu
	for cpu in {0..15}; do
		cp "$WORKLOADS/split" "on$cpu"
	done
	ulimit -Sn 32
	# shellcheck disable=SC2016
	flametap record -F 199 -o p.folded -- sh -c 'for cpu in $(seq 0 15); do taskset -c $cpu ./on$cpu 0.15; done'
	for cpu in {0..15}; do
		assert_samples p.folded "^on$cpu;"
	done
	refute_samples p.folded '\[lost: '
}

# Lockdown cannot be lifted again, so this shares the boot of no other file, and comes last.
test_lockdown_is_named_only_at_the_level_that_forbids_sampling() {
	local status=0
	echo integrity >/sys/kernel/security/lockdown
	flametap record -F 199 -o p.folded -- "$WORKLOADS/split" 0.2
	assert_samples p.folded ';run;'
	echo confidentiality >/sys/kernel/security/lockdown
	flametap record -a -d 1 -o p.folded 2>log || status=$?
	assert_equal "$status $(wc -l <log)" '2 1'
	grep "lockdown is set to 'confidentiality'" log
}
