# Ruby: whole stacks and names in RDoc, chains beside rbspy's at the same moments, and the time in BPF.
# shellcheck shell=bash disable=SC2016

HERE=$ROOT/scripts/benchmarks
RBSPY=$CONDA/rbspy/bin/rbspy
[[ -x $RBSPY && -x $CONDA/ruby4.0/bin/ruby ]] || die "this case needs Ruby and rbspy: run scripts/install-packages conda"
RDOC=(-r rdoc/rdoc -e 'Integer(ARGV[1]).times { RDoc::RDoc.new.document(["-q", "--dry-run", ARGV[0]]) }'
	"$(ruby -e 'print RbConfig::CONFIG["rubylibdir"]')/net")

# rbspy cannot name the C functions of a stripped build, and has frames that backtraces do not: for a clause
# beside its method's, and for a block that is written in C.
plain() {
	sed -E 's/;(block \([0-9]+ levels\) in |block in )?[A-Z][A-Za-z0-9_:]*[#.]/;\1/g
		:more; s/;[^;]*;((rescue|ensure) in )+/;/; t more
		s/(;C)+(;|$)/;C\2/g'
}

# The program is stopped at any instruction, so both see the same frames. Each stop is a wait in our recording.
compare_with_rbspy() {
	local target recorder stop
	ruby "${RDOC[@]}" 1000 >/dev/null 2>target.log &
	target=$!
	"$FLAMETAP" record --mode off-cpu -o stops.json -p "$target" 2>log &
	recorder=$!
	sleep 2
	for ((stop = 0; stop < 300; stop++)); do
		sleep 0.01
		kill -STOP "$target" || die "RDoc has ended: $(<target.log)"
		while grep -qs '^State:.[RSD]' "/proc/$target/status"; do :; done
		"$RBSPY" snapshot --nonblocking --pid "$target" 2>/dev/null |
			awk '{ sub(/.*\[c function\].*/, "C"); sub(/ - .*/, ""); printf ";%s", $0 } END { print "" }' || true
		kill -CONT "$target"
	done | plain >theirs
	kill -INT "$recorder"
	wait "$recorder"
	kill "$target"
	jq -r '.shared.frames as $frames | .profiles[].samples[] | map($frames[.]) | select(any(.name == "do_signal_stop"))
		| map(select(.module == "[ruby]" or .name == "[unreadable Ruby code]") | if .file then ";" + .name else ";C" end)
		| join("")' stops.json | plain >ours
	figure "  chains beside rbspy's" "$(python3 "$HERE/chains.py" ours theirs)"
}

# In a backtrace, a C function or one of Ruby's own has the place of its caller. So frames that repeat a place are left
# out on both sides.
compare_with_backtraces() {
	cat >trap.rb <<-'END'
		trap(:USR1) do
		  frames = caller_locations(1).reject { _1.path.start_with?('<internal:') }.reverse.chunk { "#{_1.path}:#{_1.lineno}" }
		  File.write('theirs', "#{frames.map { |place, same| "#{same[0].label} #{place}" }.join(';')}\n", mode: 'a')
		  sleep 0.0001
		end
		spawn("while sleep 0.01 && kill -USR1 #{Process.pid}; do :; done", err: File::NULL)
	END
	: >theirs
	"$FLAMETAP" record --mode off-cpu --lines -o stops.json -- "$@" -e 'require "./trap.rb"' "${RDOC[@]}" 2 >/dev/null 2>log
	jq -r '.shared.frames as $frames | .profiles[].samples[] | map($frames[.] | select(.module == "[ruby]"))
		| select(.[-1].name == "Kernel#sleep") | .[:-2] | map(select(.file // "<internal:" | startswith("<internal:") | not))
		| reduce .[] as $frame ([]; if [.[-1].file, .[-1].line] == [$frame.file, $frame.line] then . else . + [$frame] end)
		| map("\(.name) \(.file):\(.line // 0)") | join(";")' stops.json >ours
	figure "  chains and lines beside caller_locations" "$(python3 "$HERE/chains.py" ours theirs)"
}

measure_ruby() {
	"$FLAMETAP" record -o p.json -- "$@" "${RDOC[@]}" 1 >/dev/null 2>log
	reach "RDoc, $("$@" -v | grep -oE '^ruby [0-9.]+|\+YJIT' | xargs)" '[ruby]' '^\[(unreadable Ruby|anonymous) code\]$'
}

# On newer versions, rbspy 0.45 leaves out methods that have matched a regular expression.
measure_ruby ruby
compare_with_rbspy
measure_ruby "$CONDA/ruby4.0/bin/ruby" --yjit
compare_with_backtraces "$CONDA/ruby4.0/bin/ruby" --yjit

# Distinct methods, since one recursive method would flatter every cache.
{
	echo 'def m29 = 300_000_000.times { break if Time.now > LAST }'
	for ((i = 1; i < 27; i++)); do echo "def m$i = m$((i + 1))"; done
	echo 'def m27 = m29; LAST = Time.now + 2; m1'
} >deep.rb
cc -O2 -iquote "$ROOT" -fomit-frame-pointer -o gap "$HERE/gap.c"
# Only a program of this name is timed.
mkdir named
ln -s "$(command -v ruby)" named/gap
build_timed_flametap
compare 'Time in BPF' 'median us' \
	'30 native frames' 'median_bpf_time ./gap 2' \
	'30 Ruby frames' 'median_bpf_time named/gap deep.rb'
