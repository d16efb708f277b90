/* rewriter LIBRARY ROUNDS: in each round, writes a build of split.c to ./victim.so, runs it for 10 ms and then cuts the
 * file short, so that whoever else is reading the file sees it change. */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

static void run_victim(void)
{
	void *library = dlopen("./victim.so", RTLD_NOW);

	if (!library)
		errx(1, "%s", dlerror());
	int (*split)(int, char **) = dlsym(library, "main");

	split(2, (char *[]){ "split", "0.01" });
	dlclose(library);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(1, "usage: rewriter LIBRARY ROUNDS");
	int from = open(argv[1], O_RDONLY), to = open("victim.so", O_WRONLY | O_CREAT, 0755);

	for (long round = strtol(argv[2], NULL, 10); round > 0; round--) {
		off_t size = 0;

		if (lseek(to, 0, SEEK_SET) < 0 || sendfile(to, from, &size, 1 << 24) <= 0)
			err(1, "cannot write victim.so");
		run_victim();
		if (ftruncate(to, round * 997 % size) != 0)
			err(1, "cannot truncate victim.so");
		usleep(round % 5 * 1000);
	}
	return 0;
}
