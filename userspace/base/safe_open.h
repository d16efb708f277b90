/* Opening, as root, files whose paths other users control. */
#pragma once

/* Opens `path` for reading, with the folder `root` (a descriptor, or -1 for our own root) standing for "/".
 * It opens nothing but a regular file, so never blocks on a FIFO or touches a device. It follows a link only if root or
 * the effective user owns it, and never out of `root`. Returns a descriptor, or -1 with errno. */
int safe_open(int root, const char *path);
/* The same, but returns an O_PATH descriptor and follows every link within `root`. For callers that go on to check the
 * file's identity. */
int safe_locate(int root, const char *path);
/* The same, but follows no link at all (ELOOP). */
int safe_locate_without_links(int root, const char *path);
/* Opens the regular file behind an O_PATH descriptor for reading. */
int safe_reopen(int located);
