#include "prompt/windows/history.h"

#include "os/windows/system.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_LINES = 1000, LONGEST_LINE = 16 << 10 };

static struct {
    char *path;
    wchar_t *lines[MOST_LINES]; /* a ring */
    size_t added;
} history;

const wchar_t *bl_history_line(size_t age) {
    bool is_kept = age >= 1 && age <= history.added && age <= MOST_LINES;
    return is_kept ? history.lines[(history.added - age) % MOST_LINES] : NULL;
}

static bool remember(const char *text) {
    wchar_t *line = *text ? bl_widen(text) : NULL;
    const wchar_t *latest = bl_history_line(1);
    if (!line || (latest && wcscmp(latest, line) == 0)) {
        free(line);
        return false;
    }
    wchar_t **place = &history.lines[history.added++ % MOST_LINES];
    free(*place);
    *place = line;
    return true;
}

void bl_history_open(const char *path) {
    free(history.path);
    history.path = path ? _strdup(path) : NULL;
    FILE *file = path ? fopen(path, "rb") : NULL;
    if (!file) return;
    for (char line[LONGEST_LINE]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\r\n")] = '\0';
        remember(line);
    }
    fclose(file);
}

void bl_history_add(const char *line) {
    FILE *file = remember(line) && history.path ? fopen(history.path, "wb") : NULL;
    if (!file) return;
    for (size_t age = MOST_LINES; age; age--) {
        char *text = bl_history_line(age) ? bl_narrow(bl_history_line(age)) : NULL;
        if (text) fprintf(file, "%s\n", text);
        free(text);
    }
    fclose(file);
}
