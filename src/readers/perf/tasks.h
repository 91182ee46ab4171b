/* Linux reports tasks by what changes: a fork, an exec, a new name or mapping, an exit. This keeps
 * the state that those add up to, and emits the model's processes, threads and modules. */
#ifndef BL_READERS_PERF_TASKS_H
#define BL_READERS_PERF_TASKS_H

#include "readers/perf/decoder.h"
#include "readers/perf/spaces.h"

/* A thread, or a process. */
typedef struct {
    uint32_t id, pid;
    const char *name;
    int64_t start, end;
    bool begun, ended;
    uint32_t threads, space,
        module; /* processes only: live threads; current address space and latest module, or 0 */
} bl_perf_task;

typedef struct {
    BL_ARRAY(bl_perf_task) all;
    bl_map latest; /* by id; counted from 1 */
} bl_perf_task_list;

typedef struct {
    const bl_perf_mapping *mapping;
    uint32_t earlier; /* in the same process; counted from 1 */
} bl_perf_module;

/* Set the first three members and zero the rest. Running out of memory sets `out->failed`. */
typedef struct {
    const bl_perf_header *header;
    bl_collector *out;
    uint64_t inherit_budget; /* how many more modules forks may copy */
    bl_perf_task_list processes, threads;
    BL_ARRAY(bl_perf_module) modules;
    bl_map loaded; /* by address and pid: the module, counted from 1 */
    bl_perf_spaces spaces;
} bl_perf_tasks;

/* Takes the steps from BL_STEP_FORK on, in order of time. */
void bl_perf_tasks_apply(bl_perf_tasks *tasks, const bl_perf_step *step);

/* What a process has at an address now, or NULL. */
const bl_perf_mapping *bl_perf_tasks_mapping(const bl_perf_tasks *tasks, uint32_t pid,
                                             uint64_t address);

/* Emits each process and thread, under its last name. */
void bl_perf_tasks_finish(bl_perf_tasks *tasks);

void bl_perf_tasks_free(bl_perf_tasks *tasks);

#endif
