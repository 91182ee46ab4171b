#define _GNU_SOURCE
#include "prompt/editor.h"

#include "prompt/completions.h"

#include <histedit.h>
#include <locale.h>
#include <string.h>

static struct {
    EditLine *line;
    History *history;
    char history_path[4096];
    const char *prompt;
    bl_completer *complete;
    void *context;
} editor;

static const char *current_prompt(EditLine *line) {
    (void)line;
    return editor.prompt;
}

/* Inserts the completions' common prefix; or, when that is typed already, lists them. */
static unsigned char on_tab(EditLine *line, int key) {
    (void)key;
    const LineInfo *info = el_line(line);
    bl_completions completions =
        editor.complete(editor.context, info->buffer, (size_t)(info->cursor - info->buffer));
    if (!completions.count) return CC_ERROR;
    char prefix[BL_LONGEST_COMPLETION];
    if (bl_completions_common_prefix(completions, prefix))
        return el_insertstr(line, prefix) == 0 ? CC_REFRESH : CC_ERROR;
    if (completions.count > 1) bl_completions_print(completions);
    return CC_REDISPLAY;
}

bool bl_editor_open(const char *history_path) {
    /* libedit drops what is not ASCII unless it knows the encoding. Numbers stay as in C. */
    if (!setlocale(LC_CTYPE, "") || strcmp(setlocale(LC_CTYPE, NULL), "C") == 0)
        setlocale(LC_CTYPE, "C.UTF-8");
    if (!editor.line) editor.line = el_init("benchlab", stdin, stdout, stderr);
    if (!editor.history) editor.history = history_init();
    if (!editor.line || !editor.history) return false;

    HistEvent event;
    snprintf(editor.history_path, sizeof editor.history_path, "%s",
             history_path ? history_path : "");
    history(editor.history, &event, H_SETSIZE, 1000);
    history(editor.history, &event, H_SETUNIQUE, 1);
    if (history_path) history(editor.history, &event, H_LOAD, history_path);
    el_set(editor.line, EL_EDITOR, "emacs");
    el_set(editor.line, EL_SIGNAL, 1);
    el_set(editor.line, EL_PROMPT, current_prompt);
    el_set(editor.line, EL_HIST, history, editor.history);
    el_set(editor.line, EL_ADDFN, "complete", "Complete a name", on_tab);
    el_set(editor.line, EL_BIND, "^I", "complete", NULL);
    el_set(editor.line, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(editor.line, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_set(editor.line, EL_BIND, "\033[3~", "ed-delete-next-char", NULL);
    return true;
}

const char *bl_editor_read(const char *prompt, bl_completer *complete, void *context,
                           size_t *length) {
    static char entry[4096];
    editor.prompt = prompt;
    editor.complete = complete;
    editor.context = context;
    int count;
    const char *line = el_gets(editor.line, &count);
    if (!line) {
        putchar('\n');
        return NULL;
    }
    *length = strcspn(line, "\n");
    if (*length && *length < sizeof entry) {
        HistEvent event;
        snprintf(entry, sizeof entry, "%.*s", (int)*length, line);
        history(editor.history, &event, H_ENTER, entry);
        if (*editor.history_path) history(editor.history, &event, H_SAVE, editor.history_path);
    }
    return line;
}
