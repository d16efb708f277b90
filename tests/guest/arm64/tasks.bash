# Parked goroutines, whose list is found through the references in arm64 code.
# files: build/workloads/runtimes/parked
# shellcheck shell=bash

test_parked_goroutines_have_their_reasons_and_whole_stacks() {
	"$WORKLOADS/runtimes/parked" >account &
	eventually grep -qx ready account
	"$FLAMETAP" dump -p $! --tasks -o p.folded >listing
	assert_samples p.folded ';runtime.goexit;main.waiter;.*;runtime.gopark;\[waiting: (semacquire|sync.Mutex.Lock)\]$' 8 8
	assert_samples p.folded '(;main.descend){51};main.receive;.*\[waiting: chan receive\]$' 1 1
	refute_samples p.folded incomplete
}
