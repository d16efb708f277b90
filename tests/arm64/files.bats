#!/usr/bin/env bats
# What the cross build makes, and what x86-64 makes of a recording from arm64.

load ../e2e/helpers

CROSS=$BUILD/arm64

setup() {
	common_setup
}

@test "the static binary records with no library, and symbolize on x86-64 names its stripped programs" {
	mkdir debug
	cp "$CROSS"/workloads/unwind/{frames-pie,go-stripped} debug
	aarch64-linux-gnu-strip -o frames debug/frames-pie
	FLAMETAP=$CROSS/static/flametap "$ROOT/scripts/guest" --arch arm64 --kernel 6.12 --bare --add frames --out . \
		--add /lib/ld-linux-aarch64.so.1 --add /lib/aarch64-linux-gnu/libc.so.6 -- \
		flametap record -F 199 -o /out/p.json -- sh -c "$PWD/frames 0.4 realigned; $PWD/frames 0.6 library_calls"
	rm frames
	"$FLAMETAP" convert p.json -o before.folded
	refute_samples before.folded ';leaf'
	"$FLAMETAP" symbolize p.json --debug-dir debug --debug-dir "$CACHE/arm64/lib/aarch64-linux-gnu" -o p.folded
	assert_share_at_least p.folded '^frames;_start;.*;main;realigned;with_alloca;leaf;burn;spin(;|$)' 90 ';leaf'
	assert_samples p.folded ';main;library_calls;sched_getcpu@plt$'
}

@test "the package is for arm64, and depends on the libraries that its program loads" {
	build CROSS=arm64 deb >/dev/null
	assert_equal "$(dpkg-deb -f "$CROSS"/flametap_*_arm64.deb Architecture)" arm64
	assert_matches "$(dpkg-deb -f "$CROSS"/flametap_*_arm64.deb Depends)" 'libbpf1.*libc6.*libzstd1'
	dpkg-deb -x "$CROSS"/flametap_*_arm64.deb root
	assert_equal "$(qemu-aarch64 -L "$CACHE/arm64" root/usr/bin/flametap --version)" "$("$FLAMETAP" --version)"
	assert_equal "$(zcat root/usr/share/man/man1/flametap.1.gz)" "$("$FLAMETAP" generate man)"
}
