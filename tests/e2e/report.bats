#!/usr/bin/env bats
# The views and filters of `flametap report`, on profiles whose figures can be worked out by hand.

load helpers

setup() {
	common_setup
	cat >p.folded <<-'END'
		main;parse;lex;malloc 30
		main;parse;parse;lex 20
		main;parse 10
		main;render;malloc 25
		main;render;write;vfs_write_[k];copy_[k] 14
		main;render;rare 0.25
		idle 0.75
	END
	# As py-spy writes: a frame for each line, and a profile for each thread.
	jq -n --arg here "$PWD" '{
		"$schema": "https://www.speedscope.app/file-format-schema.json", exporter: "py-spy@0.4.0",
		shared: {frames: [
			{name: "run", file: "\($here)/app.py", line: 3}, {name: "run", file: "\($here)/app.py", line: 4},
			{name: "get", file: "\($here)/db.py", line: 9}, {name: "get", file: "/usr/lib/queue.py", line: 20}]},
		profiles: [
			["Process 7 Thread 7 \"MainThread\"", [[0, 2], [1, 2], [1]]],
			["Process 7 Thread 8 \"Reader\"", [[0, 3]]],
			["Process 9 Thread 9 \"Ärger\"", [[0, 2], [0, 2]]]
		] | map({type: "sampled", name: .[0], unit: "seconds", startValue: 0, endValue: 1, samples: .[1],
			weights: (.[1] | map(0.25))})}' >py.json
}

# query FILTER ARGUMENT...: what jq finds in the report's JSON, on one line.
query() {
	"$FLAMETAP" report "${@:2}" --format json | jq -r "[$1] | map(tostring) | join(\" \")"
}

stacks() {
	query '.stacks[] | (.stack | join(";")), .total' --full "$@"
}

on_terminal() {
	script -qec "$(printf '%q ' "$FLAMETAP" report "$@")" /dev/null </dev/null
}

@test "the default view ranks by self time, and counts a recursive function once" {
	assert_equal "$(query '.unit, .total, .samples' p.folded)" 'samples 100 100'
	assert_equal "$(query '.functions[] | .name, .self, .total' p.folded -n 4)" \
		'malloc 55 55 lex 20 50 copy 14 14 parse 10 60'
	assert_equal "$(query '.functions[].name' p.folded -n 2 --sort total)" 'main parse'
	assert_equal "$(query '.functions | length' p.folded --top 0)" 10
	assert_equal "$(query '.functions[] | select(.name == "render") | .user, .kernel' p.folded)" '25.25 14'
}

@test "a function is one row for all its lines, and namesakes are told apart by relative location" {
	assert_equal "$(query '.unit, .total, .samples' py.json)" 'seconds 1.5 6'
	assert_equal "$(query '.functions[] | .name, .location, .self, .total' py.json)" \
		'get db.py:9 1 1 run app.py:3 0.25 1.5 get /usr/lib/queue.py:20 0.25 0.25'
	run -0 "$FLAMETAP" report py.json
	assert_matches "$output" ' 1 +16.7% +250 ms +100.0% +1.50 s +run +app.py:3'
	assert_equal "$(query '.function.total' py.json --call-graph 'get (db.py:9)')" 1
}

@test "rows can be lines, files and processes" {
	assert_equal "$(query '.functions[] | select(.name == "run") | .line, .total' py.json --by line)" '4 0.5 3 1'
	assert_equal "$(query '.functions[0] | .name, .self' py.json --by file)" 'db.py 1'
	assert_equal "$(query '.functions[] | .location, .self' py.json --by process)" 'PID 7 1 PID 9 0.5'
}

@test "rows by line say so when the profile has no lines" {
	echo 'main;run 3' >plain.folded
	assert_contains "$(query '.notes[]' plain.folded --by line)" "Record with --lines"
	assert_equal "$(query '[.notes[] | select(contains("--lines"))] | length' py.json --by line)" 0
}

@test "threads are listed heaviest first, and grouped" {
	assert_equal "$(query '.threads[] | .thread, .samples, .total' py.json --list-threads)" \
		'MainThread 3 0.75 Ärger 2 0.5 Reader 1 0.25'
	assert_equal "$(query '.threads[] | .pid, .samples' py.json --list-threads --group-by process)" '7 4 9 2'
	assert_equal "$(query '.threads[].percent' py.json --list-threads --group-by all)" 100
}

@test "--inclusive gives a row to a name that is absent, and keeps a template's commas" {
	echo 'main;map<int, int>::find 100' >>p.folded
	assert_equal "$(query '.inclusive[] | .name, .found, .total' p.folded -i 'parse, prase,map<int, int>::find')" \
		'parse true 60 prase false 0 map<int, int>::find true 100'
	assert_contains "$("$FLAMETAP" report p.folded -i prase)" 'prase (not found)'
}

@test "categories take self time by name or glob, and the rest is Other" {
	printf '\xef\xbb\xbf{"front": ["lex", "pa*"],\r\n"memory": ["malloc"], "none": ["x"]}' >c.json
	assert_equal "$(query '.categories[] | .name, .self, .functions[].name' p.folded -c c.json)" \
		'memory 55 malloc front 30 lex parse none 0 Other 15'
	assert_equal "$("$FLAMETAP" report p.folded -c c.json --format csv | sed -n 2p)" 'memory,55,55,55,malloc'
}

@test "a category pattern that matches no function gets a note" {
	echo '{"front": ["lex", "l*", "Parse*"], "outer": ["main"], "memory": ["maloc"]}' >c.json
	assert_equal "$(query '.notes[]' p.folded -c c.json)" \
		"The category pattern 'Parse*' matches no function. The category pattern 'maloc' matches no function."
}

@test "the built-in categories end the default view, unless they are declined" {
	assert_equal "$(query '.categories[] | .name, .self' p.folded)" 'Memory allocation 55 File I/O 14 Other 31'
	assert_equal "$(query 'has("categories")' p.folded --no-categories)" false
}

@test "a bad file of categories is refused with its line" {
	printf '{\n"a": ["x"],\n"b": [1]}' >c.json
	assert_refused "c.json: line 3: 'b' is not a list of names" "$FLAMETAP" report p.folded -c c.json
	printf '{\n"a": ["x",]}' >c.json
	assert_refused 'c.json: line 2: parse error' "$FLAMETAP" report p.folded -c c.json
	assert_refused 'No such file' "$FLAMETAP" report p.folded -c absent.json
}

@test "--callers follows the deepest occurrence, in each thread" {
	assert_equal "$(query '.chains[] | (.chain | join(";")), .percent, (.percent_of_function | round)' p.folded \
		--callers parse)" 'main;parse 40 67 main;parse;parse 20 33'
	assert_equal "$(query '.chains[] | (.chain | join(";")), .cut' p.folded --callers malloc --depth 1 -n 1)" \
		'lex;malloc true'
	assert_equal "$(query '.chains[] | .thread[-8:], .samples' py.json --callers get)" 'nThread" 2  "Ärger" 2 "Reader" 1'
}

@test "--call-graph splits at the outermost occurrence" {
	assert_equal "$(query '.function | .total, .self' p.folded --call-graph parse)" '60 10'
	assert_equal "$(query '.callers[], .callees[] | (.chain | join(";")), .total' p.folded --call-graph parse)" \
		'main;parse 60 parse;lex;malloc 30 parse;parse;lex 20 parse 10'
}

@test "the tree orders children by weight, marks recursion and says what it hides" {
	run -0 "$FLAMETAP" report p.folded --tree
	assert_matches "$output" '20 +33.3% +20.0% +0  │ └ parse \(recursive\)'
	assert_contains "$output" 'under 1% of their parent: 2.'
	assert_equal "$(query '.nodes[] | .name' p.folded --tree --threshold 50)" 'main parse lex malloc'
	assert_equal "$(query '.hidden_nodes, (.nodes | length)' p.folded --tree --threshold 0)" '0 13'
	assert_equal "$(query '.nodes[:3][] | .name, .parent, .total' p.folded --tree --invert)" \
		'malloc null 55 lex 0 30 parse 1 30'
}

@test "a stack 16,000 deep gives a tree of short lines" {
	(seq -s ';' -f 'f%g' 16000 | tr -d '\n' && echo ' 1') >deep.folded
	assert_between "$(ulimit -s 256 && "$FLAMETAP" report deep.folded --tree | LC_ALL=C.UTF-8 wc -L)" 40 120
}

@test "--focus makes shares relative to the subtree, and --ignore drops samples" {
	assert_equal "$(stacks p.folded --focus '^pa')" 'parse;lex;malloc 30 parse;parse;lex 20 parse 10'
	assert_equal "$(query '.samples, .selected_samples, .functions[0].self_percent' p.folded --focus '^pa')" '100 60 50'
	assert_equal "$(stacks p.folded --ignore 'lex|render')" 'main;parse 10 idle 0.75'
	echo 'main;[a.so+0x10];f 1' >>p.folded
	assert_equal "$(stacks p.folded --focus '[a.so+0x10]')" '[a.so+0x10];f 1'
}

@test "recursion folds, and either half of the stacks can be dropped" {
	echo 'm;a;b;a;b;a;b;c;c;c 3' >r.folded
	assert_equal "$(stacks r.folded --fold-recursion)" 'm;a;b;c 3'
	assert_equal "$(stacks p.folded --kernel-only)" 'vfs_write;copy 14'
	assert_contains "$(stacks p.folded --user-only)" 'main;render;write 14'
}

@test "threads are chosen by part of their name in any case, or by process" {
	assert_equal "$(query .total py.json -t READER)" 0.25
	assert_equal "$(query .total py.json -t äRG -t 'thread 8')" 0.75
	assert_equal "$(query .total py.json --pid 9)" 0.5
	assert_equal "$(query '.unit, .total' py.json --metric samples)" 'samples 6'
}

@test "the word Thread in every title does not make -t match them all" {
	assert_equal "$(query '.threads[].thread' py.json --list-threads -t read)" 'MainThread Reader'
}

@test "what matches nothing is an error that suggests what to try" {
	assert_refused "did you mean 'malloc'?" "$FLAMETAP" report p.folded --callers maloc
	assert_refused "did you mean 'render'?" "$FLAMETAP" report p.folded --focus Render
	assert_refused --list-threads "$FLAMETAP" report py.json -t nobody
	assert_refused --list-threads "$FLAMETAP" report py.json --pid 1
	assert_refused 'not a regular expression' "$FLAMETAP" report p.folded --ignore '('
	assert_refused 'leave no samples' "$FLAMETAP" report p.folded --ignore .
	assert_refused 'it has samples' "$FLAMETAP" report p.folded --metric bytes
}

@test "every view has the same rows in CSV as in JSON, and a table in Markdown" {
	local view
	while read -ra view; do
		"$FLAMETAP" report py.json "${view[@]:1}" --format csv >view.csv
		assert_equal "$(python3 -c 'import csv; rows = list(csv.reader(open("view.csv")))
print(len(rows) - 1, len(set(map(len, rows))))')" "$(query "([${view[0]}] | length), 1" py.json "${view[@]:1}")"
		assert_contains "$("$FLAMETAP" report py.json "${view[@]:1}" --format markdown)" '| ---: | --- |'
	done <<-'END'
		.functions[]
		.threads[] --list-threads
		.inclusive[] -i run,absent
		.chains[] --callers get
		.function,.callers[],.callees[] --call-graph run
		.stacks[] --full
		.nodes[] --tree
		.functions[] --histogram
	END
}

@test "columns align for wide and combining characters, in any locale" {
	sed -i 's/"get"/"日本語🔥e\\u0301"/' py.json
	LC_ALL=C "$FLAMETAP" report py.json | grep '\.py:' | sed 's/[^ ]*$/|/' >rows
	assert_equal "$(while IFS= read -r row; do LC_ALL=C.UTF-8 wc -L <<<"$row"; done <rows | uniq -c | awk '{ print $1 }')" 3
}

@test "escape sequences in names reach neither the terminal nor a pipe" {
	local format
	sed -i 's/"run"/"\\u001b]0;x\\u0007\\u009b2J"/; s/Reader/\\u001b[2J/' py.json
	for format in text markdown csv json; do
		"$FLAMETAP" report py.json --tree --full --list-threads --callers get --format "$format" >out
		assert_contains "$(cat out)" ']0;x'
		run -1 env LC_ALL=C grep -P '\x1b|\x07|\xc2\x9b' out
	done
}

@test "names become neither formulas in CSV nor markup in Markdown" {
	# shellcheck disable=SC2016
	printf '%s\n' '=cmd|"x" 4' '+1 3' '@a,b 2' '-<img>`x` 1' >n.folded
	assert_equal "$("$FLAMETAP" report n.folded --format csv | python3 -c 'import csv, sys
print(*[row["name"] for row in csv.DictReader(sys.stdin)])')" "'=cmd|\"x\" '+1 '@a,b '-<img>\`x\`"
	run -0 "$FLAMETAP" report n.folded --format markdown
	# shellcheck disable=SC2016
	assert_contains "$output" '| `=cmd\|"x"` |'
	# shellcheck disable=SC2016
	assert_contains "$output" '| `` -<img>`x` `` |'
}

@test "on a terminal colour shows self time, unless NO_COLOR is set" {
	export TERM=xterm NO_COLOR=
	assert_contains "$(on_terminal p.folded --tree)" $'\e[1;31mmalloc'
	run -0 eval 'NO_COLOR=1 on_terminal p.folded --tree'
	assert_contains "$output" malloc
	refute_contains "$output" $'\e'
}

@test "a full disk is an error" {
	# shellcheck disable=SC2016
	assert_refused 'standard output' sh -c '"$0" report p.folded >/dev/full' "$FLAMETAP"
}
