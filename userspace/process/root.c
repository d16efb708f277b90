#include "process/root.h"

#include "base/memory.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

struct root *root_retain(struct root *root)
{
	if (root)
		root->references++;
	return root;
}

void root_release(struct root *root)
{
	if (!root || --root->references)
		return;
	close(root->fd);
	free(root);
}

struct root *root_set_find(struct root_set *set, uint32_t id)
{
	struct statx status;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%u/root", id);
	AUTO_CLOSE int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0 || statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO | STATX_MNT_ID, &status) != 0)
		return NULL;
	vec_each (known, set) {
		if ((*known)->mount == status.stx_mnt_id && (*known)->inode == status.stx_ino)
			return *known;
	}
	struct root *root = mem_alloc(sizeof(*root));
	*root = (struct root){ .references = 1, .fd = fd, .mount = status.stx_mnt_id, .inode = status.stx_ino };
	fd = -1;
	vec_push(set, root);
	return root;
}

void root_set_trim(struct root_set *set)
{
	for (size_t i = set->len; i-- > 0;) {
		if (set->items[i]->references > 1)
			continue;
		root_release(set->items[i]);
		set->items[i] = set->items[--set->len];
	}
}

void root_set_deinit(struct root_set *set)
{
	vec_each (root, set)
		root_release(*root);
	vec_free(set);
}
