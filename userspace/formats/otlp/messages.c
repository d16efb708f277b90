/* What protoc-c makes of otlp.proto, compiled with the same flags as everything else. */
#include <otlp.pb-c.c> // NOLINT(bugprone-suspicious-include)
