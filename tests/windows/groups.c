/* A DLL that makes the executable that loads it see a machine of 3 processor groups with 48 CPUs
 * each, by rewriting its imports. It follows Microsoft's documentation of each function, and prints
 * the affinities that it is asked for. */
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <stdio.h>

enum { GROUPS = 3, CPUS = 48 };
#define WHOLE_GROUP (((KAFFINITY)1 << CPUS) - 1)

static GROUP_AFFINITY thread = {.Mask = WHOLE_GROUP, .Group = 1};

static WORD WINAPI group_count(void) {
    return GROUPS;
}

static DWORD WINAPI cpu_count(WORD group) {
    return group == ALL_PROCESSOR_GROUPS ? GROUPS * CPUS : group < GROUPS ? CPUS : 0;
}

static BOOL WINAPI process_affinity(HANDLE process, DWORD_PTR *ours, DWORD_PTR *all) {
    (void)process;
    *ours = *all = WHOLE_GROUP;
    return TRUE;
}

static BOOL tell(const char *what, const GROUP_AFFINITY *affinity) {
    printf("%s: group %d, mask %llx\n", what, affinity->Group, affinity->Mask);
    SetLastError(ERROR_INVALID_PARAMETER);
    return affinity->Group < GROUPS && affinity->Mask && !(affinity->Mask & ~WHOLE_GROUP) &&
           !(affinity->Reserved[0] | affinity->Reserved[1] | affinity->Reserved[2]);
}

static BOOL WINAPI set_thread(HANDLE handle, const GROUP_AFFINITY *to, GROUP_AFFINITY *previous) {
    (void)handle;
    if (previous) *previous = thread;
    thread = *to;
    return tell("thread", to);
}

static void WINAPI current_cpu(PROCESSOR_NUMBER *place) {
    *place = (PROCESSOR_NUMBER){thread.Group, (BYTE)__builtin_ctzll(thread.Mask), 0};
}

static BOOL WINAPI set_job(HANDLE job, JOBOBJECTINFOCLASS kind, void *value, DWORD size) {
    if (kind == JobObjectGroupInformation) return size == sizeof(USHORT);
    if (kind == JobObjectGroupInformationEx)
        return size == sizeof(GROUP_AFFINITY) && tell("job", value);
    return SetInformationJobObject(job, kind, value, size);
}

static const struct {
    const char *name;
    void *stand_in;
} STAND_INS[] = {
    {"GetActiveProcessorGroupCount", (void *)group_count},
    {"GetActiveProcessorCount", (void *)cpu_count},
    {"GetProcessAffinityMask", (void *)process_affinity},
    {"SetThreadGroupAffinity", (void *)set_thread},
    {"GetCurrentProcessorNumberEx", (void *)current_cpu},
    {"SetInformationJobObject", (void *)set_job},
};

__attribute__((constructor)) static void stand_in(void) {
    char *exe = (char *)GetModuleHandleW(NULL);
    const IMAGE_NT_HEADERS *headers = (void *)(exe + ((IMAGE_DOS_HEADER *)(void *)exe)->e_lfanew);
    IMAGE_DATA_DIRECTORY table = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IAT];
    void **slots = (void *)(exe + table.VirtualAddress);
    DWORD was;
    VirtualProtect(slots, table.Size, PAGE_READWRITE, &was);
    for (size_t i = 0; i < ARRAYSIZE(STAND_INS); i++) {
        void *real = (void *)GetProcAddress(GetModuleHandleW(L"kernel32.dll"), STAND_INS[i].name);
        for (size_t k = 0; k < table.Size / sizeof *slots; k++)
            if (slots[k] == real) slots[k] = STAND_INS[i].stand_in;
    }
}
