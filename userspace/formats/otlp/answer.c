/* What a collector says to a request. */
#include "formats/format.h"

#include <otlp.pb-c.h>

char *otlp_read_answer(const struct byte_vec *body, bool is_success, int64_t *rejected)
{
	const ProtobufCMessageDescriptor *type = is_success ? &otlp__response__descriptor : &otlp__status__descriptor;
	void *message = protobuf_c_message_unpack(type, NULL, body->len, (const uint8_t *)body->items);
	const Otlp__PartialSuccess *partial =
		message && is_success ? ((Otlp__Response *)message)->partial_success : NULL;
	char *text = mem_string(partial			 ? partial->error_message
				: message && !is_success ? ((Otlp__Status *)message)->message
							 : "");

	*rejected = partial ? partial->rejected_profiles : 0;
	protobuf_c_message_free_unpacked(message, NULL);
	return text;
}
