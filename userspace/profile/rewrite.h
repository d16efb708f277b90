/* Makes a profile from another, sample by sample. Filters and groupings are built on this. */
#pragma once

#include "profile/translation.h"

/* Gives the new thread and stack of a sample of translation->from, as numbers of translation->to, or false to drop it.
 */
typedef bool rewrite_rule(void *context, struct translation *translation, uint32_t sample, struct sample *result);

/* Replaces `*profile`. Values and ticks follow their samples; info is kept. The distributions of functions that are
 * left on no stack go. */
void profile_rewrite(struct profile **profile, rewrite_rule *rule, void *context);
