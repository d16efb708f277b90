# make install and make deb, from a clone that is gone by the time that they are used.
load helpers

setup_file() {
	needs git dpkg-deb
	cd "$BATS_FILE_TMPDIR" || return
	git -C "$ROOT" -c safe.directory='*' rev-parse HEAD >/dev/null || unavailable "needs a git checkout"
	# Under sudo the checkout is another user's, and git takes this setting for a clone only from a file.
	printf '[safe]\ndirectory = *\n' >gitconfig
	GIT_CONFIG_GLOBAL=$PWD/gitconfig git clone -q "file://$ROOT" 'a clone'
	# Without optimisation, the build takes a quarter of the time.
	(umask 077 && make -s -C 'a clone' CFLAGS=-O0 install deb DESTDIR="$PWD/staged tree" PREFIX=/opt/tools)
	mv 'a clone'/build/*.deb flametap.deb
	rm -rf 'a clone'
	export INSTALLED="$PWD/staged tree/opt/tools" DEB=$PWD/flametap.deb
}

# Prints each option of each command, as "COMMAND --OPTION".
all_options() {
	local command
	for command in $("$INSTALLED/bin/flametap" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
		"$INSTALLED/bin/flametap" "$command" --help | sed -nE "s/^  (-., |    )(--[a-z-]+).*/$command \2/p"
	done
}

# bash_offers WORD...: prints the completions of the last word.
bash_offers() {
	# shellcheck disable=SC2016
	bash -c 'source "$0"; COMP_WORDS=(flametap "$@") COMP_CWORD=$#; _flametap; echo "${COMPREPLY[*]}"' \
		"$INSTALLED/share/bash-completion/completions/flametap" "$@"
}

@test "make install honours PREFIX and DESTDIR, and the result records" {
	needs_bpf
	"$INSTALLED/bin/flametap" record -o p.folded -o p.html -- "$WORKLOADS/split" 0.3
	assert_split p.folded
	grep -q sixty p.html
	grep -q '^ExecStart=/opt/tools/bin/flametap serve' "$INSTALLED/lib/systemd/system/flametap.service"
}

@test "the package installs with dpkg, records, enables nothing and leaves nothing when removed" {
	needs_bpf
	# A root of its own, which knows what this machine has, so that dpkg checks the dependencies.
	mkdir -p root/var/lib/dpkg/{updates,info}
	cp /var/lib/dpkg/status root/var/lib/dpkg/
	cp /var/lib/dpkg/info/format root/var/lib/dpkg/info/
	dpkg=(dpkg --root "$PWD/root" --log /dev/null --force-script-chrootless)
	"${dpkg[@]}" --install "$DEB" 2>warnings || fail "$(tail warnings)"
	root/usr/bin/flametap record -o p.folded -- "$WORKLOADS/split" 0.3
	assert_split p.folded
	ls root/usr/{lib/systemd/system/flametap.service,share/{man/man1/flametap.1.gz,zsh/vendor-completions/_flametap}}
	assert_equal "$(find root/usr ! -perm -o+r)" ''
	[ ! -e root/etc ]
	assert_contains "$(dpkg-deb --field "$DEB" Depends)" libbpf
	"${dpkg[@]}" --purge flametap 2>warnings
	assert_equal "$(find root -path root/var -prune -o -type f -print)" ''
}

@test "the manual page renders without warnings, and has every option" {
	needs man
	MANWIDTH=200 man --warnings --local-file "$INSTALLED/share/man/man1/flametap.1" >page 2>warnings
	assert_equal "$(cat warnings)" ''
	all_options >options
	assert_between "$(wc -l <options)" 20 1000
	while read -r command option; do
		sed -n "/^flametap $command\$/,/^[^ ]/p" page | grep -qE -- "^ +(-., )?$option( |\$)" ||
			fail "the manual lacks $command $option"
	done <options
}

@test "make without a package names the command that installs it" {
	local lack
	for lack in CLANG=absent CPPFLAGS=-nostdinc; do
		run -2 make -s -C "$ROOT" BUILD="$PWD/build" "$lack"
		assert_contains "$output" 'sudo scripts/install-packages build'
	done
}

@test "bash completes commands, options, choices and files" {
	touch 'some profile.json'
	assert_equal "$(bash_offers rec)" record
	assert_equal "$(bash_offers record --cg)" --cgroup
	assert_equal "$(bash_offers record --group-by pr)" process
	assert_equal "$(bash_offers record --group-by = pr)" process
	assert_equal "$(bash_offers convert some)" 'some profile.json'
	assert_equal "$(bash_offers record -d '')" ''
	assert_equal "$(bash_offers gen)" ''
}

@test "zsh completes commands, options and choices" {
	needs zsh tmux
	terminal=(tmux -S "$PWD/socket" -f /dev/null)
	ln -s "$INSTALLED/share/zsh/site-functions" functions
	# shellcheck disable=SC2016
	echo 'PS1="ready> " fpath=($PWD/functions $fpath); autoload compinit; compinit -u -D' >.zshrc
	start env ZDOTDIR="$PWD" "${terminal[@]}" -D
	eventually test -S socket
	"${terminal[@]}" new-session -d -x 120 -c "$PWD" zsh -d
	shows() {
		"${terminal[@]}" capture-pane -p | grep -qF -- "$1"
	}
	eventually shows 'ready>'
	"${terminal[@]}" send-keys 'flametap rec' Tab '--group' Tab pr Tab
	eventually shows 'flametap record --group-by=process'
}

@test "the static binary needs no library, and records" {
	needs_bpf
	run -0 readelf -lW "$BUILD/static/flametap"
	assert_contains "$output" LOAD
	refute_contains "$output" INTERP
	open_to_all
	"$BUILD/static/flametap" record --user nobody -o p.folded -- ./split 0.3
	assert_split p.folded
}

@test "the static binary records in a guest that has no libraries" {
	apt-cache pkgnames linux-image-6.1. | grep -c cloud-amd64 || unavailable "needs Debian 12's kernel"
	install -m 755 "$WORKLOADS/layouts/static" split
	FLAMETAP=$BUILD/static/flametap "$ROOT/scripts/guest" --bare --add split --out . -- sh -ec \
		"find / -xdev -name '*.so*' >/out/libraries; flametap record -F 199 -o /out/p.folded -- '$PWD/split' counted"
	assert_equal "$(cat libraries)" ''
	assert_split p.folded
}

@test "scripts/try profiles the example, and passes arguments on" {
	needs_bpf
	run -0 "$ROOT/scripts/try"
	assert_contains "$output" "file://$BUILD/example.html"
	"$ROOT/scripts/try" convert "$BUILD/example.speedscope.json" -o p.folded
	assert_samples p.folded ';serve;raise_alerts;is_server_error;.*regcomp' 100
	assert_samples p.folded ';compress_batch;.*deflate' 100
}
