load helpers

# including FILE HEADER: checks a file with that one include.
including() {
	mkdir -p "$(dirname "$1")"
	echo "#include $2" >"$1"
	"$ROOT/scripts/check-layers" "$1"
}

@test "the layering check refuses includes that run against the flow" {
	including userspace/formats/a.c '"profile/profile.h"'
	including userspace/unwind/a.c '"arch/arch.h"'
	run -1 including userspace/unwind/a.c '"arch/x86_64/flow.h"'
	including userspace/runtimes/go/a.c '"runtimes/go/table.h"'
	run -1 including userspace/runtimes/a.c '"runtimes/go/table.h"'
	run -1 including userspace/runtimes/v8/a.c '"runtimes/go/table.h"'
	run -1 including bpf/core/a.h '"bpf/arch/x86_64/task.h"'
	run -1 including userspace/capture/a.c '<bpf/libbpf.h>'
	run -1 including userspace/profile/a.c '"formats/format.h"'
	run -1 including userspace/report/a.c '<libelf.h>'
	run -1 including userspace/elf/a.c '"../../capture/capture.h"'
	run -1 including bpf/a.h '"userspace/base/vec.h"'
	run -1 including userspace/unheard_of/a.c '<stdio.h>'
}

@test "the check of tags refuses one that two headers define" {
	mkdir -p a/arch/{one,two}
	echo 'struct registers {' | tee a/arch/one/r.h a/arch/two/r.h
	echo 'struct row {' | tee a/first.h a/private.c
	"$ROOT/scripts/check-tags" a
	echo 'enum row {' >a/second.h
	run -1 "$ROOT/scripts/check-tags" a
	assert_equal "$output" 'a/second.h: the tag row is also defined in a/first.h'
}
