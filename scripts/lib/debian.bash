# Fetches Debian's packages of any suite and architecture into the cache. The system's own apt is left as it is.
# shellcheck shell=bash

# debian_source LABEL: the address that this system's apt has for Debian or Debian-Security.
debian_source() {
	# shellcheck disable=SC2016
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | grep -m 1 .
}

# use_suites ARCHITECTURE SUITE...: from now on, suite_apt sees only those, with nothing installed.
use_suites() {
	local suite address folder
	folder=$CACHE/apt/$(IFS=, && echo "$*")
	mkdir -p "$folder"/{lists/partial,cache/archives/partial,empty} || return
	for suite in "${@:2}"; do
		address=$(debian_source "Debian$([[ $suite != *-security ]] || echo -Security)") || continue
		echo "deb [target=Packages] $address $suite main"
	done >"$folder/sources.list"
	: >"$folder/status"
	cat >"$folder/apt.conf" <<-END
		Dir::Etc { sourcelist "$folder/sources.list"; sourceparts "$folder/empty"; preferencesparts "$folder/empty"; };
		Dir::State { lists "$folder/lists"; status "$folder/status"; extended_states "$folder/extended_states"; };
		Dir::Cache "$folder/cache" { pkgcache "pkgcache.bin"; };
		#clear APT::Update;
		#clear APT::Architectures;
		APT { Architecture "$1"; Architectures "$1"; Install-Recommends "false"; Sandbox::User "$(id -un)"; };
	END
	APT_SETTINGS=$folder/apt.conf
	[[ -s $folder/sources.list ]] || return
	# A suite that has left the mirrors shows later, as a package that is missing.
	flock "$folder" apt-get -c "$APT_SETTINGS" -qq update || true
}

suite_apt() {
	"apt-$1" -c "$APT_SETTINGS" "${@:2}"
}

# unpack_packages FOLDER PACKAGE...: without their dependencies, and without running their scripts.
unpack_packages() (
	mkdir -p "$1/.debs" && cd "$1/.debs" && suite_apt get -qq download "${@:2}" &&
		printf '%s\0' ./*.deb | xargs -0 -P "$(nproc)" -I {} dpkg-deb -x {} .. && cd .. && rm -r .debs
)
