/* Keeps a full pipe or a stopped terminal on standard error from holding up the work: what it cannot take now is kept,
 * and goes out before the next message. */
#pragma once

/* Call it before threads start. It lasts until the program ends. */
void backlog_begin(void);
/* Writes what can be written without waiting. */
void backlog_retry(void);
/* Waits until all is written. */
void backlog_flush(void);
