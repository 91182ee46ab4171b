/* Frames are grouped into slices of a tenth of a second, and the typical frame time is a median
 * over the nearby slices. So neither a burst of very fast frames nor one very long frame has much
 * weight, and a new frame rate counts once it has lasted for about a second. "Pace" is a mean frame
 * time. */
#include "trace/pace.h"

#include "base/order.h"

#include <math.h>
#include <string.h>

enum { SLICE = 100000000, NEIGHBOURS = 10 /* slices on each side */ };

typedef struct {
    size_t first;
    int64_t pace;                   /* the mean without the longest frame */
    int64_t median, upper, longest; /* `upper` is the third quartile */
} slice;

typedef struct {
    bl_pace *out;
    const int64_t *frames;
    const bl_pace_limits *limits;
    BL_ARRAY(slice) slices;
    BL_ARRAY(int64_t) scratch;
} scene_finder;

static int64_t quartile(int64_t *values, size_t count, size_t quarters) {
    size_t rank = (count - 1) * quarters / 4;
    bl_select(values, count, rank);
    return values[rank];
}

static bool add_slice(scene_finder *f, size_t first, size_t count, double total) {
    if (!bl_array_reserve(&f->scratch, count)) return false;
    int64_t *values = memcpy(f->scratch.items, f->frames + first, count * sizeof *values);
    int64_t longest = quartile(values, count, 4);
    double pace = count > 1 ? (total - (double)longest) / (double)(count - 1) : 0;
    return bl_array_add(&f->slices,
                        (slice){first, count > 1 ? BL_MAX((int64_t)pace, 1) : longest,
                                quartile(values, count, 2), quartile(values, count, 3), longest});
}

static bool cut_slices(scene_finder *f, size_t first, size_t end, size_t fewest) {
    f->slices.count = 0;
    for (size_t next = first; first < end; first = next) {
        double total = 0;
        while (next < end && (total < SLICE || next - first < fewest || end - next < fewest))
            total += (double)f->frames[next++];
        if (!add_slice(f, first, next - first, total)) return false;
    }
    return true;
}

/* The median of one member over the slices around one. */
#define NEAR(f, at, member) median_near(f, at, offsetof(slice, member))

static double median_near(const scene_finder *f, size_t at, size_t offset) {
    int64_t values[2 * NEIGHBOURS + 1];
    size_t count = 0;
    at = BL_MIN(at, f->slices.count - 1);
    for (size_t i = at - BL_MIN(at, NEIGHBOURS); i < f->slices.count && i <= at + NEIGHBOURS; i++)
        memcpy(&values[count++], (const char *)&f->slices.items[i] + offset, sizeof *values);
    return (double)quartile(values, count, 2);
}

static bool add_scene(scene_finder *f, size_t first, size_t end, bl_scene_kind kind) {
    return first == end || bl_array_add(&f->out->scenes, (bl_scene){first, end, kind});
}

static bool differ(const scene_finder *f, double a, double b) {
    return BL_MAX(a, b) > f->limits->scene_factor * BL_MIN(a, b);
}

/* Finds where the pace changes from `before` to `after`: the split that leaves the fewest frames on
 * the wrong side. */
static size_t find_step(const scene_finder *f, size_t first, size_t end, double before,
                        double after) {
    double middle = sqrt(before * after);
    size_t best = first;
    for (ptrdiff_t score = 0, highest = 0; first < end; first++) {
        score += ((double)f->frames[first] > middle) == (before > after) ? 1 : -1;
        if (score > highest) highest = score, best = first + 1;
    }
    return best;
}

/* Ends the scene that began at `*first`, near the slice `at`. Where the pace doubles or halves, as
 * between a menu and play, boundary frames that are slow for both scenes count as loading. */
static bool change_scene(scene_finder *f, size_t *first, size_t end, size_t at) {
    enum { MARGIN = 4 };
    const slice *slices = f->slices.items;
    size_t earlier = at - BL_MIN(at, MARGIN), from = BL_MAX(slices[at].first, *first), to = from;
    double before = NEAR(f, earlier, pace), after = NEAR(f, at + MARGIN, pace);
    if (differ(f, before, after)) {
        size_t last = at + MARGIN < f->slices.count ? slices[at + MARGIN].first : end;
        double slower = BL_MAX(before, after);
        double slow =
            slower >= 1.9 * BL_MIN(before, after) ? f->limits->hitch_factor * slower : INFINITY;
        from = to = find_step(f, BL_MAX(slices[earlier].first, *first), last, before, after);
        while (from > *first && (double)f->frames[from - 1] > slow) from--;
        while (to < end && (double)f->frames[to] > slow) to++;
    }
    bool done = add_scene(f, *first, from, BL_PLAY) && add_scene(f, from, to, BL_LOADING);
    *first = to;
    return done;
}

/* A new scene begins where the pace differs from the mean of the scene so far. */
static bool split_play(scene_finder *f, size_t first, size_t end) {
    enum { TRANSITION_SLICES = 3 };
    if (!cut_slices(f, first, end, 1)) return false;
    double sum = 0, count = 0;
    for (size_t at = 0; at < f->slices.count; at++) {
        double pace = NEAR(f, at, pace);
        if (count > 0 && differ(f, pace, sum / count)) {
            if (!change_scene(f, &first, end, at)) return false;
            at += TRANSITION_SLICES, sum = count = 0;
        } else {
            sum += pace, count++;
        }
    }
    return add_scene(f, first, end, BL_PLAY);
}

/* In a game that is slow throughout, a frame has to be slower still to count as long. */
static bool find_long_frame(scene_finder *f, size_t count, double *long_frame) {
    if (!cut_slices(f, 0, count, 1) || !bl_array_reserve(&f->scratch, f->slices.count))
        return false;
    for (size_t i = 0; i < f->slices.count; i++) f->scratch.items[i] = f->slices.items[i].pace;
    double pace = (double)quartile(f->scratch.items, f->slices.count, 2);
    *long_frame = BL_MAX(f->limits->long_frame, 3 * pace);
    return true;
}

/* Long frames of nearly equal length, for many seconds, are slow play and not loading. */
static bool is_slow_play(const scene_finder *f, bl_scene run, double total) {
    size_t even = 0;
    for (size_t i = run.first + 1; i < run.end; i++)
        even += !differ(f, (double)f->frames[i - 1], (double)f->frames[i]);
    return total >= 4 * f->limits->loading_time && even >= (run.end - run.first) * 3 / 4;
}

/* The run of long frames that starts at `first`, with hardly any play between them. Its kind is
 * BL_PLAY if they are only a few hitches. */
static bl_scene find_slow_run(const scene_finder *f, size_t first, size_t count,
                              double long_frame) {
    enum { FEWEST_LOADING = 3, FIRST_FRAMES = 3 };
    bl_scene run = {first, first, BL_PLAY};
    double total = 0, gap = 0, play = 0;
    size_t found = 0, pauses = 0;
    for (size_t i = first; i < count && gap <= 5 * long_frame && play <= 0.6 * long_frame; i++) {
        double frame = (double)f->frames[i];
        gap += frame, play += frame < 0.4 * long_frame ? frame : 0;
        if (frame < long_frame) continue;
        total += gap, found++, pauses += frame >= f->limits->pause_time;
        run.end = i + 1, gap = play = 0;
    }
    if (pauses) run.kind = BL_PAUSE;
    if (found >= FEWEST_LOADING && total >= f->limits->loading_time) run.kind = BL_LOADING;
    if (first < FIRST_FRAMES) run = (bl_scene){0, run.end, BL_LOADING};
    if (found >= FEWEST_LOADING && is_slow_play(f, run, total)) run.kind = BL_PLAY;
    if (first >= FIRST_FRAMES && 2 * pauses > found) run.kind = BL_PAUSE;
    return run;
}

static bool find_scenes(scene_finder *f, size_t count) {
    double long_frame;
    if (!find_long_frame(f, count, &long_frame)) return false;
    size_t play = 0;
    for (size_t i = 0; i < count; i++) {
        if ((double)f->frames[i] < long_frame) continue;
        bl_scene run = find_slow_run(f, i, count, long_frame);
        i = run.end - 1;
        if (run.kind == BL_PLAY) continue;
        run.first = BL_MAX(run.first, play);
        if (!split_play(f, play, run.first) || !add_scene(f, run.first, run.end, run.kind))
            return false;
        play = run.end;
    }
    return split_play(f, play, count);
}

/* The frame time from which a frame is a hitch. Where frames are always uneven, as on a shared CPU,
 * one that is like the longest of most slices is not a hitch. But one slow frame in every slice
 * still is, if the other frames are even. */
static double limit_near(const scene_finder *f, size_t at, double typical) {
    const bl_pace_limits *limits = f->limits;
    double scatter = typical + limits->hitch_spreads * (NEAR(f, at, upper) - typical);
    double uneven = BL_MIN(scatter, 1.15 * NEAR(f, at, longest));
    return BL_MAX(uneven, BL_MAX(limits->hitch_factor * typical, typical + limits->hitch_excess));
}

static bool set_hitch_limits(scene_finder *f, size_t number) {
    enum { FEWEST_FOR_QUARTILES = 8 };
    bl_scene scene = f->out->scenes.items[number];
    if (!cut_slices(f, scene.first, scene.end, FEWEST_FOR_QUARTILES)) return false;
    for (size_t at = 0; at < f->slices.count; at++) {
        double typical = NEAR(f, at, median);
        bl_pace_slice result = {f->slices.items[at].first, number, typical,
                                scene.kind == BL_PLAY ? limit_near(f, at, typical) : INFINITY};
        if (!bl_array_add(&f->out->slices, result)) return false;
    }
    return true;
}

bool bl_pace_find(bl_pace *pace, const int64_t *frames, size_t count,
                  const bl_pace_limits *limits) {
    scene_finder f = {pace, frames, .limits = limits};
    bool done = !count || find_scenes(&f, count);
    for (size_t i = 0; done && i < pace->scenes.count; i++) done = set_hitch_limits(&f, i);
    bl_array_free(&f.slices);
    bl_array_free(&f.scratch);
    return done;
}

void bl_pace_free(bl_pace *pace) {
    bl_array_free(&pace->scenes);
    bl_array_free(&pace->slices);
}
