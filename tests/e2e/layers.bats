load helpers

# including FILE HEADER: checks a file with that one include.
including() {
	mkdir -p "$(dirname "$1")"
	echo "#include $2" >"$1"
	"$ROOT/scripts/check-layers" "$1"
}

@test "the layering check refuses includes that run against the flow" {
	including userspace/formats/a.c '"profile/profile.h"'
	including userspace/elf/a.c '<libelf.h>'
	run -1 including userspace/profile/a.c '"formats/format.h"'
	run -1 including userspace/report/a.c '<libelf.h>'
	run -1 including userspace/elf/a.c '"../../capture/capture.h"'
	run -1 including bpf/a.h '"userspace/base/vec.h"'
	run -1 including userspace/unheard_of/a.c '<stdio.h>'
}
