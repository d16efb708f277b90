/* Usage: dying_mount FOLDER MOUNT_POINT
 *
 * Shows the files in FOLDER through FUSE, with no caching of names. Once FOLDER has a file named "dead", it takes
 * requests and answers none, as sshfs does when the network has gone. Not even SIGKILL ends a call that waits for one
 * of those. */
#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { MOST_NODES = 64, BUFFER_SIZE = 1 << 20 };

static int device;
static char nodes[MOST_NODES][256] = { [FUSE_ROOT_ID] = "." };

static void reply(const struct fuse_in_header *request, int error, const void *body, size_t size)
{
	struct fuse_out_header header = { (uint32_t)(sizeof(header) + (error ? 0 : size)), -error, request->unique };

	(void)!writev(device, (struct iovec[]){ { &header, sizeof(header) }, { (void *)body, error ? 0 : size } }, 2);
}

static int describe(uint64_t node, struct fuse_attr *attributes)
{
	struct stat status;

	if (stat(nodes[node], &status) != 0)
		return errno;
	*attributes = (struct fuse_attr){ .ino = node,
					  .size = (uint64_t)status.st_size,
					  .mtime = (uint64_t)status.st_mtime,
					  .mode = status.st_mode,
					  .nlink = 1 };
	return 0;
}

static void look_up(const struct fuse_in_header *request, const char *name)
{
	struct fuse_entry_out entry = { .nodeid = FUSE_ROOT_ID + 1 };

	while (entry.nodeid < MOST_NODES - 1 && nodes[entry.nodeid][0] && strcmp(nodes[entry.nodeid], name) != 0)
		entry.nodeid++;
	snprintf(nodes[entry.nodeid], sizeof(nodes[0]), "%.255s", name);
	reply(request, describe(entry.nodeid, &entry.attr), &entry, sizeof(entry));
}

static void read_node(const struct fuse_in_header *request, const struct fuse_read_in *wanted)
{
	static char bytes[BUFFER_SIZE];
	int fd = open(nodes[request->nodeid], O_RDONLY | O_CLOEXEC);
	ssize_t got = pread(fd, bytes, wanted->size, (off_t)wanted->offset);

	close(fd);
	reply(request, got < 0 ? EIO : 0, bytes, (size_t)got);
}

static void answer(const struct fuse_in_header *request, const void *body)
{
	struct fuse_attr_out attributes = { 0 };

	switch (request->opcode) {
	case FUSE_INIT:
		reply(request, 0,
		      &(struct fuse_init_out){ FUSE_KERNEL_VERSION, 31, 1 << 17, FUSE_WRITEBACK_CACHE,
					       .max_write = 4096 },
		      sizeof(struct fuse_init_out));
		break;
	case FUSE_LOOKUP:
		look_up(request, body);
		break;
	case FUSE_GETATTR:
		reply(request, describe(request->nodeid, &attributes.attr), &attributes, sizeof(attributes));
		break;
	case FUSE_OPEN:
		reply(request, 0, &(struct fuse_open_out){ .open_flags = FOPEN_KEEP_CACHE },
		      sizeof(struct fuse_open_out));
		break;
	case FUSE_READ:
		read_node(request, body);
		break;
	case FUSE_FLUSH:
	case FUSE_RELEASE:
		reply(request, 0, NULL, 0);
		break;
	case FUSE_FORGET:
	case FUSE_BATCH_FORGET:
		break;
	default:
		reply(request, ENOSYS, NULL, 0);
	}
}

int main(int argc, char **argv)
{
	static _Alignas(8) char buffer[BUFFER_SIZE];
	char options[128];

	device = open("/dev/fuse", O_RDWR | O_CLOEXEC);
	snprintf(options, sizeof(options), "fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other", device);
	if (argc != 3 || device < 0 || mount("dying", argv[2], "fuse", 0, options) != 0 || chdir(argv[1]) != 0) {
		perror("dying_mount");
		return 1;
	}
	while (read(device, buffer, sizeof(buffer)) > 0 || errno == ENOENT) {
		if (access("dead", F_OK) != 0)
			answer((const void *)buffer, buffer + sizeof(struct fuse_in_header));
	}
	return 0;
}
