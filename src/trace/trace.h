/* A trace as queries see it: tables in order of time, and facts. Nothing here depends on the file
 * format. */
#ifndef BL_TRACE_TRACE_H
#define BL_TRACE_TRACE_H

#include "symbols/symbols.h"
#include "table/table.h"
#include "trace/capture.h"

/* A table refers only to tables before it. */
// clang-format off
typedef enum {
    BL_PROCESSES, BL_THREADS, BL_MODULES, BL_LOCATIONS, BL_STACKS,
    BL_CSWITCH, BL_WAKES, BL_STATES, BL_SAMPLES, BL_INTERRUPTS, BL_FAULTS, BL_DISK,
    BL_PRESENTS, BL_FRAMES, BL_GPU,
    BL_TRACE_TABLES
} bl_trace_table;
// clang-format on

const char *bl_trace_table_name(bl_trace_table table);

typedef struct {
    bl_facts facts;
    bl_store *tables[BL_TRACE_TABLES]; /* one that was not asked for is empty */
} bl_trace;

/* Fills a capture from files. Messages name the file. */
typedef bool bl_reader(bl_capture *capture, const char *const *paths, size_t count,
                       bl_error *error);

/* Sets what a capture keeps, from a bit for each table that is wanted. */
void bl_trace_request(bl_capture *capture, unsigned tables);

/* Builds those tables, and frees the capture's events as it goes. False when out of memory. */
bool bl_trace_build(bl_trace *trace, bl_capture *capture, unsigned tables, bl_pool *pool);

void bl_trace_free(bl_trace *trace);

/* A row for each frame of each row's `stack`, with its `address`, `module`, `symbol`, `depth` and
 * `repeated`. NULL after an error. */
bl_store *bl_trace_unwind(const bl_trace *trace, const bl_table *rows, bl_error *error);

/* Sets the symbol of each of these locations that lies in a known function. This is the only change
 * ever made to a finished column, so it must come before any query. False when out of memory. */
bool bl_trace_name_functions(const bl_trace *trace, bl_table *locations, const bl_symbols *symbols,
                             bl_pool *pool);

#endif
