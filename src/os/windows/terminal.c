#include "os/terminal.h"

#include "os/cleanup.h"
#include "os/clock.h"
#include "os/windows/system.h"

#include <fcntl.h>
#include <io.h>
#include <stdatomic.h>
#include <stdlib.h>

static atomic_llong interrupted_at;
static atomic_bool catches_ctrl_c, catches_closing;
static void (*volatile on_interrupt)(void);
static HANDLE interruption; /* an event, which each Ctrl-C sets to break one wait */

/* The console's original state, which is restored at exit. */
static struct {
    UINT code_page;
    HANDLE screen;
    DWORD mode;
} original;

static void restore_console(void) {
    if (!original.screen) return;
    SetConsoleOutputCP(original.code_page);
    SetConsoleMode(original.screen, original.mode);
}

static void finish(void) {
    fflush(stdout);
    restore_console();
}

static HANDLE console_behind(FILE *stream, DWORD *mode) {
    HANDLE handle = bl_stream_handle(stream);
    return handle && GetConsoleMode(handle, mode) ? handle : NULL;
}

static void prepare_console(void) {
    HANDLE screen = console_behind(stdout, &original.mode);
    if (!screen) screen = console_behind(stderr, &original.mode);
    /* A copy, since diverting a stream closes its handle. */
    if (!screen || !DuplicateHandle(GetCurrentProcess(), screen, GetCurrentProcess(),
                                    &original.screen, 0, FALSE, DUPLICATE_SAME_ACCESS))
        return;
    original.code_page = GetConsoleOutputCP();
    SetConsoleOutputCP(CP_UTF8);
    DWORD mode = original.mode | ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING;
    SetConsoleMode(screen, mode & ~(DWORD)DISABLE_NEWLINE_AUTO_RETURN);
    atexit(finish);
}

void bl_interrupt_raise(void) {
    long long none = 0;
    atomic_compare_exchange_strong(&interrupted_at, &none, bl_clock_now());
    void (*notify)(void) = on_interrupt;
    if (notify) notify();
    SetEvent(interruption);
}

/* Runs on a thread of its own. FALSE lets the system end the process. */
static BOOL WINAPI on_control(DWORD kind) {
    long long earlier = interrupted_at;
    bool is_closing = kind != CTRL_C_EVENT && kind != CTRL_BREAK_EVENT;
    bool is_repeated = earlier && bl_clock_now() - earlier > 1000000000;
    if (is_closing ? !catches_closing : !catches_ctrl_c || is_repeated) {
        bl_cleanup_run();
        restore_console();
        return FALSE;
    }
    bl_interrupt_raise();
    /* When the window closes, the process lives until this returns, or for five seconds. */
    if (is_closing) Sleep(INFINITE);
    return TRUE;
}

void bl_terminal_prepare(void) {
    /* Text mode would turn each \n into \r\n, and end a piped input at its first Ctrl-Z. */
    DWORD mode;
    if (!console_behind(stdin, &mode)) _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);
    setvbuf(stderr, NULL, _IONBF, 0);
    prepare_console();
    interruption = CreateEventW(NULL, FALSE, FALSE, NULL);
    SetConsoleCtrlHandler(on_control, TRUE);
}

int bl_terminal_width(FILE *stream) {
    DWORD mode;
    HANDLE console = console_behind(stream, &mode);
    CONSOLE_SCREEN_BUFFER_INFO screen;
    if (!console) return 0;
    /* The legacy console would show escape codes as they are, so it is treated like a file. */
    if (stream != stdin && !(mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING)) return 0;
    if (!GetConsoleScreenBufferInfo(stream == stdin ? original.screen : console, &screen))
        return 80;
    return screen.srWindow.Right - screen.srWindow.Left + 1;
}

void bl_interrupt_catch(bl_stop_requests caught, void (*notify)(void)) {
    bl_interrupt_clear();
    on_interrupt = notify;
    catches_ctrl_c = true;
    catches_closing = caught == BL_ANY_REQUEST;
}

void bl_interrupt_release(void) {
    catches_ctrl_c = catches_closing = false;
    bl_interrupt_clear();
}

bool bl_interrupted(void) {
    return atomic_load_explicit(&interrupted_at, memory_order_relaxed) != 0;
}

void bl_interrupt_clear(void) {
    interrupted_at = 0;
    ResetEvent(interruption);
}

bool bl_wait(HANDLE object, int64_t timeout_ns) {
    int64_t ms = timeout_ns / 1000000 + (timeout_ns % 1000000 != 0);
    HANDLE objects[] = {object, interruption};
    DWORD limit = timeout_ns < 0 ? INFINITE : ms < INFINITE ? (DWORD)ms : INFINITE - 1;
    return WaitForMultipleObjects(interruption ? 2 : 1, objects, FALSE, limit) == WAIT_OBJECT_0;
}
