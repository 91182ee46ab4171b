/* A thread that takes the helper's records and writes them: all to one file, or only those of the
 * clips that it is asked for. */
#ifndef BL_RECORD_LINUX_RECORDING_H
#define BL_RECORD_LINUX_RECORDING_H

#include "base/map.h"
#include "os/channel.h"
#include "os/thread.h"
#include "record/linux/processes.h"
#include "record/linux/writer.h"

/* What is special about an event's samples. */
typedef enum { BL_AS_IT_IS, BL_HAS_COPY, BL_GETS_WAIT, BL_IS_WAIT } bl_sample_use;

typedef struct {
    bool has_begun, has_ended; /* the helper */
    bool is_writing;
    int64_t from, until; /* what the file covers so far; 0 at first */
    uint64_t bytes;
    bl_error problem; /* which ended the file, or empty */
} bl_recording_state;

/* Start it zeroed, with `channel`, `uses` and `makes_clips` set. */
typedef struct {
    const bl_channel *channel;
    bl_map uses; /* by id */
    bool makes_clips;

    bl_lock lock; /* guards these five */
    bl_recording_state state;
    int64_t wanted_from, wanted_until;
    bool end_may_move;
    bl_backlog waits;

    bl_thread thread;
    bool is_running;
    bl_perf_writer writer; /* the thread's, while `is_writing` */
    bl_backlog tasks, unwritten;
    bl_live_processes processes;
    uint32_t clip;
    int64_t copied_until; /* 0 before a clip's first copy */
    int64_t forgotten_until, slice_due;
    bool awaits_copy;
} bl_recording;

bool bl_recording_start(bl_recording *recording, bl_error *error);

/* Takes over an open writer. A clip then runs from `from` to the end that it is given. */
void bl_recording_write(bl_recording *recording, const bl_perf_writer *writer, int64_t from);

/* An end that may move holds the clip there, in case another hitch comes to share it. */
void bl_recording_end_clip(bl_recording *recording, int64_t until, bool may_move);

bl_recording_state bl_recording_get_state(bl_recording *recording);

/* Keeps a wait's stack for a few seconds, in case a clip wants it. Its id is 0. */
void bl_recording_add_wait(bl_recording *recording, const bl_record *sample);

/* Ends the helper, writes what is left, and frees all but the state. */
void bl_recording_stop(bl_recording *recording);

#endif
