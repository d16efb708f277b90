#include "sources/bpf/kernel_types.h"

#include "base/interner.h"
#include "base/memory.h"

#include <bpf/btf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/uio.h>

struct excerpt {
	struct byte_vec strings, types; /* the kernel's */
	struct u32_vec offsets; /* of each of its types */
	uint32_t *numbers; /* that each has in the excerpt, or 0 */
	struct u32_vec chosen;
	struct byte_vec new_strings, new_types;
};

/* sysfs gives a page at a time. */
static bool read_section(int fd, struct byte_vec *section, size_t size, size_t offset)
{
	vec_reserve(section, size + 1);
	for (ssize_t got; section->len < size; section->len += (size_t)got) {
		got = pread(fd, section->items + section->len, size - section->len, (off_t)(offset + section->len));
		if (got <= 0)
			return false;
	}
	section->items[size] = '\0';
	return size;
}

struct error *kernel_types_read(struct byte_vec *strings, struct byte_vec *types)
{
	AUTO_CLOSE int fd = open(KERNEL_BTF_PATH, O_RDONLY | O_CLOEXEC);
	struct btf_header header;

	if (fd < 0 && errno == ENOENT && access("/sys/kernel", F_OK) != 0)
		return error_new(
			"the kernel's BTF cannot be read, since /sys is not mounted: mount -t sysfs sysfs /sys");
	if (fd < 0 && errno == ENOENT)
		return error_new("this kernel has no BTF at " KERNEL_BTF_PATH ": use one built with "
				 "CONFIG_DEBUG_INFO_BTF=y, as Debian's, Ubuntu's and Fedora's are");
	if (fd < 0)
		return error_errno(errno, "cannot open " KERNEL_BTF_PATH);
	if (read(fd, &header, sizeof(header)) == sizeof(header) && header.magic == BTF_MAGIC &&
	    read_section(fd, strings, header.str_len, (size_t)header.hdr_len + header.str_off) &&
	    (!types || read_section(fd, types, header.type_len, (size_t)header.hdr_len + header.type_off)))
		return NULL;
	return error_new(KERNEL_BTF_PATH " does not hold BTF: unmount whatever hides the kernel's own");
}

/* SIZE_MAX for a kind that is newer than this. */
static size_t size_of(const struct btf_type *type)
{
	/* The words that follow a type: so many, and so many for each of its members. */
	static const uint8_t words[][2] = {
		[BTF_KIND_INT] = { 1 },	      [BTF_KIND_ARRAY] = { 3 },	     [BTF_KIND_STRUCT] = { 0, 3 },
		[BTF_KIND_UNION] = { 0, 3 },  [BTF_KIND_ENUM] = { 0, 2 },    [BTF_KIND_FUNC_PROTO] = { 0, 2 },
		[BTF_KIND_VAR] = { 1 },	      [BTF_KIND_DATASEC] = { 0, 3 }, [BTF_KIND_DECL_TAG] = { 1 },
		[BTF_KIND_ENUM64] = { 0, 3 },
	};
	unsigned kind = btf_kind(type);

	return kind < ARRAY_LEN(words) ? sizeof(*type) + 4 * (words[kind][0] + (size_t)words[kind][1] * btf_vlen(type))
				       : SIZE_MAX;
}

static const char *string_at(const struct excerpt *excerpt, uint32_t offset)
{
	return offset < excerpt->strings.len ? excerpt->strings.items + offset : "";
}

static const struct btf_type *type_of(const struct excerpt *excerpt, uint32_t id)
{
	return (const void *)(excerpt->types.items + excerpt->offsets.items[id]);
}

static uint32_t choose(struct excerpt *excerpt, uint32_t id)
{
	if (!id || id >= excerpt->offsets.len)
		return 0;
	if (!excerpt->numbers[id]) {
		vec_push(&excerpt->chosen, id);
		excerpt->numbers[id] = (uint32_t)excerpt->chosen.len;
	}
	return excerpt->numbers[id];
}

static void copy_name(struct excerpt *excerpt, uint32_t *offset)
{
	const char *name = string_at(excerpt, *offset);

	*offset = *name ? (uint32_t)excerpt->new_strings.len : 0;
	vec_append(&excerpt->new_strings, name, strlen(name) + 1);
}

/* What a pointer leads to is no concern of a relocation, so it is void. */
static void copy_type(struct excerpt *excerpt, const struct btf_type *old)
{
	size_t start = excerpt->new_types.len;

	vec_append(&excerpt->new_types, old, size_of(old));
	struct btf_type *type = (void *)(excerpt->new_types.items + start);
	copy_name(excerpt, &type->name_off);
	if (btf_is_ptr(type) || btf_is_mod(type) || btf_is_typedef(type))
		type->type = btf_is_ptr(type) ? 0 : choose(excerpt, type->type);
	if (btf_is_array(type)) {
		btf_array(type)->type = choose(excerpt, btf_array(type)->type);
		btf_array(type)->index_type = choose(excerpt, btf_array(type)->index_type);
	}
	for (int i = 0; i < btf_vlen(type); i++) {
		if (btf_is_composite(type)) {
			copy_name(excerpt, &btf_members(type)[i].name_off);
			btf_members(type)[i].type = choose(excerpt, btf_members(type)[i].type);
		} else if (btf_is_any_enum(type)) {
			copy_name(excerpt,
				  btf_is_enum(type) ? &btf_enum(type)[i].name_off : &btf_enum64(type)[i].name_off);
		}
	}
}

static bool is_relocatable(const struct btf_type *type)
{
	return type->name_off && (btf_is_composite(type) || btf_is_any_enum(type) || btf_is_typedef(type));
}

static void choose_namesakes(struct excerpt *excerpt, const struct btf *own)
{
	AUTO_INTERNER struct interner names = { 0 };

	for (uint32_t id = 1; id < btf__type_cnt(own); id++) {
		const char *name = btf__name_by_offset(own, btf__type_by_id(own, id)->name_off);
		const char *flavour = strstr(name, "___");

		if (is_relocatable(btf__type_by_id(own, id)))
			interner_add(&names, name, flavour ? (size_t)(flavour - name) : strlen(name));
	}
	for (uint32_t id = 1; id < excerpt->offsets.len; id++) {
		const char *name = string_at(excerpt, type_of(excerpt, id)->name_off);

		if (is_relocatable(type_of(excerpt, id)) &&
		    interner_find(&names, name, strlen(name)) != INTERNER_ABSENT)
			choose(excerpt, id);
	}
}

static struct error *write_excerpt(struct excerpt *excerpt, const struct btf *own, int fd)
{
	TRY(kernel_types_read(&excerpt->strings, &excerpt->types));
	vec_push(&excerpt->offsets, 0);
	for (size_t at = 0, size; at + sizeof(struct btf_type) <= excerpt->types.len; at += size) {
		size = size_of((const void *)(excerpt->types.items + at));
		if (size > excerpt->types.len - at)
			return error_new(KERNEL_BTF_PATH " has a kind of type that flametap does not know");
		vec_push(&excerpt->offsets, (uint32_t)at);
	}
	excerpt->numbers = mem_array(excerpt->offsets.len, sizeof(*excerpt->numbers));
	choose_namesakes(excerpt, own);
	vec_push(&excerpt->new_strings, '\0');
	for (size_t i = 0; i < excerpt->chosen.len; i++)
		copy_type(excerpt, type_of(excerpt, excerpt->chosen.items[i]));

	uint32_t types = (uint32_t)excerpt->new_types.len, strings = (uint32_t)excerpt->new_strings.len;
	struct btf_header header = { BTF_MAGIC, BTF_VERSION, 0, sizeof(header), 0, types, types, strings };
	struct iovec parts[] = { { &header, sizeof(header) },
				 { excerpt->new_types.items, types },
				 { excerpt->new_strings.items, strings } };
	return writev(fd, parts, ARRAY_LEN(parts)) == (ssize_t)(sizeof(header) + types + strings)
		       ? NULL
		       : error_errno(errno, "cannot keep the kernel's types");
}

struct error *kernel_types_excerpt(const struct btf *own, int fd)
{
	struct excerpt excerpt = { 0 };
	struct error *error = write_excerpt(&excerpt, own, fd);

	vec_free(&excerpt.strings);
	vec_free(&excerpt.types);
	vec_free(&excerpt.offsets);
	vec_free(&excerpt.chosen);
	vec_free(&excerpt.new_strings);
	vec_free(&excerpt.new_types);
	free(excerpt.numbers);
	return error;
}
