# What the scripts and the tests share: where things are, and how to fail.
# shellcheck shell=bash disable=SC2034

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${FLAMETAP_BUILD:-$ROOT/build}
FLAMETAP=${FLAMETAP:-$BUILD/flametap}
WORKLOADS=$BUILD/workloads
SAMPLES=$ROOT/../shared/samples
NODE_BIN=$ROOT/tests/node_modules/.bin
# Downloads live outside the checkout, so that they serve every clone and survive `make clean`.
CACHE=${FLAMETAP_CACHE:-/var/cache/flametap}
# scripts/packages/conda gives each of its environments a folder here.
CONDA=$CACHE/conda
[[ :$PATH: == *:/usr/sbin:* ]] || PATH=$PATH:/usr/sbin:/sbin

say() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
	say "$@"
	exit 2
}

need_root() {
	((EUID == 0)) || die "this needs root: run it with sudo"
}

# Prints the comment at the top of the running script.
usage() {
	sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
}

# Joins the indented fields of a generated initialiser into lines of up to 120 columns.
pack_fields() {
	awk '{ is_field = sub(/^\t/, "") }
		line && (!is_field || length(line $0) > 111) { print "\t" line; line = "" }
		is_field { line = line (line ? " " : "") $0; next } 1'
}

# build TARGET...
build() {
	make -s --no-print-directory -C "$ROOT" -j"${FLAMETAP_JOBS:-$(nproc)}" "$@"
}

# once FOLDER COMMAND...: runs `COMMAND... FOLDER` to make FOLDER, unless that has succeeded before.
once() {
	local folder=$1
	shift
	[[ ! -e $folder/.complete ]] || return 0
	mkdir -p "$(dirname "$folder")" || die "cannot write to $CACHE: use sudo, or set FLAMETAP_CACHE"
	(
		flock 9
		[[ ! -e $folder/.complete ]] || exit 0
		rm -rf "$folder"
		"$@" "$folder" >&2 && touch "$folder/.complete"
	) 9>"$folder.lock"
}

# Hands what root made in the checkout back to the user who called sudo.
give_back() {
	local path
	[[ $EUID == 0 && -n ${SUDO_UID:-} ]] || return 0
	for path in "$BUILD" "$ROOT/tests/node_modules"; do
		[[ ! -e $path ]] || chown -R -h -P "$SUDO_UID:${SUDO_GID:-$SUDO_UID}" "$path"
	done
}
