/* Under Wine, stands for the Linux program of its own name: a copy called git.exe runs git. A copy
 * called host.exe runs the program that its first argument names. Paths on drive Z: are translated,
 * as are those that git prints. The program gets no input, and the environment that Wine was
 * started with. */
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST = 4096, MOST_WORDS = 256, CANNOT_RUN = 127 };

/* Z:\tmp\x becomes /tmp/x, wherever in a word it starts. */
static char *for_host(const wchar_t *word) {
    static char words[MOST_WORDS + 3][LONGEST];
    static size_t used;
    char *text = words[used++];
    WideCharToMultiByte(CP_UTF8, 0, word, -1, text, LONGEST, NULL, NULL);
    char *path = strstr(text, "Z:\\");
    if (!path) path = strstr(text, "Z:/");
    if (path) memmove(path, path + 2, strlen(path + 2) + 1);
    while (path && (path = strchr(path, '\\'))) *path = '/';
    return text;
}

/* With `has_paths`, a line that starts with a slash is taken for one. */
static void pass_on(const wchar_t *path, FILE *to, int has_paths) {
    FILE *from = _wfopen(path, L"rb");
    _setmode(_fileno(to), _O_BINARY);
    for (int byte, last = '\n'; from && (byte = getc(from)) != EOF; last = byte) {
        if (has_paths && last == '\n' && byte == '/') fputs("Z:", to);
        putc(byte, to);
    }
    if (from) fclose(from);
    DeleteFileW(path);
}

int wmain(int argc, wchar_t **argv);
int wmain(int argc, wchar_t **argv) {
    LONG(WINAPI * spawn)
    (char *const *words, int wait) =
        (void *)GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "__wine_unix_spawnvp");
    wchar_t self[LONGEST], folder[LONGEST], out[LONGEST], err[LONGEST];
    if (!spawn || argc > MOST_WORDS - 8 || !GetModuleFileNameW(NULL, self, LONGEST) ||
        !GetCurrentDirectoryW(LONGEST, folder)) {
        fputs("this needs Wine 7 or later\n", stderr);
        return CANNOT_RUN;
    }
    swprintf(out, LONGEST, L"%ls.%lu.out", self, GetCurrentProcessId());
    swprintf(err, LONGEST, L"%ls.%lu.err", self, GetCurrentProcessId());
    wchar_t *name = wcsrchr(self, L'\\') + 1;
    name[wcslen(name) - wcslen(L".exe")] = L'\0';

    char *words[MOST_WORDS] = {"/bin/sh", "-c",
                               "exec </dev/null >\"$1\" 2>\"$2\"; cd \"$3\" && shift 3 && \"$@\"",
                               "host"};
    size_t count = 4;
    words[count++] = for_host(out);
    words[count++] = for_host(err);
    words[count++] = for_host(folder);
    if (wcscmp(name, L"host") != 0) words[count++] = for_host(name);
    for (int i = 1; i < argc; i++) words[count++] = for_host(argv[i]);
    LONG status = spawn(words, TRUE);
    pass_on(out, stdout, wcscmp(name, L"git") == 0);
    pass_on(err, stderr, 0);
    return (int)status;
}
