#!/usr/bin/env bats
# OpenTelemetry's profiles: files and pushes, checked against the official schema.
# shellcheck disable=SC2154,SC2030,SC2031

load helpers

OURS=$BATS_TEST_DIRNAME/../data/version-1.speedscope.json
SCHEMA=$CACHE/otlp-schema/usr/include

# schema --decode|--encode
schema() {
	protoc -I "$SCHEMA" "$1=opentelemetry.proto.collector.profiles.v1development.ExportProfilesServiceRequest" \
		opentelemetry/proto/collector/profiles/v1development/profiles_service.proto
}

needs_schema() {
	needs protoc
	[[ -d $SCHEMA ]] || skip "needs opentelemetry-proto, from Debian's testing suite"
}

# collector ANSWERS [CERTIFICATE KEY]: starts one, and sets $COLLECTOR to its port. See collector.mjs.
collector() {
	mkdir got
	printf '%b\n' "$1" >got/answers
	start node "$BATS_TEST_DIRNAME/collector.mjs" got "${@:2}"
	eventually test -e got/port
	COLLECTOR=$(<got/port)
}

# push URL OPTION...: serves a workload, and sets $SERVER and $URL.
push() {
	needs_bpf
	start "$FLAMETAP" serve --listen 127.0.0.1:0 -F 499 --otlp-interval 1 --otlp "$@" -- "$WORKLOADS/split" 100 2>log
	SERVER=$PID
	eventually grep -q -e 'serving on' -e 'cannot' log
	URL=$(grep -oE 'http://[0-9.:]+' log | head -n 1)
}

metric() {
	curl --noproxy '*' -fsS "$URL/metrics" | awk -v name="flametap_$1" '{ value = $NF; sub(/ [^ ]*$/, "") } $0 == name { print value }'
}

reaches() {
	(($(metric "$1") >= $2))
}

finish() {
	kill -TERM "$SERVER"
	wait "$SERVER" || true
}

@test "the official schema knows every field of a file below 1000, and what it reads is the profile" {
	needs_schema
	"$FLAMETAP" convert "$OURS" -o p.otlp
	schema --decode <p.otlp >decoded
	for text in 'key: "host.name" value { string_value: "web1" }' 'key: "process.pid" value { int_value: 812 }' \
		'key: "service.name" value { string_value: "shop" }' 'key: "container.id" value { string_value: "0123456789ab" }' \
		'string_table: "thread.name"' 'string_table: "profile.frame.type"' 'value { string_value: "kernel" }' \
		'string_table: "process.executable.build_id.gnu"' 'value { string_value: "00c0ffee" }'; do
		assert_contains "$(tr -s ' \n' ' ' <decoded)" "$text"
	done
	# Without our own fields, it is as another program would pass it on. protoc refuses any other number.
	awk '/^ *100[0-9] \{/ { depth = 1; next } depth { depth += /\{$/ - /^ *\}/; next } !/^ *100[0-9]:/' decoded |
		schema --encode >plain.otlp
	for metric in time samples bytes calls; do
		"$FLAMETAP" convert "$OURS" --metric $metric -o expected.folded
		"$FLAMETAP" convert plain.otlp --metric $metric -o plain.folded
		diff <(sort expected.folded) <(sort plain.folded)
	done
	"$FLAMETAP" report "$OURS" --tree --format json >expected.json
	"$FLAMETAP" report p.otlp --tree --format json | diff expected.json -
}

@test "another profiler's messages read to their totals, alone or in the file exporter's row" {
	needs_schema
	schema --encode >one.otlp <<-'END'
		resource_profiles {
		  resource { attributes { key_strindex: 8 value { string_value_strindex: 9 } } }
		  scope_profiles { profiles {
		    sample_type { type_strindex: 1 unit_strindex: 2 } period_type { type_strindex: 3 unit_strindex: 4 } period: 50
		    samples { stack_index: 1 timestamps_unix_nano: [1000, 2000, 3000] }
		    samples { stack_index: 2 timestamps_unix_nano: 1500 }
		  } }
		}
		dictionary {
		  string_table: ["", "samples", "count", "cpu", "nanoseconds", "main", "libc.so.6", "profile.frame.type", "service.name", "shop"]
		  attribute_table {} attribute_table { key_strindex: 7 value { string_value: "cpython" } }
		  mapping_table {} mapping_table { memory_start: 4096 memory_limit: 8192 filename_strindex: 6 }
		  function_table {} function_table { name_strindex: 5 }
		  location_table {} location_table { lines { function_index: 1 } attribute_indices: 1 }
		  location_table { mapping_index: 1 address: 4112 }
		  stack_table {} stack_table { location_indices: [2, 1] } stack_table { location_indices: 1 }
		}
	END
	assert_equal "$("$FLAMETAP" convert one.otlp -o - --format folded | sort)" $'shop;main 1\nshop;main;[libc.so.6+0x10] 3'
	for _ in 1 2; do
		printf '%b' "$(printf '\\0\\0\\0\\%o' "$(stat -c %s one.otlp)")"
		cat one.otlp
	done >row.otlp
	"$FLAMETAP" convert row.otlp -o row.json
	assert_equal "$(jq -c '[.flametap.threads[0].timeline[] | [.[0], .[2]]] | unique' row.json)" \
		'[[0,50],[500,50],[1000,50],[2000,50]]'
	assert_equal "$("$FLAMETAP" convert row.otlp --metric samples -o - --format folded | awk '{ n += $NF } END { print n }')" 8
	assert_refused 'several files joined' "$FLAMETAP" report <(cat one.otlp one.otlp)
	assert_refused truncated "$FLAMETAP" report <(head -c -3 row.otlp)
}

@test "every sample is pushed once, through refusals that pass, with the headers of a file" {
	needs_schema
	printf '\xef\xbb\xbf# Ours\r\nAuthorization: Bearer s3cret \r\n\r\nX-Scope-OrgID:shop' >headers
	collector '503 2\nreset\n200'
	push "http://localhost:$COLLECTOR" --otlp-headers headers
	eventually reaches otlp_samples_sent_total 600
	assert_equal "$(metric otlp_requests_failed_total)" 2
	taken=$(metric samples_total)
	finish

	jq -e -s 'all(.url == "/v1development/profiles") and all(.headers | .authorization == "Bearer s3cret" and
		.["x-scope-orgid"] == "shop" and .["content-type"] == "application/x-protobuf" and .["content-encoding"] == "gzip")
		and .[0].body == .[2].body and .[1].time - .[0].time >= 2 and .[2].time - .[1].time >= 1' got/log
	"$FLAMETAP" convert got/*.otlp --metric samples -o p.folded
	assert_split p.folded
	assert_between "$(samples p.folded .)" "$taken" $((taken + 2000))
	assert_equal "$(md5sum got/*.otlp | cut -c1-32 | sort | uniq -d)" ''
	schema --decode <got/3.otlp >decoded
	run -1 grep -E '^ *[0-9]+[: ]' decoded
	assert_contains "$(<log)" 'status 503: not \x1b[2Jnow; it will be tried again'
	assert_contains "$(<log)" 'works again'
	refute_contains "$(<log)" 'did not reach'
	refute_contains "$(<log)" s3cret
}

@test "what a collector refuses, or takes in part, is counted and not sent again" {
	collector '400\n500\npartial\n200'
	push "http://127.0.0.1:$COLLECTOR/own/path?a=b"
	eventually reaches otlp_requests_total 4
	assert_equal "$(metric otlp_profiles_rejected_total)" 2
	dropped=$(metric 'otlp_samples_dropped_total{cause="refused"}')
	finish
	jq -e -s '(map(.body) | unique | length) == length and .[0].url == "/own/path?a=b"' got/log
	for n in 0 1; do
		jq -r -s ".[$n].body" got/log | base64 -d >"refused-$n.otlp"
	done
	"$FLAMETAP" convert refused-*.otlp --metric samples -o p.folded
	assert_equal "$dropped" "$(samples p.folded .)"
	assert_contains "$(<log)" 'too many labels'
	assert_matches "$(<log)" ' samples did not reach http://127.0.0.1:[0-9]+/own/path$'
}

@test "a collector that hangs costs no samples, no more than the queue, and seconds at the end" {
	collector hang
	push "http://127.0.0.1:$COLLECTOR" --otlp-queue 1K
	eventually reaches 'otlp_samples_dropped_total{cause="queue full"}' 300
	assert_equal "$(metric otlp_requests_total)" 0
	run -1 grep samples_lost_total\{ <(curl --noproxy '*' -fsS "$URL/metrics")
	# One that is being sent, and the newest.
	assert_between "$(metric otlp_samples_queued)" 1 1500
	SECONDS=0
	finish
	assert_between $SECONDS 4 25
	assert_matches "$(<log)" '([0-9,]+) of \1 samples did not reach'
}

@test "HTTPS reaches only a collector with a trusted certificate for its name, from the static build too" {
	needs openssl
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=collector \
		-addext subjectAltName=DNS:localhost -keyout key.pem -out cert.pem
	collector 200 cert.pem key.pem
	push "https://localhost:$COLLECTOR"
	eventually grep -q 'TLS: self-signed certificate' log
	finish
	push "https://127.0.0.1:$COLLECTOR" --otlp-ca cert.pem
	eventually grep -q 'TLS: IP address mismatch' log
	finish
	[[ ! -e got/log ]]
	for FLAMETAP in "$FLAMETAP" "$BUILD/static/flametap"; do
		push "https://localhost:$COLLECTOR" --otlp-ca cert.pem
		eventually reaches otlp_samples_sent_total 1
		finish
	done
	refute_contains "$(ldd "$BUILD/flametap")" ssl
}

@test "a wrong URL or file of headers is refused before anything is sampled" {
	serve() {
		"$FLAMETAP" serve --listen 127.0.0.1:0 "$@" -- true
	}
	needs_bpf
	assert_refused 'write a URL such as' serve --otlp localhost:4318
	assert_refused 'password in the URL' serve --otlp http://me:secret@localhost:4318
	assert_refused 'go with --otlp' serve --otlp-headers headers
	assert_refused 'give a PEM file' serve --otlp https://localhost:4318 --otlp-ca /dev/null
	printf 'A: b\nBearer s3cret\n' >headers
	assert_refused "line 2: write it as 'Name: value'" serve --otlp http://localhost:4318 --otlp-headers headers
	refute_contains "$stderr" s3cret
}

@test "a pod's threads get its names from the kubelet's log folders" {
	needs_bpf
	local app sandbox uid=0d5f2e1c-7b1a-4c3d-9e8f-001122334455
	app=$(printf 'a%.0s' {1..64}) sandbox=$(printf 'b%.0s' {1..64})
	make_cgroup
	pod=$CGROUP/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod${uid//-/_}.slice
	mkdir -p "$pod/cri-containerd-$app.scope" "$CGROUP/kubepods/besteffort/pod$uid/$sandbox" "$CGROUP/docker-$app.scope"
	for folder in "$pod/cri-containerd-$app.scope" "$CGROUP/kubepods/besteffort/pod$uid/$sandbox" "$CGROUP/docker-$app.scope"; do
		start_in "$folder" "$WORKLOADS/split" 100
	done
	mkdir -p log/containers "log/pods/shop_cart-5d9c_$uid" log/pods/junk
	ln -s gone "log/containers/cart-5d9c_shop_web-server-$app.log"
	# shellcheck disable=SC2016
	unshare --mount sh -c 'mount --bind log /var/log && exec "$@"' sh "$FLAMETAP" record --cgroup "$CGROUP" -d 0.5 \
		-o p.json -o p.otlp
	assert_equal "$(jq -c '[.flametap.threads[] | [.namespace, .pod, .container_name]] | unique' p.json)" \
		'[[null,null,null],["shop","cart-5d9c",null],["shop","cart-5d9c","web-server"]]'
	needs_schema
	schema --decode <p.otlp | tr -s ' \n' ' ' >decoded
	assert_contains "$(<decoded)" '"k8s.pod.name" value { string_value: "cart-5d9c" }'
	assert_contains "$(<decoded)" '"service.name" value { string_value: "shop/web-server" }'
}
