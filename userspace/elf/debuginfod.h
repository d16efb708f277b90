/* Debug files from the servers in DEBUGINFOD_URLS. libdebuginfod brings curl and TLS with it, so it is loaded only on
 * request. It keeps what it fetched in the user's cache folder. */
#pragma once

#include "elf/elf_file.h"

#include <stdatomic.h>

struct debug_server;

/* It asks nothing of the servers yet. A download is given up when `hurry`, which may be NULL, becomes true. */
MUST_USE struct error *debug_server_connect(const atomic_bool *hurry, struct debug_server **server);
void debug_server_destroy(struct debug_server *server);
/* A descriptor for the debug file with this build ID, or -1. `label` names it in the progress line. */
int debug_server_fetch(struct debug_server *server, const struct build_id *id, const char *label);
