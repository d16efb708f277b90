#include "formats/perf_data/file.h"

#include "formats/perf_data/features.h"

#include <errno.h>
#include <zstd.h>

#define MAGIC "PERFILE2"
#define OTHER_ENDIAN_MAGIC "2ELIFREP"

/* perf's own types of record. */
enum {
	RECORD_ATTRIBUTES = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_END_OF_ROUND = 68,
	RECORD_AUX_TRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_PACKED = 81,
	RECORD_PACKED_AND_PADDED = 83,
};
enum { PIPE_HEADER_SIZE = 16, UPDATE_NAME = 2, UNPACKED_PIECE = 1 << 17, MOST_WINDOW_BITS = 27 };

struct section {
	uint64_t offset, size;
};

struct file_header {
	uint64_t magic, size, attributes_size;
	struct section attributes, data, unused;
	uint64_t features[4];
};

/* Bytes that hold records, of which the last may be unfinished. */
struct stream {
	struct byte_vec rest;
	uint64_t to_skip;
};

struct parser {
	struct reading *reading;
	struct perf_file *file;
	struct perf_order order;
	struct stream outer, inner;
	ZSTD_DStream *unpacker;
	uint64_t unpacked;
	FILE *spool;
	uint64_t left; /* of the records */
};

bool perf_file_recognizes(const struct source *source)
{
	return span_starts_with(source_peek(source), MAGIC) ||
	       span_starts_with(source_peek(source), OTHER_ENDIAN_MAGIC);
}

static struct error *feed(struct parser *parser, struct stream *stream, struct cursor bytes);

/* All packed records are one stream, which is cut anywhere. */
static struct error *unpack(struct parser *parser, struct cursor packed) // NOLINT(misc-no-recursion)
{
	AUTO_FREE char *piece = mem_resize(NULL, UNPACKED_PIECE, 1);
	ZSTD_inBuffer in = { packed.data, packed.size };
	ZSTD_outBuffer out = { piece, UNPACKED_PIECE };

	if (!parser->unpacker) {
		parser->unpacker = mem_check(ZSTD_createDStream());
		ZSTD_DCtx_setParameter(parser->unpacker, ZSTD_d_windowLogMax, MOST_WINDOW_BITS);
	}
	do {
		out.pos = 0;
		size_t result = ZSTD_decompressStream(parser->unpacker, &out, &in);
		if (ZSTD_isError(result) || packed.failed)
			return error_new("its compressed records are damaged" PERF_DAMAGED);
		parser->unpacked += out.pos;
		if (parser->unpacked >
		    LIMIT_PACKING_RATIO_FROM + LIMIT_PERF_PACKING_RATIO * parser->reading->source.size)
			return error_new("it unpacks to more than the limit of %u times its size",
					 LIMIT_PERF_PACKING_RATIO);
		TRY(feed(parser, &parser->inner, cursor_over(piece, out.pos)));
	} while (in.pos < in.size || out.pos == out.size);
	return NULL;
}

static struct error *take_own_record(struct parser *parser, struct stream *stream, struct perf_record *record)
{
	struct perf_events *events = &parser->file->events;
	struct cursor body = record->body;

	if (record->type == RECORD_ATTRIBUTES) {
		struct cursor start = body;

		cursor_u32(&start);
		struct cursor attributes = cursor_split(&body, cursor_u32(&start));
		return perf_events_add(parser->reading, events, attributes, body);
	}
	if (record->type == RECORD_TRACING_DATA)
		stream->to_skip = cursor_u32(&body);
	if (record->type == RECORD_AUX_TRACE)
		stream->to_skip = cursor_u64(&body);
	if (record->type == RECORD_BUILD_ID)
		return perf_build_id_read(parser->reading, parser->file, record->misc, body);
	if (record->type == RECORD_EVENT_UPDATE && cursor_u64(&body) == UPDATE_NAME) {
		size_t position = perf_events_find(events, cursor_u64(&body));

		return perf_events_name(parser->reading, events, position, body);
	}
	if (record->type == RECORD_FEATURE) {
		uint64_t feature = cursor_u64(&body);

		return perf_feature_read(parser->reading, parser->file, feature, body);
	}
	return record->type == RECORD_END_OF_ROUND ? perf_order_end_round(&parser->order) : NULL;
}

// NOLINTNEXTLINE(misc-no-recursion): packed records within packed ones are not unpacked
static struct error *take_record(struct parser *parser, struct stream *stream, struct perf_record *record)
{
	if (record->type == RECORD_PACKED && stream == &parser->outer)
		return unpack(parser, record->body);
	if (record->type == RECORD_PACKED_AND_PADDED && stream == &parser->outer)
		return unpack(parser, cursor_split(&record->body, cursor_u64(&record->body)));
	if (record->type >= RECORD_ATTRIBUTES)
		return take_own_record(parser, stream, record);
	TRY(perf_events_identify(&parser->file->events, record));
	return perf_order_add(&parser->order, record);
}

/* Leaves `bytes` at the first record that is not whole. */
static struct error *take_records(struct parser *parser, struct stream *stream, // NOLINT(misc-no-recursion)
				  struct cursor *bytes)
{
	for (struct perf_event_header header;;) {
		size_t skipped = stream->to_skip < cursor_left(bytes) ? stream->to_skip : cursor_left(bytes);

		bytes->at += skipped;
		stream->to_skip -= skipped;
		if (cursor_left(bytes) < sizeof(header))
			return NULL;
		memcpy(&header, bytes->data + bytes->at, sizeof(header));
		if (header.size < sizeof(header))
			return error_new("a record has the size %u" PERF_DAMAGED, header.size);
		if (header.size > cursor_left(bytes))
			return NULL;
		bytes->at += sizeof(header);
		struct perf_record record = { header.type, header.misc,
					      .body = cursor_split(bytes, header.size - sizeof(header)) };
		TRY(take_record(parser, stream, &record));
	}
}

static struct error *feed(struct parser *parser, struct stream *stream, // NOLINT(misc-no-recursion)
			  struct cursor bytes)
{
	vec_append(&stream->rest, bytes.data + bytes.at, cursor_left(&bytes));
	struct cursor all = cursor_over(stream->rest.items, stream->rest.len);
	TRY(take_records(parser, stream, &all));
	stream->rest.len = cursor_left(&all);
	if (stream->rest.len)
		memmove(stream->rest.items, all.data + all.at, stream->rest.len);
	return NULL;
}

static struct error *read_section(int fd, struct section section, struct byte_vec *bytes)
{
	struct stat status;

	if (fstat(fd, &status) != 0 || section.offset > (uint64_t)status.st_size ||
	    section.size > (uint64_t)status.st_size - section.offset)
		return error_new("it is truncated: copy it again");
	if (section.size > LIMIT_PERF_SECTION_BYTES)
		return error_new("a part of its header is larger than the limit of %u MiB",
				 LIMIT_PERF_SECTION_BYTES >> 20);
	vec_resize(bytes, section.size);
	if (pread(fd, bytes->items, bytes->len, (off_t)section.offset) != (ssize_t)bytes->len)
		return error_new("its header cannot be read");
	return NULL;
}

static struct error *read_events(struct parser *parser, int fd, const struct file_header *header)
{
	AUTO_VEC struct byte_vec table = { 0 };
	AUTO_VEC struct byte_vec ids = { 0 };

	TRY(read_section(fd, header->attributes, &table));
	for (struct cursor rest = cursor_over(table.items, table.len); cursor_left(&rest);) {
		struct cursor attributes = cursor_split(&rest, header->attributes_size - sizeof(struct section));
		struct section section = { cursor_u64(&rest) };

		section.size = cursor_u64(&rest);
		TRY(read_section(fd, section, &ids));
		TRY(perf_events_add(parser->reading, &parser->file->events, attributes,
				    cursor_over(ids.items, ids.len)));
	}
	return NULL;
}

/* After the records comes the place of each feature whose bit is set. */
static struct error *read_features(struct parser *parser, int fd, const struct file_header *header)
{
	struct section place = { header->data.offset + header->data.size, sizeof(struct section) };
	AUTO_VEC struct byte_vec bytes = { 0 };
	struct section section;

	for (unsigned feature = 0; feature < sizeof(header->features) * 8; feature++) {
		if (!(header->features[feature / 64] >> feature % 64 & 1))
			continue;
		if (perf_feature_is_wanted(feature)) {
			TRY(read_section(fd, place, &bytes));
			memcpy(&section, bytes.items, sizeof(section));
			TRY(read_section(fd, section, &bytes));
			TRY(perf_feature_read(parser->reading, parser->file, feature,
					      cursor_over(bytes.items, bytes.len)));
		}
		place.offset += sizeof(section);
	}
	return NULL;
}

/* The build IDs come last and are needed first, so what came through a pipe or gzip goes to a temporary file. */
static struct error *make_seekable(struct parser *parser, int *fd)
{
	struct source *source = &parser->reading->source;
	char magic[sizeof(MAGIC)] = "";

	*fd = fileno(source->file);
	if (pread(*fd, magic, strlen(MAGIC), 0) > 0 && strcmp(magic, MAGIC) == 0)
		return NULL;
	parser->spool = tmpfile();
	for (struct text_span chunk; parser->spool && !ferror(parser->spool) && source_chunk(source, &chunk);)
		fwrite(chunk.bytes, 1, chunk.size, parser->spool);
	if (!parser->spool || ferror(parser->spool) || fflush(parser->spool) != 0)
		return error_errno(errno, "cannot copy it to /tmp, as a perf.data that is piped or gzipped must be");
	TRY(TAKE(source->error));
	rewind(parser->spool);
	source_deinit(source);
	source_init(source, parser->spool);
	*fd = fileno(parser->spool);
	return NULL;
}

static struct error *read_header(struct parser *parser)
{
	struct text_span start = source_peek(&parser->reading->source);
	struct file_header header = { 0 };
	int fd;

	memcpy(&header, start.bytes, start.size < sizeof(header) ? start.size : sizeof(header));
	if (!span_starts_with(start, MAGIC))
		return error_new("it is from a big-endian machine: use 'perf script -i FILE | flametap report -'");
	if (fstat(fileno(parser->reading->source.file), &parser->file->status) != 0 ||
	    !S_ISREG(parser->file->status.st_mode))
		parser->file->status = (struct stat){ 0 };
	parser->left = UINT64_MAX;
	parser->outer.to_skip = header.size == PIPE_HEADER_SIZE ? PIPE_HEADER_SIZE : header.data.offset;
	if (header.size == PIPE_HEADER_SIZE)
		return NULL;
	if (start.size < sizeof(header) || header.size < sizeof(header) || header.data.offset < sizeof(header))
		return error_new("its header is truncated or damaged" PERF_DAMAGED);
	TRY(make_seekable(parser, &fd));
	TRY(read_events(parser, fd, &header));
	if (!header.data.size) {
		reading_warn(parser->reading, "perf did not finish it, so it has no build IDs, and may lack samples");
		return NULL;
	}
	parser->left = header.data.offset + header.data.size;
	return read_features(parser, fd, &header);
}

static struct error *read_records(struct parser *parser)
{
	bool knows_size = parser->left != UINT64_MAX;

	for (struct text_span chunk; parser->left && source_chunk(&parser->reading->source, &chunk);) {
		size_t size = chunk.size < parser->left ? chunk.size : parser->left;

		parser->left -= size;
		TRY(feed(parser, &parser->outer, cursor_over(chunk.bytes, size)));
	}
	if (knows_size && (parser->left || parser->outer.rest.len))
		return error_new("it is truncated: copy it again");
	if (parser->outer.rest.len || parser->inner.rest.len)
		reading_warn(parser->reading, "it ends within a record, so samples may be missing");
	return perf_order_finish(&parser->order);
}

struct error *perf_file_read(struct reading *reading, struct perf_file *file, perf_record_handler *handle,
			     void *context)
{
	struct parser parser = { reading, file, { handle, context } };

	file->build_ids = TABLE(string_id, struct perf_build_id);
	struct error *error = read_header(&parser);
	if (!error)
		error = read_records(&parser);
	perf_order_deinit(&parser.order);
	vec_free(&parser.outer.rest);
	vec_free(&parser.inner.rest);
	ZSTD_freeDStream(parser.unpacker);
	if (parser.spool)
		fclose(parser.spool);
	return error;
}

void perf_file_deinit(struct perf_file *file)
{
	perf_events_deinit(&file->events);
	table_deinit(&file->build_ids);
}
