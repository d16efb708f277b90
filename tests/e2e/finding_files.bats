#!/usr/bin/env bats
# True names and whole stacks, wherever a binary lives and whatever happens to it. Each process has exited by the time
# its recording ends.
# shellcheck disable=SC2016

load helpers
load sampling
load symbols

setup() {
	common_setup
	needs_bpf
	export PROGRAMS
}

record() {
	"$FLAMETAP" record --no-inline -o p.folded "$@" 2>log 3>&- || fail "$(<log)"
}

# attach PID [OPTION]...: records it until it ends.
attach() {
	start "$FLAMETAP" record --no-inline -F 999 -o p.folded -p "$@" 2>log
	RECORDER=$PID
	eventually is_sampling "$RECORDER"
}

# Lets the waiting process run, and the recording end with it.
finish() {
	touch "${1:-gate}"
	wait "$RECORDER" || fail "$(<log)"
}

# assert_whole NAME [PROCESS_REGEX [PATH_REGEX]]: the process spent its time in that build, on stacks that are whole.
assert_whole() {
	local whole="^${2:-app};${3:-_start;.*;main};enter;$1_caller;$1_leaf(;|\$)"
	assert_samples p.folded "$whole" 40
	assert_equal "$(samples p.folded "^${2:-app};.*$1_")" "$(samples p.folded "$whole")"
	refute_samples p.folded "^${2:-app};\[incomplete\]"
}

assert_only_genuine() {
	assert_whole genuine "$@"
	refute_samples p.folded impostor
}

start_waiting() {
	cp "$PROGRAMS/genuine" app
	start ./app 0.08 gate
	VICTIM=$PID
	eventually has_name "$VICTIM" app
}

# A root that has the genuine program where the host has the impostor.
make_root() {
	mkdir -p "root$PWD"
	cp "$PROGRAMS/genuine-static" "root$PWD/app"
	cp "$PROGRAMS/impostor-static" app
}

@test "a binary that was deleted before the recording" {
	start_waiting
	rm app
	attach "$VICTIM"
	finish
	assert_only_genuine
}

@test "a binary that was replaced before the recording" {
	start_waiting
	cp "$PROGRAMS/impostor" new && mv new app
	attach "$VICTIM"
	finish
	assert_only_genuine
}

@test "a binary that is replaced during the recording" {
	start_waiting
	attach "$VICTIM"
	cp "$PROGRAMS/impostor" new && mv new app
	finish
	assert_only_genuine
}

@test "a binary that is written, run and deleted during the recording" {
	record -- sh -c 'cp "$PROGRAMS/genuine" app; ./app 0.08 & sleep 0.01; rm app; wait'
	assert_only_genuine
}

@test "two builds that run from one path keep their own names" {
	record -- sh -c 'cp "$PROGRAMS/genuine" app; ./app 0.08; rm app; cp "$PROGRAMS/impostor" app; ./app 0.08; rm app'
	assert_whole genuine
	assert_whole impostor
}

@test "a binary that is overwritten in place after its process has exited" {
	cp "$PROGRAMS/genuine" app
	record -- sh -c './app 0.08; cp "$PROGRAMS/impostor" app'
	assert_only_genuine
}

@test "a large binary that is overwritten in place after its process has exited" {
	cp "$PROGRAMS/genuine" app && truncate -s 20M app
	record -- sh -c './app 0.08; cp "$PROGRAMS/impostor" app'
	assert_only_genuine
}

@test "a binary that was overwritten before flametap could look gets no names, whatever time cp gives it" {
	cp "$PROGRAMS/genuine-static" app
	start sh -c 'until [ -e gate ]; do sleep 0.01; done; ./app 0.08; sleep 0.02; cp -p "$PROGRAMS/impostor-static" app; : >over'
	attach "$PID" --children
	kill -STOP "$RECORDER"
	touch gate
	eventually test -e over
	kill -CONT "$RECORDER"
	finish
	assert_samples p.folded '^app;.*\[app\+0x' 20
	refute_samples p.folded impostor
	assert_contains "$(<log)" "$PWD/app lack names"
}

@test "two builds that run from one inode keep their own names" {
	cp "$PROGRAMS/genuine" app
	record -- sh -c './app 0.08; cp "$PROGRAMS/impostor" app; ./app 0.08; : >app'
	assert_whole genuine
	assert_whole impostor
}

@test "a chroot, with another file at the same path outside" {
	make_root
	record -- chroot root "$PWD/app" 0.08
	assert_only_genuine
}

@test "a chroot that was entered before the recording" {
	make_root
	start chroot root "$PWD/app" 0.08 /gate
	eventually has_name "$PID" app
	attach "$PID"
	finish root/gate
	assert_only_genuine
}

@test "a mount namespace that is gone when the recording ends" {
	mkdir inside && cp "$PROGRAMS/impostor" inside/app
	record -- unshare --mount sh -c 'mount -t tmpfs none inside && cp "$PROGRAMS/genuine" inside/app && inside/app 0.08'
	assert_only_genuine
}

@test "a container on overlayfs" {
	make_root
	grep -qw overlay /proc/filesystems || modprobe overlay || unavailable "needs overlayfs"
	mkdir top merged
	record -- unshare --mount --pid --fork sh -c 'mount -t tmpfs none top && mkdir top/upper top/work &&
		mount -t overlay none -o lowerdir=root,upperdir=top/upper,workdir=top/work merged &&
		cd merged && mkdir old && pivot_root . old && exec "$0" 0.08' "$PWD/app"
	assert_only_genuine
}

@test "short-lived processes in a container" {
	needs busybox
	make_root
	cp "$(command -v busybox)" root/sh
	record -F 4999 -- unshare --mount --pid --fork sh -c 'mount --bind root root && cd root && mkdir old &&
		pivot_root . old && exec /sh -c "for i in $1; do $0 0.001; done"' "$PWD/app" "$(seq -s ' ' 40)"
	assert_only_genuine
}

@test "a packaged program that runs over and over, and is mostly gone before flametap looks" {
	head -c 300000 /dev/zero >input
	record -F 299 -- bash -c 'for ((i = 0; i < 600; i++)); do sha256sum input; done >/dev/null'
	assert_samples p.folded '^sha256sum;.*;__libc_start_main[^;]*;.*\[sha256sum\+0x' 30
	refute_samples p.folded '\[unknown mapping\]'
	assert_samples p.folded '\[incomplete\]' 0 $(($(samples p.folded '') / 200))
}

@test "a process in an overlayfs container that was gone before flametap could look" {
	needs busybox
	make_root
	cp "$(command -v busybox)" root/sh
	mkdir top merged
	start unshare --mount sh -c 'mount -t tmpfs none top && mkdir top/upper top/work &&
		mount -t overlay none -o lowerdir=root,upperdir=top/upper,workdir=top/work merged && cd merged &&
		mkdir old && pivot_root . old && exec /sh -c "$0"' \
		"until [ -e /gate ]; do :; done; $PWD/app 0.08; : >/over; while :; do :; done"
	local inside=/proc/$PID/root
	eventually test -e "$inside/sh"
	attach "$PID" --children
	kill -STOP "$RECORDER"
	touch "$inside/gate"
	eventually test -e "$inside/over"
	kill -CONT "$RECORDER"
	kill -TERM "$RECORDER"
	finish
	assert_only_genuine
}

# Two images of one layout have the same inode numbers, and neither file system has generation numbers.
@test "another container's file with the same path and inode number is not taken" {
	needs busybox mksquashfs
	grep -qw squashfs /proc/filesystems || modprobe squashfs || unavailable "needs squashfs"
	local enter='mount -o loop "$0.img" lower && mount -t tmpfs none top && mkdir top/upper top/work &&
		mount -t overlay none -o lowerdir=lower,upperdir=top/upper,workdir=top/work,xino=off merged && cd merged &&
		mkdir old && pivot_root . old && exec /sh -c "$1"'
	mkdir lower top merged
	for name in genuine impostor; do
		install -D "$PROGRAMS/$name-static" "$name/app"
		cp "$(command -v busybox)" "$name/sh"
		mksquashfs "$name" "$name.img" -quiet -no-progress -noD -noF
	done
	record -- sh -c 'unshare --mount sh -c "$0" impostor "while :; do :; done" & sleep 0.3
		kill -STOP $PPID; unshare --mount sh -c "$0" genuine "/app 0.08; :"; kill -CONT $PPID; sleep 0.3; kill $!' "$enter"
	assert_samples p.folded '^app;' 40
	refute_samples p.folded impostor
}

@test "a container's debug file is found in its own root, and its links do not lead out" {
	mkdir root
	strip -o root/app "$PROGRAMS/genuine-static"
	objcopy --only-keep-debug "$PROGRAMS/genuine-static" host.debug
	cp host.debug "$(by_build_id root/usr/lib/debug root/app)"
	record -- chroot root /app 0.08
	assert_only_genuine
	ln -sf "$PWD/host.debug" "$(by_build_id root/usr/lib/debug root/app)"
	record -- chroot root /app 0.08
	assert_samples p.folded '^app;.*\[app\+0x' 40
	refute_samples p.folded genuine
}

@test "a program in a memfd" {
	record -- "$PROGRAMS/launcher" memfd "$PROGRAMS/genuine" 0.08
	assert_only_genuine '(memfd:hidden|[0-9]+)'
}

@test "a path with spaces and a newline, before and during the recording" {
	local folder=$'odd name\n (deleted)'
	mkdir "$folder" && cp "$PROGRAMS/genuine" "$folder/app"
	record -- "$folder/app" 0.08
	assert_only_genuine
	start "$folder/app" 0.08 gate
	eventually has_name "$PID" app
	attach "$PID"
	finish
	assert_only_genuine
}

@test "a library that takes the address of one that was closed" {
	record -- "$PROGRAMS/launcher" plugins "$PROGRAMS"/{genuine,impostor,genuine}.so >addresses
	assert_equal "$(sort -u addresses | wc -l)" 1
	assert_whole genuine launcher '_start;.*;main;run_plugin'
	assert_whole impostor launcher '_start;.*;main;run_plugin'
	assert_share p.folded impostor_leaf 33.3 _leaf
}

@test "a PID that is used again, by a program with the same addresses" {
	isolated "$FLAMETAP" record --no-inline -o p.folded -- "$PROGRAMS/launcher" same-pid "$PROGRAMS"/{genuine,impostor}-static
	assert_whole genuine genuine-static
	assert_whole impostor impostor-static
}

@test "a process whose main thread exits during the recording" {
	record -- "$PROGRAMS/launcher" headless "$PROGRAMS/genuine.so" .
	assert_only_genuine launcher '[^[].*;survivor;run_plugin'
}

@test "a process whose main thread had exited before the recording" {
	cp "$PROGRAMS/genuine.so" .
	start "$PROGRAMS/launcher" headless ./genuine.so gate >loaded
	eventually test -s loaded
	rm genuine.so
	attach "$PID"
	finish
	assert_only_genuine launcher '[^[].*;survivor;run_plugin'
}

@test "a sample within exec never gives the old program's address a name from the new one" {
	needs busybox
	cp "$PROGRAMS/genuine-static" app
	record -F 9999 -- busybox sh -c "for i in $(seq -s ' ' 600); do ./app 0; done"
	assert_samples p.folded ';load_elf_binary' 20
	refute_samples p.folded '^app;\[incomplete\].*execve'
}

@test "static, static-PIE and fixed programs, and the layouts of bfd, gold, lld and mold" {
	local variant variants=(pie fixed static static-pie gold lld mold)
	for variant in "${variants[@]}"; do
		cp "$PROGRAMS/layers-$variant" "$variant"
	done
	"$FLAMETAP" record -o p.folded -- sh -c 'for name; do "./$name" 0.06; done' sh "${variants[@]}"
	for variant in "${variants[@]}"; do
		assert_share_at_least p.folded "^$variant;_start;.*;main;outer;middle;inner(;|\$)" 80 "^$variant;"
	done
}
