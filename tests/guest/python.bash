# CPython's frames on older kernels.
# files: /usr/bin/python3 /usr/lib/python3.*/encodings/__init__.py /usr/lib/python3.*/encodings/aliases.py
# files: /usr/lib/python3.*/encodings/utf_8.py /usr/lib/python3.*/os.py tests/workloads/runtimes/burn.py
# shellcheck shell=bash

PYTHON=(/usr/bin/python3 -S -X utf8)

test_python_functions_are_named_while_they_run_and_while_they_sleep() {
	cat >work.py <<-EOF
		import sys, time, burn
		def leaf():
		    for _ in burn.slices(1): sum(range(9999))
		def nap():
		    print(flush=True) or time.sleep(1000)
		globals()[sys.argv[1]]()
	EOF
	export PYTHONPATH=$ROOT/tests/workloads/runtimes
	"$FLAMETAP" record -F 199 -o p.folded -- "${PYTHON[@]}" work.py leaf
	assert_samples p.folded '^python3;_start;.*<module>;leaf(;|$)' 50
	"${PYTHON[@]}" work.py nap >asleep &
	eventually test -s asleep
	assert_matches "$("$FLAMETAP" dump -p $!)" 'nap at [^ ]*work.py:5.*<module> at [^ ]*work.py:6'
}
