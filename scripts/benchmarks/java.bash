# Java with no flags: whole stacks and names in javac and Jetty, shares beside JFR's, and the time in BPF.
# shellcheck shell=bash

HERE=$ROOT/scripts/benchmarks
JDK=$CONDA/${FLAMETAP_JAVA:-java25}/bin
JETTY=$(printf '/usr/share/java/%s.jar:' jetty9-{server,http,io,util} servlet-api).
UNNAMED='^\[(unreadable Java|anonymous) code\]$'
[[ -x $JDK/java ]] || die "this case needs a JDK: run scripts/install-packages conda"

# The JDK's own XML module, some 600,000 lines.
"$JDK/jar" xf "$JDK/../lib/jvm/lib/src.zip" java.xml
find java.xml -name '*.java' ! -name module-info.java >sources
JAVAC=("$JDK/javac" --patch-module java.xml=java.xml -nowarn -proc:none -d classes @sources)
mkdir classes
javac -cp "$JETTY" -d . "$HERE/Files.java"

for collector in G1 Parallel Z; do
	"$FLAMETAP" record -o p.json -- "${JAVAC[@]}" "-J-XX:+Use${collector}GC" 2>log
	reach "javac, ${collector}GC" '[java]' "$UNNAMED"
	"$JDK/java" "-XX:+Use${collector}GC" -cp "$JETTY" Files java.xml >address 2>log &
	server=$!
	until [[ -s address ]]; do sleep 0.1; done
	wrk -t 1 -c 8 -d 11 "$(<address)com/sun/org/apache/xpath/internal/XPath.java" >/dev/null &
	"$FLAMETAP" record -F 999 -d 10 -o p.json -p $server 2>log
	kill $server
	wait
	rm address
	reach "Jetty under load, ${collector}GC" '[java]' "$UNNAMED"
done

# JFR samples a thread only while it runs Java code, so ours are cut to those.
"$FLAMETAP" record -o p.json -- "${JAVAC[@]}" -J-XX:+UnlockDiagnosticVMOptions -J-XX:+DebugNonSafepoints \
	-J-XX:FlightRecorderOptions:stackdepth=2048 \
	-J-XX:StartFlightRecording:filename=p.jfr,settings=none,+jdk.ExecutionSample#enabled=true,+jdk.ExecutionSample#period=1ms >log 2>&1
"$JDK/jfr" print --events jdk.ExecutionSample --stack-depth 2048 p.jfr |
	awk '/stackTrace = \[/ { stack = ""; inside = 1; next } inside && /^ *\]/ { print stack, 1; inside = 0 }
		inside { sub(/^ */, ""); sub(/\(.*/, ""); stack = $0 (stack ? ";" stack : "") }' | grep javac.Main >theirs
jq -r '.shared.frames as $frames | .profiles[] | [.samples, .weights] | transpose[] | (.[1] * 999 | round) as $count
	| .[0] | map($frames[.]) | select(.[-1].module == "[java]" or .[-1].module == "[jvm stubs]")
	| map(select(.module == "[java]" and (.name | test("Lambda|Holder") | not)).name) | "\(join(";")) \($count)"' p.json |
	grep javac.Main >ours
echo
echo "Total shares of javac's hottest methods, beside JFR's in the same run"
python3 "$HERE/shares.py" ours theirs

# Distinct methods, since one recursive method would flatter every cache.
{
	echo 'public class Deep { static volatile long sink;'
	echo 'static void m59(int rounds) { for (int i = 0; i < rounds; i++) sink++; }'
	for ((i = 1; i < 59; i++)); do echo "static void m$i(int rounds) { m$((i + 1))(rounds); }"; done
	echo 'public static void main(String[] none) { for (int i = 0; i < 20000; i++) m1(1);'
	echo 'for (long end = System.nanoTime() + 3000000000L; System.nanoTime() < end;) m1(100000); } }'
} >Deep.java
javac Deep.java
cc -O2 -iquote "$ROOT" -fomit-frame-pointer -o gap "$HERE/gap.c"
# Only a program of this name is timed.
mkdir jvm
ln -s "$JDK/java" jvm/gap
build_timed_flametap
compare 'Time in BPF' 'median us' \
	'30 native frames' 'median_bpf_time ./gap 2' \
	'60 compiled Java frames' "median_bpf_time jvm/gap -XX:-Inline Deep" \
	'60 interpreted ones' "median_bpf_time jvm/gap -Xint Deep"
