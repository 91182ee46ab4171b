/* Frame pacing: splits a stream of frames into scenes, and finds the typical frame time at each
 * moment of them. */
#ifndef BL_TRACE_PACE_H
#define BL_TRACE_PACE_H

#include "base/array.h"

/* scripts/rules.lua explains these. Times are nanoseconds. */
typedef struct {
    double hitch_factor, hitch_excess, hitch_spreads, scene_factor;
    double long_frame, loading_time, pause_time;
} bl_pace_limits;

typedef enum { BL_PLAY, BL_LOADING, BL_PAUSE } bl_scene_kind;

typedef struct {
    size_t first, end; /* frames */
    bl_scene_kind kind;
} bl_scene;

/* A few frames of one scene. They last until the next slice's first. */
typedef struct {
    size_t first, scene;
    double typical;
    double limit; /* a frame that takes this long is a hitch; infinite where none can be */
} bl_pace_slice;

typedef struct {
    BL_ARRAY(bl_scene) scenes;
    BL_ARRAY(bl_pace_slice) slices;
} bl_pace;

/* Fills a zeroed pace from frame times in order, all above 0. False when out of memory. */
bool bl_pace_find(bl_pace *pace, const int64_t *frames, size_t count, const bl_pace_limits *limits);

void bl_pace_free(bl_pace *pace);

#endif
