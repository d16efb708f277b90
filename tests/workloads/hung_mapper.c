/* hung_mapper FILE FLAG: dirties a shared mapping of FILE, makes the file FLAG, and maps something else in its place.
 * FUSE writes the page back meanwhile, so if FLAG kills the mount, this hangs with the lock on its mappings. */
#include <err.h>
#include <fcntl.h>
#include <stddef.h>
#include <sys/mman.h>

int main(int argc, char **argv)
{
	char *page = argc == 3 ? mmap(NULL, 1, PROT_WRITE, MAP_SHARED, open(argv[1], O_RDWR), 0) : MAP_FAILED;

	if (page == MAP_FAILED)
		err(1, "cannot map it");
	*page = 1;
	return creat(argv[2], 0600) < 0 ||
	       mmap(page, 1, PROT_NONE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != page;
}
