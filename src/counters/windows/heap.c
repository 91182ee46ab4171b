/* A DLL allocates through one of the two C runtimes, or, with a runtime linked into it, straight
 * from the system's heap. The system's own DLLs are left alone, so that nothing counts twice. */
#include "counters/heap.h"

#include "base/array.h"
#include "os/windows/image.h"

#include <stdatomic.h>
#include <string.h>

static _Atomic(bl_heap_observer *) watcher;

static void *report(void *block, size_t bytes, const void *caller) {
    bl_heap_observer *observer = watcher;
    DWORD last_error = GetLastError();
    if (block && observer) observer(bytes, caller);
    SetLastError(last_error);
    return block;
}

/* Calls the function that a wrapper stands for. Each runtime has a heap of its own, so each needs
 * its own wrappers. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists and declarations. */
#define WRAPPER(library, name, parameters, arguments, bytes)               \
    static void *real_##library##_##name;                                  \
    static void *watched_##library##_##name parameters {                   \
        void *(*real)parameters = real_##library##_##name;                 \
        return report(real arguments, bytes, __builtin_return_address(0)); \
    }
#define IMPORT(library, name, parameters, arguments, bytes) \
    {#library ".dll", #name, &real_##library##_##name, (void *)watched_##library##_##name},
/* NOLINTEND(bugprone-macro-parentheses) */

#define OF_RUNTIME(X, library)                                                               \
    X(library, malloc, (size_t size), (size), size)                                          \
    X(library, calloc, (size_t count, size_t size), (count, size), (count) * (size))         \
    X(library, realloc, (void *old, size_t size), (old, size), size)                         \
    X(library, _aligned_malloc, (size_t size, size_t by), (size, by), size)                  \
    X(library, _aligned_realloc, (void *old, size_t size, size_t by), (old, size, by), size) \
    X(library, _strdup, (const char *text), (text), text ? strlen(text) + 1 : 0)             \
    X(library, _wcsdup, (const wchar_t *text), (text), text ? 2 * wcslen(text) + 2 : 0)

#define ALLOCATORS(X)                                                                      \
    OF_RUNTIME(X, msvcrt)                                                                  \
    OF_RUNTIME(X, ucrtbase)                                                                \
    X(kernel32, HeapAlloc, (HANDLE heap, DWORD how, size_t size), (heap, how, size), size) \
    X(kernel32, HeapReAlloc, (HANDLE heap, DWORD how, void *old, size_t size),             \
      (heap, how, old, size), size)

ALLOCATORS(WRAPPER)

static const struct {
    const char *library, *name;
    void **real, *wrapper;
} imports[] = {ALLOCATORS(IMPORT)};

static void store(void **slot, void *value) {
    /* The table may share its page with code. */
    MEMORY_BASIC_INFORMATION page;
    if (!VirtualQuery(slot, &page, sizeof page)) return;
    DWORD was,
        runs = page.Protect & (PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY);
    if (!VirtualProtect(slot, sizeof *slot, runs ? PAGE_EXECUTE_READWRITE : PAGE_READWRITE, &was))
        return;
    *slot = value;
    VirtualProtect(slot, sizeof *slot, was, &was);
}

/* Slots are recognised by the address that they hold, since a runtime is imported under many names.
 */
static void redirect(HMODULE image, bool watching) {
    size_t size;
    const IMAGE_IMPORT_DESCRIPTOR *from =
        bl_image_table(image, IMAGE_DIRECTORY_ENTRY_IMPORT, &size);
    for (; from && from->FirstThunk; from++)
        for (void **slot = bl_image_offset(image, from->FirstThunk); *slot; slot++)
            for (size_t i = 0; i < BL_COUNT(imports); i++)
                if (*slot == (watching ? *imports[i].real : imports[i].wrapper))
                    store(slot, watching ? imports[i].wrapper : *imports[i].real);
}

static bool is_system_dll(HMODULE image) {
    wchar_t folder[MAX_PATH], path[MAX_PATH];
    UINT length = GetSystemDirectoryW(folder, MAX_PATH);
    return image == GetModuleHandleW(L"ucrtbase.dll") ||
           (length && length < MAX_PATH && GetModuleFileNameW(image, path, MAX_PATH) > length &&
            _wcsnicmp(path, folder, length) == 0);
}

void bl_heap_watch(bl_heap_observer *observer) {
    watcher = observer;
    for (size_t i = 0; i < BL_COUNT(imports); i++) {
        HMODULE library = GetModuleHandleA(imports[i].library);
        if (library) *imports[i].real = (void *)GetProcAddress(library, imports[i].name);
    }
    HMODULE images[BL_MOST_IMAGES];
    for (size_t i = 0, count = bl_images_list(images); i < count; i++)
        if (images[i] != GetModuleHandleW(NULL) && !is_system_dll(images[i]))
            redirect(images[i], observer != NULL);
}
