/* Windows divides a machine into groups of at most 64 CPUs, and an affinity names CPUs of one
 * group. We number the CPUs through all groups in order, as Task Manager does. */
#include "os/windows/affinity.h"

#include "os/cpu.h"

/* Where bl_cpu_confine has put this thread on a machine of several groups; else the mask is 0. */
static GROUP_AFFINITY confinement;
static GROUP_AFFINITY before_confinement;

static int first_of(WORD group) {
    DWORD first = 0;
    for (WORD earlier = 0; earlier < group; earlier++) first += GetActiveProcessorCount(earlier);
    return (int)first;
}

/* The mask is 0 when this thread may use the whole machine. */
static GROUP_AFFINITY current_affinity(void) {
    GROUP_AFFINITY affinity = confinement;
    DWORD_PTR ours, all;
    if (!affinity.Mask && GetProcessAffinityMask(GetCurrentProcess(), &ours, &all) && ours != all &&
        GetThreadGroupAffinity(GetCurrentThread(), &affinity))
        affinity.Mask = ours;
    return affinity;
}

size_t bl_cpu_allowed(int cpus[static BL_MOST_CPUS]) {
    GROUP_AFFINITY affinity = current_affinity();
    int first = first_of(affinity.Mask ? affinity.Group : 0);
    int span = (int)GetActiveProcessorCount(affinity.Mask ? affinity.Group : ALL_PROCESSOR_GROUPS);
    size_t count = 0;
    for (int i = 0; i < span && first + i < BL_MOST_CPUS; i++)
        if (!affinity.Mask || affinity.Mask >> i & 1) cpus[count++] = first + i;
    return count;
}

static bool to_affinity(const int *cpus, size_t count, GROUP_AFFINITY *affinity, bl_error *error) {
    WORD groups = GetActiveProcessorGroupCount();
    *affinity = (GROUP_AFFINITY){0};
    for (size_t i = 0; i < count; i++) {
        WORD group = 0;
        while (group < groups && cpus[i] >= first_of(group + 1)) group++;
        if (group == groups) return bl_fail(error, "there is no such CPU");
        if (i && group != affinity->Group)
            return bl_fail(error,
                           "Windows confines a thread within one processor group; "
                           "choose among CPUs %d to %d",
                           first_of(affinity->Group), first_of(affinity->Group + 1) - 1);
        affinity->Group = group;
        affinity->Mask |= (KAFFINITY)1 << (cpus[i] - first_of(group));
    }
    return true;
}

static bool succeeded(BOOL result, bl_error *error) {
    return result || bl_fail(error, "%s", bl_system_message(GetLastError()));
}

/* The process's affinity cannot move to another group, so only the thread's is set. */
static bool confine_thread(const GROUP_AFFINITY *affinity, bl_error *error) {
    GROUP_AFFINITY previous;
    if (!succeeded(SetThreadGroupAffinity(GetCurrentThread(), affinity, &previous), error))
        return false;
    if (!confinement.Mask) before_confinement = previous;
    confinement = *affinity;
    return true;
}

static bool unconfine_thread(bl_error *error) {
    if (confinement.Mask && !confine_thread(&before_confinement, error)) return false;
    confinement.Mask = 0;
    return true;
}

bool bl_cpu_confine(const int *cpus, size_t count, bl_error *error) {
    bool has_groups = GetActiveProcessorGroupCount() > 1;
    if (has_groups && count == GetActiveProcessorCount(ALL_PROCESSOR_GROUPS))
        return unconfine_thread(error);
    GROUP_AFFINITY affinity;
    if (!to_affinity(cpus, count, &affinity, error)) return false;
    /* New threads and processes inherit the process's affinity, and not the thread's. */
    return has_groups
               ? confine_thread(&affinity, error)
               : succeeded(SetProcessAffinityMask(GetCurrentProcess(), affinity.Mask), error);
}

int bl_cpu_current(void) {
    PROCESSOR_NUMBER place;
    GetCurrentProcessorNumberEx(&place);
    return first_of(place.Group) + place.Number;
}

bool bl_affinity_apply_to_job(HANDLE job) {
    GROUP_AFFINITY to = confinement;
    return !to.Mask ||
           (SetInformationJobObject(job, JobObjectGroupInformation, &to.Group, sizeof to.Group) &&
            SetInformationJobObject(job, JobObjectGroupInformationEx, &to, sizeof to));
}
