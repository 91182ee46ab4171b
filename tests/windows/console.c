/* Usage: console.exe PROGRAM [ARGUMENT...]
 * Runs a program in a console of its own, and ends with its status. What is added to the file that
 * CONSOLE_KEYS names is typed, and the file that CONSOLE_SCREEN names follows what is shown. */
#define NTDDI_VERSION 0x0A000006 /* the first with pseudo-consoles */
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COLUMNS = 200, ROWS = 600, NAP_MS = 15, CANNOT_RUN = 127 };

/* A console stops when nobody reads what it draws. */
static DWORD WINAPI drain(void *pipe) {
    char bytes[4096];
    for (DWORD got; ReadFile(pipe, bytes, sizeof bytes, &got, NULL);) continue;
    return 0;
}

/* Wine takes Ctrl-C on the console's pipe for the end of input, so that one key is pressed from
 * inside. Each side skips the other's keys. */
static void type_keys(FILE *keys, HANDLE to, BOOL is_inside) {
    INPUT_RECORD control_c = {KEY_EVENT, {.KeyEvent = {TRUE, 1, 'C', 0, {3}, LEFT_CTRL_PRESSED}}};
    char bytes[4096];
    DWORD count = 0, written;
    fseek(keys, 0, SEEK_CUR); /* forgets that the file had ended */
    for (int byte; count < sizeof bytes && (byte = getc(keys)) != EOF;) {
        if (byte == 3 && is_inside) WriteConsoleInputW(to, &control_c, 1, &written);
        if (byte != 3 && !is_inside) bytes[count++] = (char)byte;
    }
    if (count) WriteFile(to, bytes, count, &written, NULL);
}

/* The rows down to the cursor's, without their trailing blanks. Readers find the file whole. */
static void save_screen(HANDLE screen, const char *path) {
    CONSOLE_SCREEN_BUFFER_INFO state;
    char draft[MAX_PATH];
    snprintf(draft, sizeof draft, "%s.part", path);
    FILE *file = GetConsoleScreenBufferInfo(screen, &state) ? fopen(draft, "wb") : NULL;
    if (!file) return;
    static wchar_t cells[ROWS][COLUMNS];
    COORD cursor = state.dwCursorPosition;
    DWORD count;
    ReadConsoleOutputCharacterW(screen, *cells, (cursor.Y + 1) * COLUMNS, (COORD){0, 0}, &count);
    for (int y = 0; y <= cursor.Y; y++) {
        int length = COLUMNS;
        while (length > (y == cursor.Y ? cursor.X : 0) && cells[y][length - 1] == L' ') length--;
        char row[3 * COLUMNS];
        int size = WideCharToMultiByte(CP_UTF8, 0, cells[y], length, row, sizeof row, NULL, NULL);
        fprintf(file, "%s%.*s", y ? "\n" : "", size, row);
    }
    fclose(file);
    for (int tries = 0; tries < 100 && !MoveFileExA(draft, path, MOVEFILE_REPLACE_EXISTING);
         tries++)
        Sleep(1);
}

static DWORD wait_status(HANDLE process, DWORD ms) {
    DWORD status = STILL_ACTIVE;
    if (WaitForSingleObject(process, ms) == WAIT_OBJECT_0) GetExitCodeProcess(process, &status);
    return status;
}

static HANDLE open_console(const wchar_t *name) {
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    return CreateFileW(name, GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE,
                       &inherited, OPEN_EXISTING, 0, NULL);
}

/* Only a process inside the console can read its screen. */
static DWORD run_inside(FILE *keys, const char *screen_path) {
    HANDLE screen = open_console(L"CONOUT$");
    STARTUPINFOW how = {.cb = sizeof how,
                        .dwFlags = STARTF_USESTDHANDLES,
                        .hStdInput = open_console(L"CONIN$"),
                        .hStdOutput = screen,
                        .hStdError = screen};
    PROCESS_INFORMATION child;
    wchar_t *line = wcsstr(GetCommandLineW(), L"\" ");
    SetConsoleCtrlHandler(NULL, FALSE);
    if (!line || !CreateProcessW(NULL, line + 2, NULL, NULL, TRUE, 0, NULL, NULL, &how, &child))
        return CANNOT_RUN;
    SetConsoleCtrlHandler(NULL, TRUE);
    for (;;) {
        DWORD status = wait_status(child.hProcess, NAP_MS);
        save_screen(screen, screen_path);
        type_keys(keys, how.hStdInput, TRUE);
        if (status != STILL_ACTIVE) return status;
    }
}

static BOOL start_inside(HPCON console, PROCESS_INFORMATION *made) {
    static void *room[32];
    SIZE_T size = sizeof room;
    STARTUPINFOEXW how = {.StartupInfo.cb = sizeof how, .lpAttributeList = (void *)room};
    return SetEnvironmentVariableA("CONSOLE_INSIDE", "1") &&
           InitializeProcThreadAttributeList(how.lpAttributeList, 1, 0, &size) &&
           UpdateProcThreadAttribute(how.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_PSEUDOCONSOLE,
                                     console, sizeof(HPCON), NULL, NULL) &&
           CreateProcessW(NULL, GetCommandLineW(), NULL, NULL, FALSE, EXTENDED_STARTUPINFO_PRESENT,
                          NULL, NULL, &how.StartupInfo, made);
}

static DWORD run_outside(FILE *keys) {
    HANDLE input, keyboard, display, output;
    HPCON console;
    PROCESS_INFORMATION child;
    DWORD status = STILL_ACTIVE;
    if (!CreatePipe(&input, &keyboard, NULL, 0) || !CreatePipe(&display, &output, NULL, 0) ||
        FAILED(CreatePseudoConsole((COORD){COLUMNS, ROWS}, input, output, 0, &console)) ||
        !CreateThread(NULL, 0, drain, display, 0, NULL) || !start_inside(console, &child)) {
        fprintf(stderr, "console.exe cannot make a console: error %lu\n", GetLastError());
        status = CANNOT_RUN;
    }
    for (; status == STILL_ACTIVE; status = wait_status(child.hProcess, NAP_MS))
        type_keys(keys, keyboard, FALSE);
    return status;
}

int main(void) {
    const char *keys_path = getenv("CONSOLE_KEYS"), *screen = getenv("CONSOLE_SCREEN");
    FILE *keys = keys_path && screen ? fopen(keys_path, "rb") : NULL;
    if (!keys) return CANNOT_RUN;
    DWORD status = getenv("CONSOLE_INSIDE") ? run_inside(keys, screen) : run_outside(keys);
    fclose(keys);
    return (int)status;
}
