#include "flame/rows.h"

#define LEFT_OUT_CODE CODE(FUNCTION_LEFT_OUT, STYLE_PROCESS)

static void add_row(struct packed_rows *packed, const struct model *model, const struct layout *layout, size_t index,
		    struct u32_vec *scratch)
{
	const struct model_row *row = &model->rows.items[index];
	size_t metrics = model->metrics.len;

	scratch->len = 0;
	vec_append(scratch, row->codes, layout ? layout->drawn[index] : row->len);
	if (scratch->len < row->len)
		vec_push(scratch, LEFT_OUT_CODE);
	vec_each (code, scratch)
		packed->frame_of_code[*code] = 1;

	struct sample key = { layout ? 0 : profile_sample(model->profile, row->sample)->thread,
			      interner_add(&packed->stacks, scratch->items, scratch->len * sizeof(uint32_t)) };
	uint32_t number = table_insert(&packed->rows, &key, NULL);
	*(uint64_t *)table_value(&packed->rows, number) += layout ? layout->left_out[index] : 0;
	packed->row_of_sample[row->sample] = number + 1;
	vec_resize(&packed->values, packed->rows.len * metrics);
	for (size_t metric = 0; metric < metrics; metric++)
		packed->values.items[number * metrics + metric] += model_value(model, row->sample, metric);
}

struct packed_rows packed_rows_init(const struct model *model, const struct layout *layout)
{
	uint32_t code_count = CODE(model->functions.len, 0);
	struct packed_rows packed = {
		.rows = TABLE(struct sample, uint64_t),
		.row_of_sample = mem_array(model->profile->samples.len, sizeof(uint32_t)),
		.frame_of_code = mem_array(code_count, sizeof(uint32_t)),
	};
	AUTO_VEC struct u32_vec scratch = { 0 };

	packed.frame_of_code[LEFT_OUT_CODE] = 1;
	for (size_t i = 0; i < model->rows.len; i++)
		add_row(&packed, model, layout, i, &scratch);
	for (uint32_t code = 0; code < code_count; code++) {
		if (packed.frame_of_code[code]) {
			packed.frame_of_code[code] = (uint32_t)packed.codes.len;
			vec_push(&packed.codes, code);
		}
	}
	return packed;
}

void packed_rows_deinit(struct packed_rows *packed)
{
	interner_deinit(&packed->stacks);
	table_deinit(&packed->rows);
	vec_free(&packed->values);
	vec_free(&packed->codes);
	free(packed->row_of_sample);
	free(packed->frame_of_code);
}

/* Half the size of a JSON array, and quicker to read. */
static void pack_number(struct output *out, uint64_t number)
{
	static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (; number >= 32; number /= 32)
		output_char(out, digits[32 + number % 32]);
	output_char(out, digits[number]);
}

void rows_write(const struct packed_rows *packed, struct json *json)
{
	struct stack last = { 0 };
	size_t frame_count = 0;

	json_uint(json, "rowCount", packed->rows.len);
	json_key(json, "rows");
	output_char(json->out, '"');
	for (size_t row = 0; row < packed->rows.len; row++) {
		const struct sample *key = table_key(&packed->rows, row);
		struct interned run = interner_get(&packed->stacks, key->stack);
		struct stack stack = { run.bytes, run.size / sizeof(uint32_t) };
		size_t shared = 0;

		while (shared < stack.depth && shared < last.depth && stack.frames[shared] == last.frames[shared])
			shared++;
		pack_number(json->out, key->thread);
		pack_number(json->out, *(const uint64_t *)table_value(&packed->rows, row));
		pack_number(json->out, shared);
		pack_number(json->out, stack.depth - shared);
		for (size_t i = shared; i < stack.depth; i++)
			pack_number(json->out, packed->frame_of_code[stack.frames[i]]);
		frame_count += stack.depth;
		last = stack;
	}
	output_char(json->out, '"');
	json_uint(json, "frameCount", frame_count);
}

void rows_write_ticks(const struct packed_rows *packed, const struct model *model, bool wanted, struct json *json)
{
	const struct profile *profile = model->profile;
	bool timed = model->metrics.items[model->weight].unit == UNIT_NANOSECONDS;
	AUTO_VEC struct VEC(double) weights = { 0 };
	uint64_t duration = profile->info.duration;

	json_key(json, "ticks");
	output_char(json->out, '"');
	for (size_t i = 0; wanted && i < profile->timeline.len; i++) {
		const struct tick *tick = &profile->timeline.items[i];

		if (!packed->row_of_sample[tick->sample] || !(tick->weight > 0))
			continue;
		uint64_t length = timed && tick->weight < 0x1p63 ? (uint64_t)tick->weight : 0;
		pack_number(json->out, packed->row_of_sample[tick->sample] - 1);
		pack_number(json->out, tick->at / 1000);
		pack_number(json->out, length / 1000);
		vec_push(&weights, tick->weight);
		if (tick->at + length >= duration)
			duration = tick->at + length + 1;
	}
	output_char(json->out, '"');
	json_open(json, "tickWeights", '[');
	vec_each (weight, &weights)
		json_number(json, NULL, *weight);
	json_close(json, ']');
	json_uint(json, "duration", duration);
}
