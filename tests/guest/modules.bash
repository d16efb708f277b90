# Names in kernel modules.
# files: /usr/bin/jq
# modules: brd
# shellcheck shell=bash

FILL_DISK='dd if=/dev/zero of=/dev/ram0 bs=4096 count=5000 oflag=direct'

assert_brd_named() {
	assert_samples p.folded ';brd_submit_bio(;|$)' 3
	assert_equal "$(/usr/bin/jq -r '.shared.frames[] | select(.name == "brd_submit_bio") | .module + " " + .kind' p.json)" \
		'[brd] kernel'
}

test_a_module_that_was_loaded_before_the_recording_is_named() {
	modprobe brd rd_nr=1 rd_size=32768
	flametap record -F 499 -o p.folded -o p.json -- sh -c "$FILL_DISK"
	rmmod brd
	assert_brd_named
}

test_a_module_that_is_loaded_during_the_recording_is_named() {
	flametap record -F 499 -o p.folded -o p.json -- sh -c "modprobe brd rd_nr=1 rd_size=32768 && $FILL_DISK"
	rmmod brd
	assert_brd_named
}
