/* What a profile that we read may not exceed. docs/formats.md states these. */
#pragma once

#define LIMIT_NAME_BYTES (1U << 20)
#define LIMIT_LINE_BYTES (16U << 20)
#define LIMIT_JSON_TOKEN_BYTES (4U << 20) /* with the white space before it */
#define LIMIT_STACK_DEPTH 16384U
#define LIMIT_JSON_NESTING 40000U /* an old .cpuprofile nests twice for each frame */
/* A small tree or list of events can stand for very many deep stacks. This bounds their frames, taken together. */
#define LIMIT_STORED_FRAMES (1U << 27)
/* And so does this, where a file only implies them: so many for each of its bytes, past the first few million. */
#define LIMIT_IMPLIED_FRAMES_PER_BYTE 8U
#define LIMIT_IMPLIED_FRAMES_FROM (1U << 22)
#define LIMIT_PROTOBUF_BYTES (512U << 20) /* pprof and OTLP must be held whole */
#define LIMIT_PROTOBUF_ITEM_BYTES (1U << 20) /* one sample or location */
#define LIMIT_UNPACKED_BYTES (16ULL << 30)
#define LIMIT_PACKING_RATIO 400U /* which counts only past: */
#define LIMIT_PACKING_RATIO_FROM (64U << 20)
#define LIMIT_METRICS 64U
#define LIMIT_LIST_ITEMS 20000U /* notes, causes of loss, distributions */
#define LIMIT_VALUE 1e60 /* so that no sum or square is infinite */
#define LIMIT_TIME (1ULL << 62) /* nanoseconds into a timeline; a later tick is moved there */
#define LIMIT_PERF_HELD_BYTES (256U << 20) /* of records that wait to be put in order; past it, the oldest go on */
#define LIMIT_PERF_SECTION_BYTES (64U << 20)
#define LIMIT_PERF_PACKING_RATIO 4000U /* an idle thread's stack is the same in every sample */
#define LIMIT_PERF_PROCESS_MAPPINGS (1U << 16)
#define LIMIT_PERF_MAPPINGS (1U << 22)
