#include "os/library.h"

#include "os/windows/image.h"

#include <stdlib.h>

const char bl_library_suffix[] = ".dll";

void *bl_library_open(const char *path, bl_error *error) {
    /* With a full path, this flag finds the DLLs that it needs beside it as well as in PATH. */
    char *full = _fullpath(NULL, path, 0);
    wchar_t *wide = full ? bl_widen(full) : NULL;
    DWORD mode;
    SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);
    HMODULE library = LoadLibraryExW(wide ? wide : L"", NULL, LOAD_WITH_ALTERED_SEARCH_PATH);
    DWORD code = GetLastError();
    SetThreadErrorMode(mode, NULL);
    free(wide);
    free(full);
    if (library) return library;
    bool lacks_dependency =
        code == ERROR_MOD_NOT_FOUND && GetFileAttributesA(path) != INVALID_FILE_ATTRIBUTES;
    bl_error_set(error, "cannot load %s: %s", path,
                 lacks_dependency ? "a DLL that it needs is missing; put that beside it, or in PATH"
                                  : bl_system_message(code));
    return NULL;
}

void *bl_library_find(void *library, const char *name) {
    void *symbol = (void *)GetProcAddress(library, name);
    return symbol && bl_image_at(symbol) == library ? symbol : NULL;
}

void *bl_library_find_global(const char *name) {
    HMODULE images[BL_MOST_IMAGES];
    void *symbol = NULL;
    for (size_t i = 0, count = bl_images_list(images); !symbol && i < count; i++)
        symbol = bl_library_find(images[i], name);
    return symbol;
}

/* Each path is converted once, and kept. */
static const char *path_of(HMODULE image) {
    static struct {
        HMODULE image;
        char *path;
    } known[BL_MOST_IMAGES];
    size_t i = 0;
    while (i < BL_MOST_IMAGES && known[i].image && known[i].image != image) i++;
    if (i == BL_MOST_IMAGES) return NULL;
    wchar_t path[4 * MAX_PATH];
    if (!known[i].image && GetModuleFileNameW(image, path, ARRAYSIZE(path)))
        known[i].image = image, known[i].path = bl_narrow(path);
    return known[i].path;
}

/* An export has no length, so it names only the function that starts where it points. */
static const char *export_holding(HMODULE image, const void *address) {
    size_t size;
    const RUNTIME_FUNCTION *function = bl_image_function(image, address);
    const IMAGE_EXPORT_DIRECTORY *table =
        bl_image_table(image, IMAGE_DIRECTORY_ENTRY_EXPORT, &size);
    if (!function || !table) return NULL;
    const DWORD *starts = bl_image_offset(image, table->AddressOfFunctions);
    const DWORD *names = bl_image_offset(image, table->AddressOfNames);
    const WORD *indices = bl_image_offset(image, table->AddressOfNameOrdinals);
    for (DWORD i = 0; i < table->NumberOfNames; i++)
        if (starts[indices[i]] == function->BeginAddress) return bl_image_offset(image, names[i]);
    return NULL;
}

bool bl_library_locate(const void *address, bl_code_location *place) {
    HMODULE image = bl_image_at(address);
    const char *path = image ? path_of(image) : NULL;
    if (!path) return false;
    *place = (bl_code_location){
        .path = path,
        .exported = export_holding(image, address),
        .address = (uintptr_t)address - (uintptr_t)image,
        .is_ours = image == GetModuleHandleW(NULL),
    };
    return true;
}

void bl_library_each(void (*visit)(const char *path, void *context), void *context) {
    HMODULE images[BL_MOST_IMAGES];
    for (size_t i = 1, count = bl_images_list(images); i < count; i++) {
        const char *path = path_of(images[i]);
        if (path) visit(path, context);
    }
}

/* Security software takes a process that makes its code writable for malware. */
void bl_library_unshare(const char *path) {
    (void)path;
}
