/* Carries things from one profile into another, where they have other numbers. Each is looked up once. */
#pragma once

#include "profile/profile.h"

struct translation {
	struct profile *to;
	const struct profile *from; /* must not change while the translation lives */
	uint32_t *strings, *frames; /* the number in `to` plus 1, or 0 until it is asked for */
	int *metrics; /* filled by translate_metrics() */
	bool drops_addresses;
	struct u32_vec scratch;
};

#define AUTO_TRANSLATION CLEANUP(translation_deinit) struct translation

struct translation translation_init(struct profile *to, const struct profile *from);
void translation_deinit(struct translation *translation);

string_id translate_string(struct translation *translation, string_id id);
uint32_t translate_frame(struct translation *translation, uint32_t frame);
uint32_t translate_stack(struct translation *translation, struct stack stack);
uint32_t translate_thread(struct translation *translation, struct thread thread);
/* Gives `to` every metric of `from`. It comes before translate_values(). */
void translate_metrics(struct translation *translation);
/* Adds all the values of a sample of `from` to one of `to`. */
void translate_values(struct translation *translation, uint32_t to_sample, uint32_t from_sample);
/* Adds every sample with its values, and fills `samples` with the number that each was given. */
void translate_samples(struct translation *translation, uint32_t *samples);
/* Sets the info's words and figures to those of `from`. */
void translate_description(struct translation *translation);
/* Adds the counts of samples, the naming options, the notes and the lower bounds to those that `to` has. */
void translate_accounts(struct translation *translation);
void translate_distribution(struct translation *translation, const struct distribution *distribution);
