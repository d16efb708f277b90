# Runs programs that print TAP, several at a time, and adds up their results.
# shellcheck shell=bash

JOBS=${FLAMETAP_JOBS:-$(nproc)}
LOGS=$BUILD/logs
SUITE_TIMEOUT=${FLAMETAP_SUITE_TIMEOUT:-900}

start_suites() {
	rm -rf "$LOGS"
	mkdir -p "$LOGS"
	: >"$LOGS/counts"
}

# tally STATUS LOG: prints passed, failed and skipped. To crash, or to run no test, is one failure.
tally() {
	awk -v status="$1" '
		/^ *(not )?ok( |$)/ { if (tolower($0) ~ /# skip/) skipped++; else if ($1 == "ok") passed++; else failed++ }
		END { print passed + 0, failed ? failed : (status != 0 || passed + skipped == 0), skipped + 0 }' "$2"
}

# Each command gets a process group, so that a time-out or Ctrl-C reaches all that it started.
run_with_timeout() {
	local group watchdog status=0
	set -m
	"$@" &
	group=$!
	(sleep "$SUITE_TIMEOUT" && echo "not ok - ends within $SUITE_TIMEOUT seconds" && kill -- "-$group") &
	watchdog=$!
	set +m
	trap 'kill -- "-$group" "-$watchdog"; exit 1' TERM
	wait "$group" || status=$?
	kill -- "-$watchdog" 2>/dev/null
	return "$status"
}

run_suite() {
	local log=$LOGS/$1.log status=0 passed failed skipped report
	SECONDS=0
	run_with_timeout "${@:2}" </dev/null >"$log" 2>&1 || status=$?
	read -r passed failed skipped < <(tally "$status" "$log")
	echo "$passed $failed $skipped $1" >>"$LOGS/counts"
	report=$(
		printf '%-6s %-32s %4d tests %4d s\n' "$( ((failed)) && echo FAILED || echo ok)" "$1" \
			$((passed + failed + skipped)) "$SECONDS"
		if ((failed)); then grep -av '^ok ' "$log" | tail -n 150; else grep -aiE '# skip | instructions verified' "$log"; fi | sed 's/^/    /'
	) || true
	echo "$report"
}

# suite NAME COMMAND...: starts it in the background as soon as there is room.
suite() {
	while (($(jobs -rp | wc -l) >= JOBS)); do
		wait -n || true
	done
	run_suite "$@" &
}

stop_suites() {
	jobs -rp | xargs -r kill 2>/dev/null || true
}

suites_passed() {
	awk '$2 { exit 1 }' "$LOGS/counts"
}

finish_suites() {
	wait
	awk -v seconds="$SECONDS" '{ passed += $1; failed += $2; skipped += $3 } $2 { names = names " " $4 }
		END {
			printf "\nTook %d s.%s\n", seconds, names ? " Failed:" names : ""
			printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
		}' "$LOGS/counts"
	suites_passed
}
