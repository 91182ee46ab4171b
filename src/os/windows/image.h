/* The executable and the DLLs as they lie in memory. Nothing here but bl_images_list takes a lock,
 * so it is safe while another thread is suspended. */
#ifndef BL_OS_WINDOWS_IMAGE_H
#define BL_OS_WINDOWS_IMAGE_H

#include "os/windows/system.h"

enum { BL_MOST_IMAGES = 1024 };

/* Lists those that are loaded, the executable first, and returns how many. */
size_t bl_images_list(HMODULE images[static BL_MOST_IMAGES]);

/* The one that holds an address, or NULL. */
HMODULE bl_image_at(const void *address);

/* One of its tables, by IMAGE_DIRECTORY_ENTRY_*; or NULL. */
void *bl_image_table(HMODULE image, int entry, size_t *size);

/* The unwinder's entry for the function that holds an address. A leaf function may have none. */
RUNTIME_FUNCTION *bl_image_function(HMODULE image, const void *address);

static inline void *bl_image_offset(HMODULE image, size_t offset) {
    return (char *)image + offset;
}

#endif
