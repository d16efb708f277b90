/* What protoc-c makes of pprof.proto, compiled with the same flags as everything else. */
#include <pprof.pb-c.c> // NOLINT(bugprone-suspicious-include)
