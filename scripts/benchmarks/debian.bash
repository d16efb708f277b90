# The share of whole stacks in Debian's own programs, each run again and again for a second, at 1,999 Hz.
# shellcheck shell=bash disable=SC2016

build build/flametap

# program NAME LINE: the name's first word is the program, which the line of shell runs. $ONLY picks names by a pattern.
program() {
	[[ $1 =~ ${ONLY:-.} ]] || return 0
	if ! command -v "${1%% *}" >/dev/null; then
		figure "$1" 'not installed'
		return
	fi
	"$FLAMETAP" record -F 1999 -o p.json -- bash -ec 'end=$((${EPOCHREALTIME/[.,]} + 1000000))
		while ((${EPOCHREALTIME/[.,]} < end)); do eval "$0"; done >/dev/null 2>errors </dev/null' "$2" 2>log ||
		die "this failed: $2: $(cat errors)"
	figure "$1" "$(jq -r '.flametap | ([.incomplete[]?.count] | add // 0) as $marked |
		"\(10000 - 10000 * $marked / .user_stacks | floor / 100)% of \(.user_stacks)"' p.json)"
	grep -E '^ +[0-9,]+ (incomplete|truncated)' log | head -n 3 || true
}

COMPILER=$(g++ -print-prog-name=cc1plus)
export COMPILER ROOT
head -c 4M "$COMPILER" >binary
cat "$ROOT"/userspace/*/*.[ch] "$ROOT"/userspace/*/*.[ch] >text
seq 60000 | sed 's/.*/{"number": &, "text": "&"}/' >lines.json
{ echo '<all>' && seq 100000 | sed 's,.*,<one number="&">&</one>,' && echo '</all>'; } >tree.xml
seq 2000 | sed "s/^/<p>/" >page.html
python3 "$ROOT/tests/workloads/unwind/call_graph.py" write 1 >graph.c

program bash 'for ((i = 0; i < 50000; i++)); do x=${i//1/2}; done'
program dash 'dash -c "i=0; while [ \$i -lt 200000 ]; do i=\$((i + 1)); done"'
program zsh 'zsh -fc "for i in {1..200000}; x=\${i//1/2}"'
program busybox 'busybox sort text | busybox bzip2'
program perl 'perl -ne "\$n{\$_}++ for /\\w+/g; eval { die }" text'
program python3 '/usr/bin/python3 -m json.tool --json-lines lines.json'
program node 'node -e "for (let i = 0; i < 300; i++) JSON.stringify([...Array(9000).keys()].map(String).sort())"'
program javac 'echo "class A {}" >A.java; javac A.java'
program mawk 'mawk "{ for (i = 1; i <= NF; i++) n[\$i]++ }" text text text'
program sed 'sed -E "s/(\\w+) (\\w+)/\\2 \\1/g" text'
program grep 'grep -cE "(\\w+) \\1" text; grep -cP "(\\w+) \\1" text'
program sort 'sort -R text'
program factor 'factor 1000000016000000063000000001234567890123456789'
program diff 'rev text | diff text - || true'
program find 'find /usr/include /usr/share -name "*.h" -newer text'
program tar 'tar -c /usr/include | cksum'
program gzip 'gzip <binary'
program bzip2 'bzip2 <binary | bunzip2'
program xz 'xz -T2 -1 --block-size=1MiB <binary | xz -d'
program zstd 'zstd -T2 -9 <binary | zstd -d'
program b2sum 'b2sum "$COMPILER"'
program iconv 'iconv -f latin1 -t utf-16 "$COMPILER"'
program git 'rm -rf repository; git init repository; git -C repository --work-tree "$ROOT/userspace" add .'
program jq 'jq -s "sort_by(.text)" lines.json'
program xmllint 'xmllint --format tree.xml'
program sqlite3 'sqlite3 :memory: "create table t as select hex(randomblob(9)) as h from generate_series(1, 200000);
	create index by_h on t(h)"'
for cipher in aes-256-gcm aes-128-cbc-hmac-sha256 chacha20-poly1305 sha1 sha512 sha3-256; do
	program "openssl speed $cipher" "openssl speed -seconds 1 -bytes 16384 -evp $cipher"
done
for key in rsa2048 rsa4096 ecdhp256 ecdhx25519; do
	program "openssl speed $key" "openssl speed -seconds 1 $key"
done
program gpg 'gpg --homedir . --no-autostart --print-mds "$COMPILER"'
program ssh-keygen 'rm -f key*; ssh-keygen -t rsa -N secret -f key'
program make 'make -C "$ROOT" -np all'
program gcc 'gcc -O2 -c graph.c'
program clang 'clang -O2 -c graph.c'
program rustc 'rustc -O "$ROOT/tests/workloads/unwind/sorter.rs"'
program gofmt 'gofmt -l "$(go env GOROOT)/src/net/"'
for linker in bfd gold lld mold; do
	program "ld.$linker" "gcc -fuse-ld=$linker -shared -Wl,--whole-archive -l:libstdc++.a -Wl,--no-whole-archive"
done
program objdump 'objdump -d /bin/bash'
program gdb 'gdb -nx -batch -ex "info functions" "$ROOT/build/flametap"'
program shellcheck 'shellcheck "$ROOT/scripts/guest" || true'
program clang-format 'clang-format graph.c'
program man 'man -l /usr/share/man/man1/bash.1.gz || man -l text'
program vim 'vim -u NONE -es -c "%s/\\w\\+/&&/g" -c "q!" text'
program apt-cache 'apt-cache search profiler'
program qemu-system-x86_64 'timeout 1 qemu-system-x86_64 -accel tcg -display none -nic none -boot reboot-timeout=0 || true'
program chromium 'chromium --headless --no-sandbox --disable-background-networking --user-data-dir=profile --host-resolver-rules="MAP * ~NOTFOUND" --dump-dom page.html'
