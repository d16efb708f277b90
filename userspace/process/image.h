/* One process between two execs: which executable code was mapped where, and when.
 *
 * Times are on the monotonic clock. One thread changes images. Another that holds a reference may read `pid` and
 * `ended`, and `note` once it has been told that it is set. */
#pragma once

#include "base/vec.h"
#include "process/file.h"
#include "process/root.h"

#define TIME_NEVER UINT64_MAX

/* As the kernel reports it for a mapping, which on overlayfs and btrfs is not what stat gives. */
struct inode_name {
	uint64_t device, inode;
	uint64_t generation; /* 0 if unknown */
};

enum origin_kind { ORIGIN_FILE, ORIGIN_VDSO, ORIGIN_ANONYMOUS, ORIGIN_SPECIAL /* [vsyscall], [uprobes] */ };

/* What a mapping holds. The pieces of a split mapping share one, and so do a parent and its forks. */
struct origin {
	atomic_uint references;
	enum origin_kind kind;
	struct inode_name name;
	uint64_t mapped_at; /* 0 if before we looked */
	struct file *file; /* NULL until a sample needs it, and always for anonymous code */
	/* Programs move their text onto anonymous huge pages. This is the file whose place anonymous code has taken,
	 * until the two have been compared; the mapping's offset is then in that file. */
	struct origin *likeness;
	bool is_being_compared;
	bool is_shared;
	enum { STUBS_UNKNOWN, STUBS_AWAITED, STUBS_EXAMINED } stubs;
	uint64_t stub_code; /* if it is full of one stub, the word from the byte before a return address there */
	char path[];
};

struct mapping {
	uint64_t start, end, offset;
	uint64_t born, died;
	struct origin *origin;
};
struct mapping_vec VEC(struct mapping);

/* The start of a larger struct, which a runtime keeps with an image. */
struct image_note {
	void (*destroy)(struct image_note *note);
};

/* A time in which records about a process were lost. Only a sample with the token of one end is known to have had the
 * mappings of that end. */
struct record_gap {
	uint64_t from, until;
	uint64_t token_before, token_after; /* 0 if unknown */
};

struct image {
	atomic_uint references;
	uint32_t pid;
	uint64_t born;
	uint64_t layout; /* which tells one exec from the next: see procfs_layout(); 0 if unknown */
	_Atomic uint64_t ended; /* when it was replaced or found dead, or 0 */
	uint64_t last_used;
	uint64_t doubted_since; /* records about it may have been lost from then on, or 0 */
	uint64_t token; /* of its latest sample: see struct sighting */
	struct record_gap gap;
	uint32_t root_mount; /* the ID of the mount that its root is in, or 0 */
	bool complete; /* `live` lacks nothing, because we saw the exec or read /proc */
	bool forked; /* it began as a copy of `parent` */
	bool was_copied; /* a stack of it has been */
	bool is_watched; /* for the names of its generated code */
	bool exiting; /* its leader has exited */
	bool has_unopened; /* some origin has no file yet, or anonymous code needs the root */
	struct image *parent;
	struct image *earlier; /* the previous holder of this PID */
	struct root *root;
	struct image_note *note; /* or NULL */
	struct mapping_vec live; /* sorted, disjoint; munmap leaves no record, so some may be gone */
	struct mapping_vec past; /* recently replaced, oldest first */
};

/* `path` is as the kernel gives it, with " (deleted)" or as "//anon". */
struct origin *origin_create(const char *path, const struct inode_name *name, uint64_t mapped_at);
void origin_release(struct origin *origin);
/* Ends the doubt about a likeness: the anonymous code is that file's from now on, or stays anonymous. */
void origin_settle(struct origin *origin, bool is_alike);
/* True if it was mapped before `changed`, one of a file's times in nanoseconds since 1970. */
bool origin_is_older(const struct origin *origin, uint64_t changed);
/* Package managers replace a file by renaming, which leaves the old one to us. */
bool origin_is_packaged(const struct origin *origin);

struct image *image_create(uint32_t pid, uint64_t born);
struct image *image_retain(struct image *image); /* NULL-safe */
void image_release(struct image *image); /* NULL-safe */

/* Adds a mapping, and takes over its reference to the origin. What it covers dies when it is born. Returns true if that
 * included a file. */
bool image_map(struct image *image, struct mapping mapping);
/* Adds the mappings that `source` had at `time`, where `image` has none. */
void image_inherit(struct image *image, const struct image *source, uint64_t time);
/* Makes `present`, a whole list from /proc, the live mappings, and empties it. Mappings that were known keep their
 * files and birth times. */
void image_replace(struct image *image, struct mapping_vec *present, uint64_t time);
/* The time by which to look up a sample's mappings: its own, unless records were lost. TIME_NEVER finds none. */
uint64_t image_time_of(const struct image *image, uint64_t time, uint64_t token);
/* The mapping that held `address` at `time`, or NULL. Valid until the image changes. */
const struct mapping *image_find(const struct image *image, uint64_t address, uint64_t time);
/* True if all of its code is in packages' files that we hold, so that another like it would need no visit. */
bool image_is_stock(const struct image *image);
void image_forget_before(struct image *image, uint64_t time);
