# A folder of Debian's arm64 packages, to build against and to copy into the guest. It needs debian.bash.
# shellcheck shell=bash disable=SC2034,SC2094

ARM64_SUITE=bookworm
ARM64_ROOT=$CACHE/arm64
ARM64_GCC=$CACHE/arm64-gcc

# use_arm64_suite NAME: one after Debian 12, in a folder of its own.
use_arm64_suite() {
	ARM64_SUITE=$1 ARM64_ROOT=$CACHE/arm64-$1
}

# unpack_arm64_gcc FOLDER: installing a cross compiler would remove gcc-multilib.
unpack_arm64_gcc() {
	use_suites amd64 bookworm{,-security} &&
		unpack_packages "$1" {cpp,gcc,g++}-12-aarch64-linux-gnu lib{gcc-12-dev,gcc-s1,stdc++-12-dev,stdc++6}-arm64-cross &&
		ln -s /usr/aarch64-linux-gnu/bin "$1/usr/aarch64-linux-gnu/"
}

# unpack_arm64 PACKAGE...: with what they depend on. The lists of shared libraries serve `make deb`.
unpack_arm64() (
	local names file link
	use_suites arm64 "$ARM64_SUITE"{,-security} && mkdir -p "$ARM64_ROOT/.debs" && cd "$ARM64_ROOT" || return
	# Later packages count on these links.
	[[ $ARM64_SUITE == bookworm ]] || ln -sf usr/bin usr/lib .
	names=$(suite_apt get -s install "$@" | awk '$1 == "Inst" { print $2 }' | grep -vxFf .unpacked) || true
	# shellcheck disable=SC2086
	[[ -z $names ]] || (cd .debs && suite_apt get -qq download $names) || return
	for file in ${names:+.debs/*.deb}; do
		dpkg-deb -x "$file" . || return
		dpkg-deb --info "$file" shlibs >>shlibs 2>/dev/null || true
	done
	rm -r .debs
	# An absolute link would lead out of the folder.
	find . -type l -lname '/*' -print0 | while read -rd '' link; do
		ln -sfnr "$ARM64_ROOT$(readlink "$link")" "$link"
	done
	echo "$names" >>.unpacked
	! printf '%s\n' "$@" | grep -vxFf .unpacked
)

# need_arm64 PACKAGE...
need_arm64() {
	mkdir -p "$ARM64_ROOT" || die "cannot write to $CACHE: use sudo, or set FLAMETAP_CACHE"
	(
		flock 9
		! printf '%s\n' "$@" | grep -qvxFf "$ARM64_ROOT/.unpacked" || unpack_arm64 "$@" >&2
	) 9>>"$ARM64_ROOT/.unpacked" || die "cannot get these for arm64 from this system's Debian mirror: $*"
}
