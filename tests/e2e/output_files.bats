#!/usr/bin/env bats
# Where and how output files are written.

load helpers

NOBODY=65534

setup() {
	common_setup
	echo 'main;work 3' >in.folded
}

write() {
	"$FLAMETAP" convert in.folded "$@"
}

many_stacks() {
	awk 'BEGIN { for (i = 0; i < 20000; i++) print "main;function_" i, 1 }' >in.folded
}

@test "the extension picks the format, and --format serves the other outputs" {
	write -o a.json.gz -o b.landmarks.json -o c.pprof -o d.txt -o - --format folded >e
	assert_contains "$(zcat a.json.gz)" speedscope.app
	assert_contains "$(<b.landmarks.json)" landmark_id
	gzip --test <c.pprof
	cmp in.folded d.txt
	cmp in.folded e
	write -o f.json --format folded
	cmp in.folded f.json
}

@test "an output that cannot be written gives one line, before any input is read" {
	mkdir folder.svg
	ln -s loop.svg loop.svg
	while IFS='|' read -r path message; do
		run -2 "$FLAMETAP" convert absent -o "$path"
		assert_equal "${#lines[@]}" 1
		assert_contains "$output" "$message"
	done <<-'END'
		out/p.svg|cannot write out/p.svg: the folder out does not exist
		in.folded/p.svg|in.folded is not a folder
		folder.svg|it is a folder
		loop.svg|links form a loop
		p.png|its extension names no format
		-|without --format
	END
}

@test "a link that another user planted is not followed, at the end of the path or within it" {
	needs_root
	mkdir secret
	echo precious >secret/p.folded
	ln -s secret/p.folded last.folded
	ln -s secret/new.folded dangling.folded
	ln -s secret middle
	ln -s last.folded ours.folded
	chown -h "$NOBODY" last.folded dangling.folded middle
	for path in last.folded dangling.folded middle/p.folded ours.folded; do
		run -2 write -o "$path"
		assert_contains "$output" 'is a link that another user'
	done
	assert_equal "$(ls -A secret) $(<secret/p.folded)" 'p.folded precious'
}

@test "another user's FIFO in a shared folder is refused without blocking" {
	needs_root
	mkdir -m 1777 shared
	mkfifo shared/p.folded
	chown "$NOBODY" shared/p.folded
	run -2 timeout 20 "$FLAMETAP" convert in.folded -o shared/p.folded
	assert_contains "$output" 'belongs to another user'
}

@test "our own links are followed, and stay links" {
	mkdir real
	ln -s "$PWD/real" folder
	ln -s folder/../folder/p.folded link.folded
	write -o link.folded
	[[ -L link.folded ]]
	cmp in.folded real/p.folded
}

@test "a file is replaced and not written through, and stays as private as it was" {
	echo older >p.folded
	chmod 600 p.folded
	ln p.folded other-name
	write -o p.folded
	cmp in.folded p.folded
	assert_equal "$(<other-name) $(stat -c %a p.folded)" 'older 600'
}

@test "under sudo a file belongs to the caller, whose links are followed" {
	needs_root
	ln -s p.folded link.folded
	chown -h "$NOBODY" link.folded
	SUDO_UID=$NOBODY SUDO_GID=100 write -o link.folded
	assert_equal "$(stat -c %u:%g p.folded)" "$NOBODY:100"
}

@test "/dev/stdout and a process substitution are written in place" {
	echo first >log
	write -o /dev/stdout --format folded >>log
	assert_equal "$(<log)" $'first\nmain;work 3'
	assert_equal "$(write -o >(cat) --format folded)" 'main;work 3'
}

@test "a write that fails leaves the older file and nothing else, and the other outputs are written" {
	many_stacks
	mkdir out
	echo older >out/p.json
	ulimit -f 200
	run -2 write -o out/p.json -o /dev/full -o out/p.folded.gz --format folded
	assert_contains "$output" 'cannot write out/p.json: File too large'
	assert_contains "$output" 'cannot write /dev/full: No space left on device: free some space'
	assert_equal "$(<out/p.json)" older
	assert_equal "$(ls -A out)" $'p.folded.gz\np.json'
	zcmp out/p.folded.gz in.folded
}

@test "a closed pipe gives status 2, and the next output is still written" {
	many_stacks
	write -o - --format folded -o p.folded 2>errors | true
	assert_equal "${PIPESTATUS[0]}" 2
	assert_contains "$(<errors)" 'cannot write to standard output: Broken pipe'
	cmp in.folded p.folded
}
