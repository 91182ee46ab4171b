#include "bench/sampler.h"

#include "os/clock.h"
#include "os/terminal.h"

#include <math.h>
#include <string.h>

/* Keeps the first failure, which later ones usually follow from. */
static void fail(bl_sampler *s, const bl_error *error) {
    if (s->c.error) return;
    s->error = *error;
    s->c.error = s->error.message;
}

static const bl_value *find_param(bl_case *c, const char *name, bl_form form) {
    static const bl_value nothing = {.text = ""};
    bl_sampler *s = (bl_sampler *)c;
    const bl_parameter *p = s->parameters, *end = p + s->parameter_count;
    while (p < end && strcmp(p->name, name) != 0) p++;
    if (p < end && p->form >= form) return &p->value;

    bl_error error;
    if (p == end)
        bl_error_set(&error, "native code read the parameter '%s', which `params` lacks", name);
    else
        bl_error_set(&error, "the parameter '%s' is '%s', not a %snumber; read it with %s", name,
                     p->value.text, form == BL_AS_INTEGER ? "whole " : "",
                     p->form == BL_AS_TEXT ? "bl_param_text" : "bl_param_number");
    fail(s, &error);
    return &nothing;
}

static void read_counter(bl_sampler *s, bl_counter *counter, bl_total *totals) {
    bl_error error;
    if (counter->read(counter, totals, &error)) return;
    for (size_t i = 0; i < counter->width; i++) totals[i] = 0;
    fail(s, &error);
}

/* Readings nest: the clock is innermost and the last counter next, so that each counts as little
 * as it can of the reading of the others. */
static void start(bl_sampler *s) {
    if (--s->suspended) return;
    for (size_t i = 0, at = 0; i < s->counter_count; at += s->counters[i++]->width)
        read_counter(s, s->counters[i], s->started + at);
    atomic_store_explicit(&s->measuring, true, memory_order_relaxed);
    s->started_at = s->clock(s);
}

static void stop(bl_sampler *s) {
    if (s->suspended++) return;
    s->batch.time += s->clock(s) - s->started_at;
    atomic_store_explicit(&s->measuring, false, memory_order_relaxed);
    bl_total ended[BL_MOST_TOTALS];
    for (size_t i = s->counter_count, at = s->width; i-- > 0;) {
        size_t end = at;
        at -= s->counters[i]->width;
        read_counter(s, s->counters[i], ended + at);
        for (size_t k = at; k < end; k++) s->batch.totals[k] += ended[k] - s->started[k];
    }
}

static void suspend(bl_case *c) {
    bl_sampler *s = (bl_sampler *)c;
    s->batch.suspensions += !s->suspended;
    stop(s);
}

static void resume(bl_case *c) {
    start((bl_sampler *)c);
}

static int64_t monotonic(bl_sampler *s) {
    (void)s;
    return bl_clock_now();
}

void bl_sampler_init(bl_sampler *s, uint64_t seed) {
    *s = (bl_sampler){.now = monotonic, .clock = monotonic, .suspended = 1};
    s->c = (bl_case){.struct_size = sizeof s->c,
                     .n = 1,
                     .seed = seed,
                     .find_param = find_param,
                     .suspend = suspend,
                     .resume = resume};
}

static void enable_counters(bl_sampler *s, bool on) {
    for (size_t i = 0; i < s->counter_count; i++)
        if (s->counters[i]->enable) s->counters[i]->enable(s->counters[i], on);
}

bool bl_sampler_set_counters(bl_sampler *s, bl_counter *const *counters, size_t count) {
    size_t width = 0;
    for (size_t i = 0; i < count; i++) width += counters[i]->width;
    if (width > BL_MOST_TOTALS || count > BL_MOST_TOTALS) {
        s->c.error = "too many counters";
        return false;
    }
    enable_counters(s, false);
    for (size_t i = 0; i < count; i++) s->counters[i] = counters[i];
    s->counter_count = count;
    s->width = width;
    enable_counters(s, true);
    return true;
}

static void run_timed(bl_sampler *s, uint64_t n) {
    s->c.n = n;
    start(s);
    s->run(&s->c);
    stop(s);
    s->c.n = 1;
}

bool bl_sampler_run(bl_sampler *s, uint64_t n) {
    s->batch.time = 0;
    s->batch.suspensions = 0;
    for (size_t i = 0; i < s->width; i++) s->batch.totals[i] = 0;

    int64_t began = s->now(s);
    if (!s->reset) run_timed(s, n);
    for (uint64_t op = 0; s->reset && op < n && !s->c.error; op++) {
        s->reset(&s->c);
        if (!s->c.error) run_timed(s, 1);
    }
    s->batch.elapsed_ns = s->now(s) - began;
    return !s->c.error;
}

static int64_t difference(int64_t before, int64_t after) {
    return before == BL_NOT_COUNTED ? BL_NOT_COUNTED : after - before;
}

/* Whether the code itself may have given its CPU away: by waiting, by having others work for it,
 * or by yielding, which looks like being preempted more often than any scheduler does that. */
static bool may_have_left_cpu(const bl_batch *batch) {
    enum { LEAST_SLICE_NS = 250000, OTHER_THREADS_PERCENT = 3 };
    const bl_scheduling *used = &batch->scheduling;
    return used->waits != 0 ||
           100 * used->other_threads_ns > OTHER_THREADS_PERCENT * batch->elapsed_ns ||
           (used->preemptions - 1) * LEAST_SLICE_NS > used->cpu_ns;
}

int64_t bl_sampler_run_watched(bl_sampler *s, uint64_t n) {
    bl_batch *batch = &s->batch;
    bl_scheduling before, after;
    bl_scheduling_read(&before);
    int64_t delay = bl_scheduling_delay();
    bl_sampler_run(s, n);
    batch->delay_ns = difference(delay, bl_scheduling_delay());
    bl_scheduling_read(&after);
    batch->scheduling = (bl_scheduling){
        .cpu_ns = after.cpu_ns - before.cpu_ns,
        .other_threads_ns =
            after.other_threads_ns - before.other_threads_ns - before.uncertainty_ns,
        .waits = difference(before.waits, after.waits),
        .preemptions = difference(before.preemptions, after.preemptions),
    };
    if (may_have_left_cpu(batch) || s->now != monotonic) return -1;
    int64_t lost = batch->elapsed_ns - batch->scheduling.cpu_ns;
    return lost > 0 ? lost : 0;
}

bool bl_sampler_calibrate(bl_sampler *s, int64_t warmup_ns, int64_t sample_ns, uint64_t *n) {
    enum { ENOUGH_NS = 2000000 };
    int64_t enough = sample_ns < ENOUGH_NS ? sample_ns : ENOUGH_NS, began = s->now(s);
    uint64_t size = 1;
    /* The fastest batch of the final size is the one least disturbed by cold caches or by other
     * processes. A short batch is run twice, so that one disturbance cannot end the search. */
    int64_t fastest = INT64_MAX;
    for (int repeats = 1; !bl_interrupted(); repeats++) {
        int64_t preempted = bl_sampler_run_watched(s, size);
        if (s->c.error) return false;
        int64_t took = s->batch.elapsed_ns - (preempted > 0 ? preempted : 0);
        if (took < fastest) fastest = took;
        if (fastest < enough && size < BL_LARGEST_BATCH && !s->reset) {
            size *= 2;
            fastest = INT64_MAX;
            repeats = 0;
        } else if (s->now(s) - began >= warmup_ns && (repeats > 1 || fastest > 10 * ENOUGH_NS)) {
            break;
        }
    }
    double scaled = round((double)size * (double)sample_ns / fmax((double)fastest, 1));
    *n = s->reset ? 1 : (uint64_t)fmin(fmax(scaled, 1), (double)BL_LARGEST_BATCH);
    return true;
}
