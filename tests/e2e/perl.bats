#!/usr/bin/env bats
# Perl's subs among the native frames.

load helpers
load oracle

SHAPES=$ROOT/tests/workloads/perl/shapes.pl

setup() {
	common_setup
	needs_bpf
}

# check_shapes ARGUMENT...: those of `record`, for shapes.pl.
check_shapes() {
	"$FLAMETAP" record --lines -o p.json "$@" >printed
	assert_shapes
}

assert_shapes() {
	assert_chains p.json '[perl]' Shapes::spin printed
	"$FLAMETAP" convert p.json -o p.folded
	refute_samples p.folded 'Perl_.*;Shapes::|\[incomplete\].*;Shapes::'
}

# Between a sub and its callback is the XS module, and nowhere else.
check_perl() {
	local xs='(XS_List__Util_[a-z]*|\[Util\.so[^;]*)'
	check_shapes "${@:2}" -- "$1" "$SHAPES" 0.03
	assert_share_at_least p.folded ";\(main\);Shapes::all;Shapes::through_xs;$xs;Shapes::__ANON__;\(eval\);$xs;Shapes::__ANON__;Shapes::spin" \
		100 ';Shapes::through_xs;.*;Shapes::spin'
}

check_version() {
	check_perl "$RUNTIME_HOME/bin/perl"
}

@test "Debian's stripped perl has the names and lines that caller gives, around XS too" {
	check_perl /usr/bin/perl
	check_perl /usr/bin/perl --unwind copy
}

@test "each version has the names and lines that caller gives" {
	each_version perl check_version
}

@test "a Perl without threads has them too" {
	[[ -n ${FLAMETAP_PLAIN_PERL:-} ]] || skip "no package has one: set FLAMETAP_PLAIN_PERL, to a miniperl for example"
	record_from_gate "$FLAMETAP_PLAIN_PERL" "$SHAPES" 0.015
	assert_shapes
}

@test "a thread has the subs of its own interpreter" {
	check_shapes -- /usr/bin/perl "$SHAPES" 0.015 thread
}

@test "a forked worker in a container has its subs" {
	mkdir hidden
	# shellcheck disable=SC2016
	record_from_gate unshare --mount --pid --fork --mount-proc sh -c \
		'mount -t tmpfs none hidden && cp /usr/bin/perl hidden && exec hidden/perl "$0" 0.015 fork' "$SHAPES"
	assert_shapes
}

@test "a perl that a command starts has its subs once the walker has been loaded" {
	# shellcheck disable=SC2016
	"$FLAMETAP" record -o p.folded -- sh -c '/usr/bin/perl "$0" 0.1; :' "$SHAPES" >/dev/null
	assert_samples p.folded ';Shapes::through_xs;.*;Shapes::spin' 20
}

@test "a sub has its file, and the line of its first statement" {
	"$FLAMETAP" record -o p.json -- /usr/bin/perl "$SHAPES" 0.005
	assert_equal "$(jq -r '.shared.frames[] | select(.name == "Shapes::all") | "\(.kind) \(.file):\(.line)"' p.json)" \
		"interpreted $SHAPES:$(($(grep -n '^sub all' "$SHAPES" | cut -d: -f1) + 1))"
}

@test "a sub that is freed, and another at its address, each have their own name" {
	"$FLAMETAP" record -o p.folded -- /usr/bin/perl "$SHAPES" 0.001 churn
	assert_samples p.folded 'call_odd;Shapes::odd;' 20
	assert_samples p.folded 'call_evn;Shapes::evn;' 20
	refute_samples p.folded 'call_odd;Shapes::evn|call_evn;Shapes::odd|unreadable'
}

@test "deep recursion is whole or marked" {
	"$FLAMETAP" record -o p.folded -- /usr/bin/perl "$SHAPES" 0.05 deep >/dev/null
	assert_equal "$(grep -m 1 '(main);.*spin' p.folded | grep -o descend | wc -l)" 501
	assert_samples p.folded '\[truncated\];(Shapes::descend;)+Shapes::spin' 20
}

@test "a sleeper has its subs in wall mode and in dump" {
	start /usr/bin/perl "$SHAPES" 60 sleep >out
	eventually test -s out
	"$FLAMETAP" record -p "$PID" --mode wall -d 200ms -o p.folded
	assert_samples p.folded ';\(main\);Thing::method;Shapes::spin;.*select'
	assert_matches "$("$FLAMETAP" dump -p "$PID")" 'Thing::method.*shapes\.pl'
}

@test "an unknown version gives native stacks and one note" {
	local at
	cp /usr/bin/perl .
	# In this segment, addresses are offsets.
	at=$(nm -D perl | sed -n 's/ R PL_version$//p')
	printf '\x62' | dd of=perl bs=1 seek=$((16#$at)) conv=notrunc status=none
	run -0 "$FLAMETAP" record -o p.folded -- ./perl "$SHAPES" 0.1 deep
	assert_equal "$(grep -c 'is Perl 5\.98, which gets native frames only' <<<"$output")" 1
	assert_samples p.folded ';Perl_runops_standard' 50
	refute_samples p.folded 'Shapes::'
}

check_layout() {
	local library rows
	library=$("${1:-$RUNTIME_HOME/bin/perl}" -V:archlibexp | cut -d"'" -f2)
	rows=$("$ROOT/scripts/perl-layout" "$library/CORE")
	assert_contains "$(<"$ROOT/userspace/runtimes/perl/layouts.def")" "${rows:?}"
}

@test "the table of layouts is what each version's headers say" {
	check_layout /usr/bin/perl
	each_version perl check_layout
}
