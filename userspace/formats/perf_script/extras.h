/* The fields that follow a sample's frames: iregs, uregs, brstack, bpf-output, insnlen, insn, disasm, phys_addr, the
 * page sizes, ipc, srccode and metric. None bears on a profile, but several look like a frame or the end of a name. */
#pragma once

#include "base/error.h"
#include "formats/input/span.h"

/* True for a line that holds only such a field, and could be taken for a header. */
bool perf_is_extra_line(struct text_span line);
/* These fail for a field that cannot be told from the frames. The first is for the rest of a header. */
MUST_USE struct error *perf_cut_extras(struct text_span *text);
MUST_USE struct error *perf_cut_extras_of_line(struct text_span *line);
