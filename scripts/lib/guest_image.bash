# The kernel and the files that scripts/guest boots.
# shellcheck shell=bash disable=SC2153,SC2154

# index_kernel FOLDER: puts the modules and the image where they were before Debian moved them under /usr.
index_kernel() {
	local release
	[[ -e $1/lib/modules ]] || { mkdir -p "$1/lib" && mv "$1/usr/lib/modules" "$1/lib/"; } || return
	release=$(ls "$1/lib/modules")
	[[ -e $1/boot/vmlinuz-$release ]] || { mkdir -p "$1/boot" && mv "$1/lib/modules/$release/vmlinuz" "$1/boot/vmlinuz-$release"; } &&
		depmod -b "$1" "$release"
}

# unpack_kernel DEB FOLDER
unpack_kernel() {
	dpkg-deb -x "$1" "$2" && index_kernel "$2"
}

# download_kernel VERSION FOLDER
download_kernel() {
	local suites=(bookworm{,-security}) prefix=${1%-16k}. flavour=cloud-$arch release
	case $1 in
	5.10) suites=(bullseye-security) ;;
	newest) suites=(testing) prefix='' ;;
	*-16k) flavour=$arch-16k ;;
	esac
	use_suites "$arch" "${suites[@]}" || return
	release=$(suite_apt cache pkgnames "linux-image-$prefix" | grep -oP "^linux-image-\K\d.*-$flavour\$" | sort -V | tail -n 1) || return
	# Later releases have the image and the modules in packages of their own.
	# shellcheck disable=SC2046
	unpack_packages "$2" $(suite_apt cache pkgnames linux- | grep -xFf <(printf "linux-%s-$release\n" image binary modules)) &&
		index_kernel "$2"
}

# fetch_kernel VERSION|DEB: prints the folder in which it is unpacked.
fetch_kernel() {
	local folder=$CACHE/kernels/${1##*/}
	[[ $arch == amd64 ]] || folder+=-$arch
	if [[ $1 == *.deb ]]; then
		once "$folder" unpack_kernel "$1" || die "cannot unpack $1"
	else
		once "$folder" download_kernel "$1" ||
			die "cannot get Linux $1 from this system's Debian mirror: run apt-get update, or give --kernel a .deb file"
	fi
	echo "$folder"
}

# libraries_of PROGRAM...
libraries_of() {
	local program
	if [[ $arch == amd64 ]]; then
		ldd "$@"
		return
	fi
	for program; do
		qemu-aarch64 -L "$ARM64_ROOT" "$ARM64_ROOT/lib/ld-linux-aarch64.so.1" --list "$program" || true
	done
}

# copy_in ROOT PATH...: copies files and folders to the same paths, with the libraries that programs among them need.
# A path that the folder $system has is taken from there.
copy_in() {
	local path paths=() programs libraries
	while read -r path; do
		[[ ! -e $system$path ]] || path=$system$path
		paths+=("$path")
		mkdir -p "$1$(dirname "${path#"$system"}")"
		# A folder may have links into packages that are not there.
		cp -RLT "$path" "$1${path#"$system"}" 2>/dev/null || [[ -d $path ]] || die "cannot copy $path"
	done < <(realpath -sm "${@:2}" | sort -u)
	[[ -z $bare ]] || return 0
	mapfile -t programs < <(find -L "${paths[@]}" -type f \( -perm -u+x -o -name '*.so' \))
	mapfile -t libraries < <(libraries_of "${programs[@]}" 2>/dev/null | grep -oP '\s\K/\S*(?= (=> .*)?\(0x)' | sort -u)
	((${#libraries[@]} == 0)) || bare=1 copy_in "$1" "${libraries[@]#"$system"}"
}

# copy_module ROOT KERNEL_FOLDER NAME
copy_module() {
	local release found module
	release=$(ls "$2/lib/modules")
	found=$(modprobe -d "$2" -S "$release" -C /dev/null --show-depends "$3") || die "Linux $release has no module $3"
	mkdir -p "$1/lib/modules/$release"
	while read -r module; do
		xz -dcf "$module" >"$1/lib/modules/$release/$(basename "$module" .xz)"
	done < <(sed -n 's/ *$//; s/^insmod //p' <<<"$found")
	depmod -b "$1" "$release" 2>/dev/null
}

# make_image ROOT KERNEL_FOLDER COMMAND...: takes $arch, $system, $files, $modules and $bare from scripts/guest.
make_image() {
	local root=$1 unpacked=$2 path module
	shift 2
	mkdir -p "$root"/{bin,dev,etc,out,proc,sys,tmp,usr/local/bin} "$root$ROOT"
	for path in "$FLAMETAP" "$WORKLOADS/split"; do
		[[ ! -e $path ]] || files+=("$path")
	done
	[[ -n $bare ]] || files+=(/bin/bash)
	copy_in "$root" /bin/busybox "${files[@]}"
	# Its DWARF would take seconds to unpack, and more to read whenever it samples itself.
	[[ ! -e $FLAMETAP ]] || "${system:+aarch64-linux-gnu-}strip" --strip-debug "$root$(realpath -s "$FLAMETAP")"
	for module in "${modules[@]}"; do
		copy_module "$root" "$unpacked" "$module"
	done
	ln -s "$(realpath -sm "$FLAMETAP")" "$root/usr/local/bin/flametap"
	install -m 755 "$ROOT/scripts/lib/guest_init.sh" "$root/init"
	echo "export FLAMETAP=${FLAMETAP@Q} FLAMETAP_BUILD=${BUILD@Q}; cd ${ROOT@Q} && exec ${*@Q}" >"$root/command"
	printf '%s\n' root:x:0:0::/:/bin/sh nobody:x:65534:65534::/:/bin/sh >"$root/etc/passwd"
	chmod -R a+rX "$root"
	chmod 1777 "$root/tmp"
}
