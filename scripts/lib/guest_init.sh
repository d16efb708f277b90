#!/bin/busybox sh
# Process 1 in scripts/guest's virtual machine.
# shellcheck shell=sh
/bin/busybox --install -s /bin
export PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin HOME=/
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount -t securityfs securityfs /sys/kernel/security
ln -s /proc/self/fd /dev/fd
ln -s /proc/self/fd/0 /dev/stdin
ln -s /proc/self/fd/1 /dev/stdout
ln -s /proc/self/fd/2 /dev/stderr
ip link set lo up
exec 3<>/dev/ttyS1 4<>/dev/ttyS2
# stty also waits until all that was written has been sent.
stty raw <&3
stty raw <&4

# Through a pipe, so that the command does not take its output for a terminal.
mkfifo /output
cat /output >&3 &
sh /command </dev/null >/output 2>&1 3>&- 4>&-
echo $? >/status
# What the command left running may hold the pipe open, so the wait has an end.
for _ in $(seq 100); do
	[ -e "/proc/$!/exe" ] || break
	sleep 0.1
done
stty raw <&3
tar -c -C / out status >&4
stty raw <&4
reboot -f
