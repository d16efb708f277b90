#!/usr/bin/env bats
load helpers

# serve OPTION...: starts a server on a free port, and sets $SERVER, $URL and $PORT.
serve() {
	local log
	log=$(mktemp -p "$(scratch)")
	start "$FLAMETAP" serve --listen 127.0.0.1:0 -F 499 "$@" 2>"$log"
	SERVER=$PID
	eventually is_up_or_gone "$log"
	URL=$(grep -oE 'http://[0-9.:]+' "$log") || fail "$(cat "$log")"
	PORT=${URL##*:}
}

is_up_or_gone() {
	grep -q 'serving on' "$1" || ! kill -0 "$SERVER" 2>/dev/null
}

get() {
	curl --noproxy '*' -fsS "${@:2}" "$URL$1"
}

status_of() {
	curl --noproxy '*' -s -o /dev/null -w '%{http_code}' "${@:2}" "$URL$1"
}

metric() {
	get /metrics | awk -v name="$1" '$1 == name { print $2 }'
}

metric_is() {
	[[ $(metric "$1") == "$2" ]]
}

has_samples() {
	(($(metric flametap_samples_total) >= $1))
}

# send TEXT: opens a connection, sends the text and reads nothing. Its descriptor is added to $CLIENTS.
send() {
	local fd
	exec {fd}<>"/dev/tcp/127.0.0.1/$PORT"
	printf '%b' "$1" >&"$fd"
	CLIENTS+=("$fd")
}

hang_up() {
	local fd
	for fd in "${CLIENTS[@]}"; do
		exec {fd}>&-
	done
	CLIENTS=()
}

setup_file() {
	needs_bpf
	start "$WORKLOADS/split" 600
	export TARGET=$PID
	eventually has_name "$TARGET" split
	serve -p "$TARGET"
	export URL PORT
	eventually has_samples 200
}

@test "go tool pprof pulls from two clients at once, and each gets its own window with the hot function" {
	needs go
	local seconds clients=()
	for seconds in 1 2; do
		PPROF_TMPDIR=$PWD NO_PROXY='*' go tool pprof -top -cum "$URL/debug/pprof/profile?seconds=$seconds" >"top$seconds" 3>&- &
		clients+=($!)
	done
	wait "${clients[0]}"
	wait "${clients[1]}"
	for seconds in 1 2; do
		assert_between "$(awk '$NF == "sixty" { print $5 + 0 }' "top$seconds")" 42 78
		assert_between "$(awk '/^Duration/ { print $2 + 0 == $2 ? $2 : $2 ~ /ms/ ? $2 / 1000 : $2 + 0 }' "top$seconds")" \
			"$((seconds - 1)).9" "$seconds.9"
	done
	assert_matches "$(go tool pprof -tags ./*.001.pb.gz 2>&1)" "process: .*split"
}

@test "windows that overlap each get all the samples of their time" {
	local before after clients=() i
	before=$(metric flametap_samples_total)
	for i in 1 2 3; do
		get '/debug/pprof/profile?seconds=1&format=folded' -o "$i.folded" 3>&- &
		clients+=($!)
	done
	wait "${clients[@]}"
	after=$(metric flametap_samples_total)
	assert_split 1.folded
	# If they shared the samples out, they would sum to no more than were taken, which include up to a second before.
	assert_between "$(cat ./?.folded | samples /dev/stdin)" $((after - before + 1)) $((3 * (after - before)))
}

@test "/ is the page of the last minutes, and last and format choose the span and the format" {
	assert_contains "$(get / -D -)" 'Content-Type: text/html'
	get '/?format=folded' >all.folded
	assert_split all.folded
	get '/?format=svg&last=1s' | xmllint --noout -
	get '/?format=speedscope&last=1s' >last.json
	assert_between "$(jq '.flametap.duration / 1e9' last.json)" 0.01 2.5
}

@test "/metrics is in Prometheus's format, and /healthz is ok" {
	assert_equal "$(get /healthz)" ok
	get /metrics >metrics
	assert_equal "$(grep -cvE '^(# (HELP|TYPE) .*|[a-z_]+(\{cause="[^"]+"\})? [0-9.e+-]+)$' metrics)" 0
	assert_equal "$(awk '$1 == "flametap_samples_total" { sum -= $2 } $1 ~ /^flametap_samples_(reported|lost)_/ { sum += $NF }
		END { print sum }' metrics)" 0
	assert_between "$(metric flametap_whole_stacks_ratio)" 0.95 1
	assert_between "$(metric process_cpu_seconds_total)" 0.001 600
	assert_between "$(metric process_resident_memory_bytes)" 1e6 1e9
}

@test "bad requests get a 4xx answer" {
	local query
	for query in seconds=301 seconds=0 seconds=-1 seconds=nan seconds= seconds format=gif; do
		assert_equal "$query $(status_of "/debug/pprof/profile?$query")" "$query 400"
	done
	assert_equal "$(status_of '/?last=soon')" 400
	assert_equal "$(status_of /debug/pprof/cmdline)" 404
	assert_equal "$(status_of / -X DELETE)" 405
	assert_equal "$(status_of /healthz -H "X-Padding: $(printf '%09000d' 0)")" 400
	assert_equal "$(status_of /healthz -d "$(printf '%09000d' 0)")" 413
	assert_equal "$(status_of /healthz -H 'Host: rebound.example')" 403
	assert_equal "$(status_of /healthz -H 'Host:')" 403
	assert_equal "$(status_of /healthz -H 'Host: localhost:1')" 200
}

@test "the 33rd request for a profile is refused, and clients that leave free their places" {
	local i
	for ((i = 0; i < 32; i++)); do
		send 'GET /debug/pprof/profile?seconds=300 HTTP/1.1\r\nHost: localhost\r\n\r\n'
	done
	eventually metric_is flametap_profile_requests 32
	assert_equal "$(status_of /)" 429
	hang_up
	eventually metric_is flametap_profile_requests 0
	assert_equal "$(status_of /)" 200
}

@test "a client whose connection is reset frees its place" {
	start python3 -c 'import socket, struct, sys, time
client = socket.create_connection(("127.0.0.1", sys.argv[1]))
client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
client.sendall(b"GET /debug/pprof/profile?seconds=300 HTTP/1.1\r\nHost: localhost\r\n\r\n")
time.sleep(600)' "$PORT"
	eventually metric_is flametap_profile_requests 1
	stop "$PID"
	eventually metric_is flametap_profile_requests 0
}

@test "clients that stall hold up neither the sampler nor others, and take a bounded number of descriptors" {
	local before i
	before=$(metric process_open_fds)
	send 'GET / HTTP/1.1\r\nHost: localhost\r\n\r\n'
	for ((i = 0; i < 200; i++)); do
		send 'GET / HTTP/1.1\r\nHo'
	done
	get '/debug/pprof/profile?seconds=0.5&format=folded' >window.folded
	assert_samples window.folded ';sixty'
	assert_between "$(metric process_open_fds)" $((before + 100)) $((before + 130))
	hang_up
}

@test "with a token only those who send it are served, and --max-stacks keeps the total" {
	echo secret >token
	serve -p "$TARGET" --token-file token --max-stacks 2
	assert_equal "$(status_of /healthz)" 401
	assert_equal "$(status_of /metrics -H 'Authorization: Bearer secre')" 401
	get '/debug/pprof/profile?seconds=1&format=speedscope' -H 'Authorization: Bearer secret' >window.json
	assert_equal "$(jq '[.flametap.threads[].stacks[]] | length' window.json)" 2
	assert_equal "$(jq '[.profiles[].samples[]] | length' window.json)" "$(jq .flametap.taken window.json)"
}

@test "an address beyond loopback without a token, and a port that is taken, are refused" {
	# In a network namespace of its own, so that even a failure exposes nothing.
	run -2 timeout 20 unshare --net "$FLAMETAP" serve -p "$TARGET" --listen 0.0.0.0:6060
	assert_contains "$output" '--token-file'
	run -2 "$FLAMETAP" serve -p "$TARGET" --listen "127.0.0.1:$PORT"
	assert_contains "$output" 'Address already in use'
}

@test "SIGTERM answers an open window with what it has, and exits with 0" {
	serve -p "$TARGET"
	get '/debug/pprof/profile?seconds=300&format=folded' -o window.folded 3>&- &
	local client=$!
	eventually metric_is flametap_profile_requests 1
	sleep 0.4
	kill -TERM "$SERVER"
	wait "$SERVER"
	wait "$client"
	assert_samples window.folded ';sixty'
}

@test "the server ends with its target" {
	start sleep 600
	local target=$PID
	serve -p "$target"
	stop "$target"
	wait "$SERVER"
}
