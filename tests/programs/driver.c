/* Stands in for libGL and libEGL, so that tests can present without a display. */
#include <stddef.h>
#include <string.h>

void glXSwapBuffers(void *display, unsigned long drawable);
unsigned eglSwapBuffers(void *display, void *surface);
void *glXGetProcAddressARB(const char *name);
void *eglGetProcAddress(const char *name);

/* How often a swap arrived. */
long driver_swaps;

static void swap(void *display, unsigned long drawable) {
    (void)display, (void)drawable;
    driver_swaps++;
}

/* Succeeds only if its last arguments came through. */
static unsigned swap_with_damage(void *display, void *surface, const int *rectangles, int count) {
    swap(display, (unsigned long)surface);
    return count == 1 && rectangles[2] == 640;
}

void glXSwapBuffers(void *display, unsigned long drawable) {
    swap(display, drawable);
}

unsigned eglSwapBuffers(void *display, void *surface) {
    swap(display, (unsigned long)surface);
    return 1;
}

void *glXGetProcAddressARB(const char *name) {
    return strcmp(name, "glXSwapBuffers") == 0 ? (void *)swap : NULL;
}

void *eglGetProcAddress(const char *name) {
    return strcmp(name, "eglSwapBuffersWithDamageKHR") == 0 ? (void *)swap_with_damage : NULL;
}
