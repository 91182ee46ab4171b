/* Runs one case in batches, reading the clock and the counters around each. */
#ifndef BL_BENCH_SAMPLER_H
#define BL_BENCH_SAMPLER_H

#include "counters/counter.h"
#include "os/scheduling.h"

#include <benchlab.h>
#include <stdatomic.h>

enum { BL_MOST_TOTALS = 64 };

/* A body that ignores `n` stops the search for a batch size here. */
#define BL_LARGEST_BATCH (UINT64_C(1) << 36)

typedef struct {
    const char *name;
    bl_value value;
    bl_form form; /* the most exact that it has: an integer is also a number, and both are text */
} bl_parameter;

typedef struct {
    int64_t time;       /* on the sampler's clock, less what was suspended or spent in `reset` */
    int64_t elapsed_ns; /* all that the batch took */
    uint64_t suspensions;
    bl_total totals[BL_MOST_TOTALS]; /* of the counters, in their order */
    bl_scheduling scheduling;        /* these two only after bl_sampler_run_watched */
    int64_t delay_ns;
} bl_batch;

typedef struct bl_sampler bl_sampler;
struct bl_sampler {
    bl_case c; /* first, so that the case that a hook is given leads back here */
    bl_hook *run, *reset;
    const bl_parameter *parameters;
    size_t parameter_count;
    int64_t (*now)(bl_sampler *sampler);   /* nanoseconds, for time limits; tests replace it */
    int64_t (*clock)(bl_sampler *sampler); /* what a batch is timed with */

    bl_counter *counters[BL_MOST_TOTALS];
    size_t counter_count, width;

    bl_batch batch; /* the latest */
    atomic_bool measuring;
    int suspended; /* how many suspensions are open; between batches, one more */
    int64_t started_at;
    bl_total started[BL_MOST_TOTALS];
    bl_error error; /* what `c.error` points to when the failure is not a native hook's own */
};

/* The caller then sets the hooks and parameters. Each function below fails by setting c.error. */
void bl_sampler_init(bl_sampler *sampler, uint64_t seed);

/* Switches the current counters off and these on. It does not own them. */
bool bl_sampler_set_counters(bl_sampler *sampler, bl_counter *const *counters, size_t count);

/* Runs `n` operations and fills `batch`. With a `reset`, each is timed on its own. */
bool bl_sampler_run(bl_sampler *sampler, uint64_t n);

/* Likewise, and notes how the batch was scheduled. Returns for how long the system ran something
 * else in its place. That is -1, unknown, when the batch waited for something itself, or the system
 * cannot tell whether it did. */
int64_t bl_sampler_run_watched(bl_sampler *sampler, uint64_t n);

/* Warms up for `warmup_ns`, or until Ctrl-C, and finds how many operations take `sample_ns`,
 * suspended time included. With a `reset` that is always 1. */
bool bl_sampler_calibrate(bl_sampler *sampler, int64_t warmup_ns, int64_t sample_ns, uint64_t *n);

#endif
