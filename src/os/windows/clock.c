#include "os/clock.h"

#include "os/windows/system.h"

int64_t bl_clock_now(void) {
    enum { NS = 1000000000, USUAL_HZ = 10000000 };
    LARGE_INTEGER now, frequency;
    QueryPerformanceFrequency(&frequency);
    QueryPerformanceCounter(&now);
    int64_t ticks = now.QuadPart, hz = frequency.QuadPart;
    /* Dividing costs as much as reading the counter. Whole seconds are converted apart, to avoid
     * overflow. */
    return hz == USUAL_HZ ? ticks * (NS / USUAL_HZ) : ticks / hz * NS + ticks % hz * NS / hz;
}
