#!/usr/bin/env bats
# Separate debug files: finding them, proving that they belong, and surviving bad ones.

load helpers
load symbols

ADDRESS_FRAME='^\[app\+0x[0-9a-f]+\]'

setup() {
	common_setup
	ORIGINAL=$PROGRAMS/layers-pie
	LOOP=$(loop_of "$ORIGINAL")
	# No test may reach a server that it did not start.
	unset DEBUGINFOD_URLS
	export DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1
}

# overwrite_section FILE SECTION SKIP: fills 64 bytes of it with 0xff.
overwrite_section() {
	local offset
	offset=$(readelf -SW "$1" 2>/dev/null | sed 's/.*\] //' | awk -v name="$2" '$1 == name { print $4 }')
	head -c 64 /dev/zero | tr '\0' '\377' | dd of="$1" bs=1 seek=$((0x$offset + $3)) conv=notrunc status=none
}

# share_with_dwz [OPTION]...: makes app, app.debug and common.debug.
share_with_dwz() {
	needs dwz
	cp "$ORIGINAL" one && cp "$ORIGINAL" two
	dwz -m common.debug "$@" one two
	separate one app app.debug
}

# serve PYTHON: a server on loopback that does this for each connection `client`.
serve() {
	needs python3
	start python3 -c "
import socket, time
server = socket.create_server(('127.0.0.1', 0))
print(server.getsockname()[1], file=open('port', 'w'), flush=True)
while True:
    client = server.accept()[0]
    open('asked', 'w')
    $1"
	eventually test -s port
	DEBUGINFOD_URLS=http://127.0.0.1:$(<port)
	export DEBUGINFOD_URLS
}

@test "a debug link is followed beside the program, into .debug and into --debug-dir" {
	separate "$ORIGINAL" app layers.dbg
	assert_layers app "$LOOP"
	mkdir .debug && mv layers.dbg .debug
	assert_layers app "$LOOP"
	mv .debug elsewhere
	assert_matches "$(names app "$LOOP")" "$ADDRESS_FRAME"
	assert_layers app "$LOOP" --debug-dir . --debug-dir elsewhere
}

@test "--debug-dir finds a file by build ID, and an unstripped copy by name" {
	strip -o app "$ORIGINAL"
	objcopy --only-keep-debug "$ORIGINAL" "$(by_build_id store app)"
	assert_layers app "$LOOP" --debug-dir store
	mkdir builds && cp "$ORIGINAL" builds/app
	assert_layers app "$LOOP" --debug-dir builds
}

@test "a --debug-dir that does not exist is reported" {
	run -0 names "$ORIGINAL" "$LOOP" --debug-dir missing
	assert_contains "$output" 'cannot look for debug files in missing'
}

@test "the debug file of another build is refused by build ID" {
	separate "$ORIGINAL" app app.debug
	objcopy --only-keep-debug "$PROGRAMS/layers-renamed" app.debug
	assert_warned_once app "$LOOP" "$ADDRESS_FRAME" 'app.debug: it belongs to another build'
}

@test "without a build ID, the checksum decides" {
	local loop
	loop=$(loop_of "$PROGRAMS/layers-no-id")
	separate "$PROGRAMS/layers-no-id" app app.debug
	assert_layers app "$loop"
	echo >>app.debug
	assert_warned_once app "$loop" "$ADDRESS_FRAME" 'it belongs to another build'
}

@test "sections compressed with zlib, GNU's older zlib and zstd are read" {
	local method
	for method in zlib zlib-gnu zstd; do
		objcopy --compress-debug-sections=$method "$ORIGINAL" app
		assert_layers app "$LOOP"
	done
}

@test "a dwz file is found by a relative path, and in an unpacked package" {
	share_with_dwz -M common.debug
	assert_layers app "$LOOP"
	share_with_dwz -M /usr/lib/debug/.dwz/x86_64-linux-gnu/app.debug
	mkdir -p unpacked/.dwz/x86_64-linux-gnu && mv common.debug unpacked/.dwz/x86_64-linux-gnu/app.debug
	assert_layers app "$LOOP" --debug-dir unpacked
}

@test "a supplementary file of DWARF 5 is read" {
	share_with_dwz --dwarf-5 -M common.debug
	assert_layers app "$LOOP"
}

@test "without its dwz file, a debug file still names the function" {
	share_with_dwz -M common.debug
	rm common.debug && mkfifo common.debug
	assert_warned_once app "$LOOP" '^outer$' 'common.debug: it is missing'
}

@test "MiniDebugInfo names functions" {
	needs xz
	objcopy --only-keep-debug "$ORIGINAL" mini && strip --strip-debug mini && xz mini
	objcopy --strip-all --add-section .gnu_debugdata=mini.xz "$ORIGINAL" app
	assert_equal "$(names app "$LOOP" 2>&1)" outer
	overwrite_section app .gnu_debugdata 100
	assert_warned_once app "$LOOP" "$ADDRESS_FRAME" damaged
}

@test "a truncated or corrupt program gives address frames and one warning" {
	local size
	for size in 10 200 6000 $(($(stat -c %s "$ORIGINAL") - 100)); do
		head -c "$size" "$ORIGINAL" >app
		assert_warned_once app "$LOOP" "$ADDRESS_FRAME" '/app lack names'
	done
	cp "$ORIGINAL" app && printf junk | dd of=app conv=notrunc status=none
	assert_warned_once app "$LOOP" "$ADDRESS_FRAME" 'not an ELF file'
}

@test "a truncated debug file gives address frames and one warning" {
	separate "$ORIGINAL" app app.debug
	truncate -s -500 app.debug
	assert_warned_once app "$LOOP" "$ADDRESS_FRAME" 'app.debug: it is truncated'
}

@test "corrupt DWARF leaves the names of the symbol table, with one warning" {
	local section
	for section in .debug_info .debug_abbrev .debug_line; do
		cp "$ORIGINAL" app
		overwrite_section app $section 8
		assert_warned_once app "$LOOP" '^outer$' 'DWARF is damaged'
	done
	objcopy --compress-debug-sections "$ORIGINAL" app
	overwrite_section app .debug_info 30
	assert_warned_once app "$LOOP" '^outer$' 'compressed section is damaged'
}

@test "a compression bomb is refused within 64 MiB" {
	head -c 100M /dev/zero >zeros
	objcopy --update-section .debug_info=zeros "$ORIGINAL" large
	objcopy --compress-debug-sections=zstd large app
	ulimit -v 65536
	assert_warned_once app "$LOOP" '^outer$' 'compressed section is too large'
}

@test "a FIFO or a device in the place of a debug file is not opened" {
	needs_root
	separate "$ORIGINAL" app app.debug
	rm app.debug && mkfifo app.debug
	mkdir .debug && ln -s /dev/zero .debug/app.debug
	assert_matches "$(names app "$LOOP" 2>&1)" "$ADDRESS_FRAME"
}

@test "a link to a debug file is followed only if no other user planted it" {
	needs_root
	separate "$ORIGINAL" app app.debug
	mv app.debug secret && ln -s secret app.debug
	assert_layers app "$LOOP"
	chown -h nobody app.debug
	assert_warned_once app "$LOOP" "$ADDRESS_FRAME" 'a link that another user owns'
}

@test "debuginfod gives the debug file and its dwz file" {
	needs debuginfod curl
	needs_root
	share_with_dwz -M /nowhere/common.debug
	mkdir served && mv app.debug common.debug served
	# The server cannot be told which address to bind, so it gets a network that has only loopback.
	start unshare --net sh -c 'busybox ip link set lo up && exec debuginfod -F -p 8002 -d :memory: served 2>server.log'
	eventually has_name "$PID" debuginfod
	eventually nsenter -t "$PID" -n curl -fso /dev/null "http://127.0.0.1:8002/buildid/$(build_id_of app)/debuginfo"
	eventually nsenter -t "$PID" -n curl -fso /dev/null \
		"http://127.0.0.1:8002/buildid/$(build_id_of served/common.debug)/debuginfo"
	export DEBUGINFOD_URLS=http://127.0.0.1:8002
	run -0 --separate-stderr nsenter -t "$PID" -n "$PROGRAMS/symbolize" --debuginfod app <<<"$LOOP"
	assert_matches "$output" $'\touter\\|.*\tmiddle\\|.*\tinner\\|'
	# shellcheck disable=SC2154
	assert_contains "$stderr" "fetched the debug file of $PWD/app"
	stop "$PID"
	assert_layers app "$LOOP" --debuginfod
}

@test "no server is asked without --debuginfod" {
	serve pass
	strip -o app "$ORIGINAL"
	assert_matches "$(names app "$LOOP" 2>&1)" "$ADDRESS_FRAME"
	[[ ! -e asked ]]
}

@test "a server that never answers is given up at the time limit" {
	serve 'time.sleep(600)'
	strip -o app "$ORIGINAL"
	DEBUGINFOD_TIMEOUT=1 assert_warned_once app "$LOOP" "$ADDRESS_FRAME" 'the time limit passed' --debuginfod
	[[ -e asked ]]
}

@test "Ctrl-C during a download writes the profile, with addresses" {
	needs_bpf
	serve 'time.sleep(600)'
	strip -o app "$ORIGINAL"
	DEBUGINFOD_TIMEOUT=600 start "$FLAMETAP" record --debuginfod -o p.folded -- ./app 0.05 2>log
	eventually test -e asked
	kill -INT "$PID"
	eventually test -e p.folded
	assert_samples p.folded ';\[app\+0x' 20
}

@test "--debuginfod without a server says what to set" {
	strip -o app "$ORIGINAL"
	assert_warned_once app "$LOOP" "$ADDRESS_FRAME" DEBUGINFOD_URLS --debuginfod
}
