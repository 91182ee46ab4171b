#include "os/windows/image.h"

#include <psapi.h>

size_t bl_images_list(HMODULE images[static BL_MOST_IMAGES]) {
    DWORD room = BL_MOST_IMAGES * sizeof(HMODULE), needed = 0;
    if (!EnumProcessModules(GetCurrentProcess(), images, room, &needed)) return 0;
    return (needed < room ? needed : room) / sizeof(HMODULE);
}

HMODULE bl_image_at(const void *address) {
    MEMORY_BASIC_INFORMATION region;
    bool is_image = VirtualQuery(address, &region, sizeof region) && region.Type == MEM_IMAGE;
    return is_image ? region.AllocationBase : NULL;
}

void *bl_image_table(HMODULE image, int entry, size_t *size) {
    const IMAGE_DOS_HEADER *start = bl_image_offset(image, 0);
    const IMAGE_NT_HEADERS *headers = bl_image_offset(image, (size_t)start->e_lfanew);
    const IMAGE_DATA_DIRECTORY *table = &headers->OptionalHeader.DataDirectory[entry];
    bool exists = headers->OptionalHeader.Magic == IMAGE_NT_OPTIONAL_HDR_MAGIC &&
                  (DWORD)entry < headers->OptionalHeader.NumberOfRvaAndSizes && table->Size;
    *size = exists ? table->Size : 0;
    return exists ? bl_image_offset(image, table->VirtualAddress) : NULL;
}

RUNTIME_FUNCTION *bl_image_function(HMODULE image, const void *address) {
    size_t size, offset = (size_t)((const char *)address - (const char *)image);
    RUNTIME_FUNCTION *functions = bl_image_table(image, IMAGE_DIRECTORY_ENTRY_EXCEPTION, &size);
    for (size_t low = 0, high = size / sizeof *functions; functions && low < high;) {
        size_t middle = (low + high) / 2;
        if (offset < functions[middle].BeginAddress)
            high = middle;
        else if (offset >= functions[middle].EndAddress)
            low = middle + 1;
        else
            return &functions[middle];
    }
    return NULL;
}
