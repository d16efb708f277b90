#include "capture/pods.h"

#include "base/clock.h"
#include "base/text.h"

#include <dirent.h>

/* The kubelet names these for every runtime, and log collectors depend on that. No name may hold a "_". */
#define CONTAINER_LOGS "/var/log/containers" /* POD_NAMESPACE_CONTAINER-ID.log */
#define POD_LOGS "/var/log/pods" /* NAMESPACE_POD_UID */
/* A container's link is made just after it starts, and a pod's sandbox never gets one. */
#define LISTING_INTERVAL (NS_PER_S / 2)

enum { MOST_STRINGS = 1 << 16 };

struct pod {
	uint32_t namespace, name, container;
};

void pod_names_deinit(struct pod_names *names)
{
	interner_deinit(&names->strings);
	table_deinit(&names->by_id);
}

static void add(struct pod_names *names, const char *id, const char *namespace, const char *name, const char *container)
{
	uint32_t key = interner_add_string(&names->strings, id);

	*(struct pod *)table_put(&names->by_id, &key, NULL) =
		(struct pod){ interner_add_string(&names->strings, namespace),
			      interner_add_string(&names->strings, name),
			      interner_add_string(&names->strings, container) };
}

static void list(struct pod_names *names, const char *path, bool holds_containers)
{
	DIR *folder = opendir(path);

	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		AUTO_FREE char *copy = mem_string(entry->d_name);
		char *last = copy;
		const char *first = strsep(&last, "_");
		const char *second = strsep(&last, "_");
		char *id = last ? strrchr(last, '-') : NULL;

		if (last && !holds_containers)
			add(names, last, first, second, NULL);
		if (!id || !holds_containers || !text_ends_with(id, ".log"))
			continue;
		id[strlen(id) - strlen(".log")] = '\0';
		*id = '\0';
		add(names, id + 1, second, first, last);
	}
	if (folder)
		closedir(folder);
}

/* The cgroup is ".../podUID/..." or, under systemd, ".../kubepods-burstable-podUID.slice/..." with "_" for "-".
 * A static pod's UID has no dashes. */
static char *find_pod_id(const char *cgroup)
{
	for (const char *at = strstr(cgroup, "kubepods"); at && (at = strstr(at, "pod")); at++) {
		size_t size = strspn(at + 3, "0123456789abcdef-_");

		if (size != 32 && size != 36)
			continue;
		char *id = mem_copy(at + 3, size);
		for (char *dash; (dash = strchr(id, '_'));)
			*dash = '-';
		return id;
	}
	return NULL;
}

static const struct pod *find(const struct pod_names *names, const char *id)
{
	uint32_t key = interner_find(&names->strings, id, strlen(id));

	return *id && names->by_id.len ? table_get(&names->by_id, &key) : NULL;
}

void pod_names_label(struct pod_names *names, struct profile *profile, struct thread *thread)
{
	AUTO_FREE char *pod_id = find_pod_id(profile_string(profile, thread->cgroup));
	const char *container = profile_string(profile, thread->container);

	if (!pod_id)
		return;
	if (!find(names, container) && (!names->listed_at || clock_now() - names->listed_at > LISTING_INTERVAL)) {
		if (!names->listed_at || interner_count(&names->strings) > MOST_STRINGS) {
			pod_names_deinit(names);
			*names = (struct pod_names){ .by_id = TABLE(uint32_t, struct pod) };
		}
		list(names, CONTAINER_LOGS, true);
		list(names, POD_LOGS, false);
		names->listed_at = clock_now();
	}
	const struct pod *pod = find(names, container) ? find(names, container) : find(names, pod_id);
	if (!pod)
		return;
	thread->pod_namespace = profile_add_string(profile, interner_string(&names->strings, pod->namespace));
	thread->pod = profile_add_string(profile, interner_string(&names->strings, pod->name));
	thread->pod_container = profile_add_string(profile, interner_string(&names->strings, pod->container));
}
