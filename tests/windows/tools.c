/* The few Unix programs that the specs run, as true Windows programs. A copy of this one is
 * whichever its name says. */
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void put(const wchar_t *text, size_t length) {
    char bytes[4096];
    int size = WideCharToMultiByte(CP_UTF8, 0, text, (int)length, bytes, sizeof bytes, NULL, NULL);
    fwrite(bytes, 1, (size_t)size, stdout);
}

/* printf FORMAT WORD..., where the format has one %s, or nothing but text. */
static int print(wchar_t **words) {
    const wchar_t *format = words[0], *mark = wcsstr(format, L"%s");
    if (!mark) put(format, wcslen(format));
    while (mark && *++words) {
        put(format, (size_t)(mark - format));
        put(*words, wcslen(*words));
        put(mark + 2, wcslen(mark + 2));
    }
    return 0;
}

/* cat [BYTES] copies its input, or only the start of it. */
static int copy(wchar_t **words) {
    long long left = words[0] ? _wtoi64(words[0]) : -1;
    for (int byte; left-- && (byte = getchar()) != EOF;) putchar(byte);
    return 0;
}

static int count_lines(void) {
    int count = 0;
    for (int byte; (byte = getchar()) != EOF;) count += byte == '\n';
    return printf("%d\n", count) < 0;
}

/* sleep SECONDS [FILE] first writes its process id to the file. */
static int nap(wchar_t **words) {
    FILE *file = words[1] ? _wfopen(words[1], L"w") : NULL;
    if (file) fprintf(file, "%lu", GetCurrentProcessId()), fclose(file);
    Sleep((DWORD)(1000 * _wtof(words[0])));
    return 0;
}

/* running ID succeeds while that process does. */
static int is_running(wchar_t **words) {
    HANDLE process = OpenProcess(SYNCHRONIZE, FALSE, (DWORD)_wtoi(words[0]));
    return !process || WaitForSingleObject(process, 0) != WAIT_TIMEOUT;
}

int wmain(int argc, wchar_t **argv);
int wmain(int argc, wchar_t **argv) {
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    wchar_t path[MAX_PATH];
    GetModuleFileNameW(NULL, path, MAX_PATH);
    const wchar_t *name = wcsrchr(path, L'\\') + 1;
    if (wcscmp(name, L"true.exe") == 0) return 0;
    if (wcscmp(name, L"cat.exe") == 0) return copy(argv + 1);
    if (wcscmp(name, L"lines.exe") == 0) return count_lines();
    if (argc > 1 && wcscmp(name, L"sleep.exe") == 0) return nap(argv + 1);
    if (argc > 1 && wcscmp(name, L"running.exe") == 0) return is_running(argv + 1);
    return argc > 1 ? print(argv + 1) : 2;
}
