#include "flame/data.h"

#include "flame/markup.h"
#include "flame/rows.h"
#include "profile/functions.h"

/* The page draws again at every zoom, so it stops where a frame would no longer tint a pixel. */
#define PAGE_MIN_WIDTH 0.3

static void write_text(struct json *json, const char *key, const char *text)
{
	json_key(json, key);
	markup_json_string(json->out, text);
}

static void write_pair(struct json *json, const char *first, const char *second)
{
	json_open(json, NULL, '[');
	write_text(json, NULL, first);
	write_text(json, NULL, second);
	json_close(json, ']');
}

static void write_heading(struct json *json, const struct heading *heading)
{
	write_text(json, "title", heading->title);
	json_open(json, "facts", '[');
	vec_each (fact, &heading->facts)
		write_pair(json, fact->figure, fact->words);
	json_close(json, ']');
	json_open(json, "notes", '[');
	vec_each (note, &heading->notes)
		write_text(json, NULL, *note);
	json_close(json, ']');
}

static void write_styles(struct json *json, const char *key, const struct style *styles, size_t count)
{
	json_open(json, key, '[');
	for (const struct style *style = styles; style < styles + count; style++) {
		json_open(json, NULL, '{');
		json_string(json, "label", style->label);
		json_string(json, "role", style->role);
		json_bool(json, "inlined", style->inlined);
		json_open(json, "colours", '[');
		for (unsigned shade = 0; shade < PALETTE_SHADES; shade++)
			json_string(json, NULL, palette_colour(style, shade).text);
		json_close(json, ']');
		json_close(json, '}');
	}
	json_close(json, ']');
}

/* Returns the functions that they use. */
static struct u32_vec write_frames(struct json *json, const struct packed_rows *packed)
{
	struct u32_vec functions = { 0 };

	json_open(json, "frames", '[');
	vec_each (code, &packed->codes) {
		if (!functions.len || vec_last(&functions) != CODE_FUNCTION(*code))
			vec_push(&functions, CODE_FUNCTION(*code));
		json_open(json, NULL, '[');
		json_uint(json, NULL, functions.len - 1);
		json_uint(json, NULL, CODE_STYLE(*code));
		json_close(json, ']');
	}
	json_close(json, ']');
	return functions;
}

static void write_functions(struct json *json, const struct model *model, const struct u32_vec *numbers)
{
	AUTO_TABLE struct table paths = TABLE_OF_KEYS(string_id);

	json_open(json, "functions", '[');
	vec_each (number, numbers) {
		const struct model_function *function = &model->functions.items[*number];
		const char *name = profile_string(model->profile, function->name);

		json_open(json, NULL, '[');
		write_text(json, NULL, name);
		json_uint(json, NULL, table_insert(&paths, &function->module, NULL));
		json_uint(json, NULL, table_insert(&paths, &function->file, NULL));
		json_uint(json, NULL, function->line);
		json_uint(json, NULL, palette_shade(name));
		if (function_is_scheduler(name))
			json_bool(json, NULL, true);
		json_close(json, ']');
	}
	json_close(json, ']');
	json_open(json, "paths", '[');
	for (size_t i = 0; i < paths.len; i++)
		write_text(json, NULL, profile_string(model->profile, *(const string_id *)table_key(&paths, i)));
	json_close(json, ']');
}

static void write_thread(struct json *json, const struct profile *profile, uint32_t number)
{
	const struct thread *thread = profile_thread(profile, number);
	const char *process = profile_string(profile, thread->process);
	const char *name = profile_string(profile, thread->name);
	AUTO_FREE char *group = thread->pid ? mem_printf("%s (PID %u)", process, thread->pid) : mem_string(process);
	AUTO_FREE char *title = thread->label || !(thread->tid || *name) ? profile_thread_title(profile, number)
				: thread->tid				 ? mem_printf("%s (TID %u)", name, thread->tid)
									 : mem_string(name);

	write_pair(json, group, title);
}

static void write_metrics(struct json *json, const struct model *model, const struct packed_rows *packed)
{
	json_uint(json, "weight", model->weight);
	json_open(json, "metrics", '[');
	for (size_t i = 0; i < model->metrics.len; i++) {
		json_open(json, NULL, '{');
		write_text(json, "name", model->metrics.items[i].name);
		write_text(json, "unit", model->metrics.items[i].unit_name);
		json_bool(json, "atLeast", model->metrics.items[i].at_least);
		json_open(json, "values", '[');
		for (size_t at = i; at < packed->values.len; at += model->metrics.len)
			json_number(json, NULL, packed->values.items[at]);
		json_close(json, ']');
		json_close(json, '}');
	}
	json_close(json, ']');
}

void data_write(const struct model *model, const struct layout *layout, const struct heading *heading,
		const struct flame_options *options, struct output *out)
{
	AUTO_PACKED_ROWS packed = packed_rows_init(model, layout);
	struct json json = { out };

	output_text(out, "<script id=\"profile\" type=\"application/json\">");
	json_open(&json, NULL, '{');
	json_bool(&json, "whole", !layout);
	json_bool(&json, "tiers", profile_has_tiers(model->profile));
	json_bool(&json, "icicle", options->icicle);
	json_bool(&json, "invert", options->invert);
	json_number(&json, "minWidth", options->min_width > 0 || layout ? options->min_width : PAGE_MIN_WIDTH);
	write_heading(&json, heading);
	write_styles(&json, "styles", palette_styles, STYLE_COUNT);
	if (model->diff)
		write_styles(&json, "changes", palette_changes, PALETTE_CHANGES);
	json_bool(&json, "absolute", model->diff && model->diff->absolute);

	AUTO_VEC struct u32_vec functions = write_frames(&json, &packed);
	write_functions(&json, model, &functions);
	json_open(&json, "threads", '[');
	for (uint32_t thread = 0; !layout && thread < model->profile->threads.len; thread++)
		write_thread(&json, model->profile, thread);
	if (layout)
		write_pair(&json, "", "");
	json_close(&json, ']');
	write_metrics(&json, model, &packed);
	rows_write(&packed, &json);
	rows_write_ticks(&packed, model, !layout, &json);
	json_close(&json, '}');
	output_text(out, "</script>\n");
}
