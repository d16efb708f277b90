# HotSpot's frames, which differ from x86-64's in every tier.
# files: /usr/lib/jvm/java-??-openjdk-arm64 /etc/java-??-openjdk build/workloads/java/libshapes.so
# files: build/workloads/java/Shapes.class build/workloads/java/edges build/workloads/java/
# files: /usr/bin/jq tests/e2e/unwinding.bash tests/guest/arm64/helpers.sh
# kernel: 6.12
# shellcheck shell=bash disable=SC2016
# shellcheck source=tests/guest/arm64/helpers.sh
source "$ROOT/tests/guest/arm64/helpers.sh"

CLASSES=$WORKLOADS/java
JAVA=(/usr/lib/jvm/java-??-openjdk-arm64/bin/java -XX:+UseSerialGC -cp "$CLASSES" "-Djava.library.path=$CLASSES")

check_tier() {
	local round='^java;[^[]*(\[libc[^;]*;)*.*;java\.lang\.Thread\.run;.*;Shapes\.split;Shapes\.round;'
	local lambda='Shapes\.thirty;Shapes\$\$Lambda[^;]*\.accept;Shapes\.lambda\$static\$0;'
	local callback='Shapes\.ten;Shapes\.through;Java_Shapes_through;.*;Shapes\.callback;'
	local burn='Shapes\.burn;Java_Shapes_burn(;|$)'
	# The emulated clock is so steady that 199 Hz keeps step with rounds of 25 ms.
	"$FLAMETAP" record -F 211 -o p.folded -o p.json -- "${JAVA[@]}" "${@:2}" Shapes split 3 2>log
	assert_whole_share 99
	assert_share p.folded "${round}Shapes\.sixty;$burn" 60 ';Java_Shapes_burn'
	assert_share p.folded "$round$lambda$burn" 30 ';Java_Shapes_burn'
	assert_share p.folded "$round$callback$burn" 10 ';Java_Shapes_burn'
	assert_share_at_least p.folded "$round(Shapes\.sixty;|$lambda|$callback)$burn" 99 ';Java_Shapes_burn'
	assert_contains "$(jq -r '.shared.frames[] | select(.name == "Shapes.sixty") | .kind' p.json)" "$1"
}

test_interpreted_methods_are_in_one_stack_with_lambdas_and_JNI() {
	check_tier interpreted -Xint
}

test_so_are_those_of_C1() {
	check_tier jit -Xbatch -XX:TieredStopAtLevel=1
}

test_and_those_of_C2() {
	check_tier jit -Xbatch -XX:-TieredCompilation
}

test_every_call_in_a_whole_stack_is_in_the_program() {
	"$FLAMETAP" record -F 299 -o p.folded -o p.json -- "${JAVA[@]}" Reloader "$CLASSES/graphs" 8 2>log
	only ';Graph[0-9]\.m'
	assert_whole_share 97
	# Emulated, flametap takes a second or two to meet the JVM. Classes that are unloaded by then have marked frames.
	assert_samples p.folded 'unreadable Java' 0 "$(($(samples p.folded) / 20))"
	assert_equal "$(awk -F';' 'NR == FNR { edge[$0]; next } /\[incomplete\]|unreadable Java|<clinit>|<init>/ { next }
		{ sub(/ [0-9]+$/, ""); for (i = 2; i <= NF; i++) if ($i ~ /^Graph[0-9]/ && !(($(i - 1) ";" $i) in edge)) print $(i - 1) ";" $i }' \
		"$CLASSES/edges" p.folded | sort -u)" ''
}
