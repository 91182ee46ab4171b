#define _GNU_SOURCE
#include "os/terminal.h"

#include "os/clock.h"
#include "os/linux/signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <unistd.h>

static atomic_llong interrupted_at;
static void (*volatile on_interrupt)(void);

static void handle(int number, void (*handler)(int)) {
    struct sigaction action = {.sa_handler = handler};
    sigaction(number, &action, NULL);
}

/* Unlike SIG_IGN, a handler does not pass to the programs that we start. */
static void do_nothing(int number) {
    (void)number;
}

void bl_terminal_prepare(void) {
    handle(SIGPIPE, do_nothing);
    handle(SIGXFSZ, do_nothing);
    bl_interrupt_release();
}

int bl_terminal_width(FILE *stream) {
    struct winsize size;
    if (!isatty(fileno(stream))) return 0;
    return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

static void on_stop_signal(int number) {
    long long now = bl_clock_now(), earlier = 0;
    bool first = atomic_compare_exchange_strong(&interrupted_at, &earlier, now);
    if (!first && now - earlier > 1000000000) bl_signal_end(number);
    if (on_interrupt) on_interrupt();
}

void bl_interrupt_catch(bl_stop_requests caught, void (*notify)(void)) {
    bl_interrupt_clear();
    on_interrupt = notify;
    /* Even if it was ignored, as in a script's background job: it is how workers are stopped. */
    handle(SIGINT, on_stop_signal);
    bl_terminations_handle(caught == BL_ANY_REQUEST ? on_stop_signal : bl_signal_end, 0);
}

void bl_interrupt_release(void) {
    bl_signal_handle(SIGINT, bl_signal_end, 0);
    bl_terminations_handle(bl_signal_end, 0);
    bl_interrupt_clear();
}

bool bl_interrupted(void) {
    return atomic_load_explicit(&interrupted_at, memory_order_relaxed) != 0;
}

void bl_interrupt_clear(void) {
    interrupted_at = 0;
}
