/* What the machine is, and how much of it we have used. affinity.c has the rest of os/cpu.h. */
#include "os/cpu.h"

#include "os/windows/children.h"
#include "os/windows/system.h"

#include <psapi.h>
#include <stdlib.h>
#include <string.h>

static void read_model(char *model, DWORD size) {
    if (RegGetValueA(HKEY_LOCAL_MACHINE, "HARDWARE\\DESCRIPTION\\System\\CentralProcessor\\0",
                     "ProcessorNameString", RRF_RT_REG_SZ, NULL, model, &size) != ERROR_SUCCESS)
        *model = '\0';
    for (size_t length = strlen(model); length && model[length - 1] == ' ';) model[--length] = '\0';
}

/* Wine is named, since what is measured there says little about Windows. */
static void read_version(char *text, size_t size) {
    OSVERSIONINFOW version = {.dwOSVersionInfoSize = sizeof version};
    if (!GetVersionExW(&version)) return;
    bool is_wine = GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "wine_get_version") != NULL;
    snprintf(text, size, "%lu.%lu.%lu%s", version.dwMajorVersion, version.dwMinorVersion,
             version.dwBuildNumber, is_wine ? " (Wine)" : "");
}

/* Keeps the caches of CPU 0, by level. */
static void add_cache(bl_machine *machine, const CACHE_RELATIONSHIP *found) {
    static const char *const kinds[] = {
        [CacheUnified] = "Unified", [CacheInstruction] = "Instruction", [CacheData] = "Data"};
    if (found->GroupMask.Group != 0 || !(found->GroupMask.Mask & 1) || found->Type > CacheData ||
        !found->CacheSize || machine->cache_count == BL_MOST_CACHES)
        return;
    bl_cache *cache = &machine->caches[machine->cache_count++];
    for (; cache > machine->caches && cache[-1].level > found->Level; cache--) *cache = cache[-1];
    *cache =
        (bl_cache){.level = found->Level, .bytes = found->CacheSize, .line_bytes = found->LineSize};
    snprintf(cache->kind, sizeof cache->kind, "%s", kinds[found->Type]);
}

static void read_caches(bl_machine *machine) {
    DWORD size = 0;
    GetLogicalProcessorInformationEx(RelationCache, NULL, &size);
    char *entries = size ? malloc(size) : NULL;
    if (entries && GetLogicalProcessorInformationEx(RelationCache, (void *)entries, &size)) {
        const SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX *entry;
        for (DWORD at = 0; at < size; at += entry->Size) {
            entry = (const void *)(entries + at);
            add_cache(machine, &entry->Cache);
        }
    }
    free(entries);
}

void bl_machine_describe(bl_machine *machine) {
    *machine = (bl_machine){.architecture = "x86_64",
                            .logical_cpus = (int)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS)};
    read_model(machine->model, sizeof machine->model);
    read_version(machine->kernel, sizeof machine->kernel);
    read_caches(machine);
}

/* Only a kernel trace tells why a thread left its CPU. */
void bl_usage_read(bl_usage *usage) {
    FILETIME created, ended, kernel = {0}, user = {0};
    GetProcessTimes(GetCurrentProcess(), &created, &ended, &kernel, &user);
    PROCESS_MEMORY_COUNTERS memory = {0};
    GetProcessMemoryInfo(GetCurrentProcess(), &memory, sizeof memory);
    *usage = (bl_usage){
        .user_ns = bl_filetime_ns(user),
        .system_ns = bl_filetime_ns(kernel),
        .children_ns = bl_children_cpu_time(),
        .preemptions = BL_NOT_COUNTED,
        .peak_bytes = (int64_t)memory.PeakWorkingSetSize,
    };
}

/* QueryProcessCycleTime is finer, but Microsoft warns against turning its cycles into time. */
int64_t bl_cpu_time(void) {
    bl_usage usage;
    bl_usage_read(&usage);
    return usage.user_ns + usage.system_ns;
}
