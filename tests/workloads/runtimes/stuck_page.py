"""Runs a function whose line table has a page behind a userfaultfd that never answers, as in a lazy restore."""
import ctypes
import fcntl
import struct

SYS_USERFAULTFD, UFFDIO_API, UFFDIO_REGISTER, MADV_DONTNEED = 323, 0xC018AA3F, 0xC020AA00, 4

libc = ctypes.CDLL(None)
names = {}
exec("def work(never):\n while not never:\n  sum(range(20000))\n" + " x = never.a + never.b\n" * 1500, names)
table = names["work"].__code__.co_linetable
page = (id(table) + 12288) & ~4095
assert page + 4096 < id(table) + len(table)
faults = libc.syscall(SYS_USERFAULTFD, 0)
fcntl.ioctl(faults, UFFDIO_API, bytearray(struct.pack("QQQ", 0xAA, 0, 0)))
fcntl.ioctl(faults, UFFDIO_REGISTER, bytearray(struct.pack("QQQQ", page, 4096, 1, 0)))
libc.madvise(ctypes.c_void_p(page), ctypes.c_size_t(4096), MADV_DONTNEED)
print("ready", flush=True)
names["work"](None)
