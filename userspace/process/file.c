#include "process/file.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/safe_open.h"
#include "process/root.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

enum { PAGE = 4096 };

/* Keeps an inode alive. An unreadable mapping does that without a descriptor, and /proc/self/map_files opens it again;
 * without the capability for that, a descriptor is kept. */
struct pin {
	void *mapping;
	int fd;
};

struct file {
	atomic_uint references;
	atomic_int mappings;
	uint64_t id;
	char *path;
	struct root *root;
	struct pin original, copy;
	off_t size;
	struct timespec modified;
	uint64_t build_hash; /* of the first page, if that holds a build ID, else 0 */
};

static bool pin_holds(const struct pin *pin)
{
	return pin->mapping || pin->fd >= 0;
}

static int pin_open(const struct pin *pin)
{
	uintptr_t start = (uintptr_t)pin->mapping;
	char path[80];

	if (pin->fd >= 0)
		return safe_reopen(pin->fd);
	snprintf(path, sizeof(path), "/proc/self/map_files/%lx-%lx", start, start + PAGE);
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static struct pin pin_create(int fd)
{
	struct pin pin = { mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE, fd, 0), -1 };

	if (pin.mapping != MAP_FAILED) {
		AUTO_CLOSE int again = pin_open(&pin);

		if (again >= 0 || errno == EMFILE)
			return pin;
		munmap(pin.mapping, PAGE);
	}
	return (struct pin){ NULL, fcntl(fd, F_DUPFD_CLOEXEC, 0) };
}

static void pin_release(const struct pin *pin)
{
	if (pin->mapping)
		munmap(pin->mapping, PAGE);
	fd_close_at(&pin->fd);
}

static uint64_t hash_build(int fd)
{
	static const char note[] = { NT_GNU_BUILD_ID, 0, 0, 0, 'G', 'N', 'U', 0 };
	char head[PAGE];
	ssize_t size = pread(fd, head, sizeof(head), 0);

	return size > 0 && memmem(head, (size_t)size, note, sizeof(note)) ? hash_bytes(0, head, (size_t)size) : 0;
}

/* A new time alone may come from touch(1); then the build ID decides. */
static bool is_unchanged(const struct file *file, int fd)
{
	struct stat status;

	if (fstat(fd, &status) != 0 || status.st_size != file->size)
		return false;
	if (status.st_mtim.tv_sec == file->modified.tv_sec && status.st_mtim.tv_nsec == file->modified.tv_nsec)
		return true;
	return file->build_hash && hash_build(fd) == file->build_hash;
}

static void copy_content(struct file *file, int fd)
{
	AUTO_CLOSE int copy = memfd_create("flametap", MFD_CLOEXEC);
	off_t offset = 0;

	if (copy >= 0 && sendfile(copy, fd, &offset, (size_t)file->size) == file->size && is_unchanged(file, fd))
		file->copy = pin_create(copy);
}

struct file *file_create(int fd, const char *path, struct root *root, bool keep_copy)
{
	static atomic_uint_fast64_t last_id;
	struct file *file = mem_alloc(sizeof(*file));
	struct stat status;

	file->references = 1;
	file->id = ++last_id;
	file->path = mem_string(path);
	file->root = root_retain(root);
	file->original.fd = file->copy.fd = -1;
	if (fd < 0 || fstat(fd, &status) != 0)
		return file;
	file->size = status.st_size;
	file->modified = status.st_mtim;
	file->build_hash = hash_build(fd);
	file->original = pin_create(fd);
	if (keep_copy)
		copy_content(file, fd);
	return file;
}

struct error *file_from_path(const char *path, struct file **file)
{
	AUTO_CLOSE int located = open(path, O_PATH | O_CLOEXEC);
	AUTO_CLOSE int fd = safe_reopen(located);

	if (fd < 0)
		return error_errno(errno, "cannot open %s", path);
	AUTO_FREE char *absolute = realpath(path, NULL);
	*file = file_create(fd, absolute ? absolute : path, NULL, false);
	return NULL;
}

struct file *file_from_vdso(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

	if (!header)
		return NULL;
	/* The section headers come last, and the kernel maps them too. */
	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	AUTO_CLOSE int fd = memfd_create("vdso", MFD_CLOEXEC);
	if (fd < 0 || write(fd, header, size) != (ssize_t)size)
		return NULL;
	return file_create(fd, "[vdso]", NULL, false);
}

struct file *file_retain(struct file *file)
{
	file->references++;
	return file;
}

void file_release(struct file *file)
{
	if (!file || --file->references)
		return;
	pin_release(&file->original);
	pin_release(&file->copy);
	root_release(file->root);
	free(file->path);
	free(file);
}

bool file_is_unshared(const struct file *file)
{
	return file->references == 1;
}

void file_count_mapping(struct file *file, int change)
{
	file->mappings += change;
}

bool file_is_mapped(const struct file *file)
{
	return file->mappings > 0;
}

uint64_t file_id(const struct file *file)
{
	return file->id;
}

const char *file_path(const struct file *file)
{
	return file->path;
}

bool file_was_reached(const struct file *file)
{
	return pin_holds(&file->original);
}

int file_open_original(const struct file *file)
{
	if (!file_was_reached(file)) {
		errno = ENOENT;
		return -1;
	}
	int fd = pin_open(&file->original);
	if (fd < 0 || is_unchanged(file, fd))
		return fd;
	close(fd);
	errno = ESTALE;
	return -1;
}

int file_open(const struct file *file)
{
	return pin_holds(&file->copy) ? pin_open(&file->copy) : file_open_original(file);
}

int file_open_beside(const struct file *file, const char *path)
{
	return safe_open(file->root ? file->root->fd : -1, path);
}
