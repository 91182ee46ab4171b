#include "os/windows/launch.h"

#include "base/array.h"
#include "os/file.h"
#include "os/windows/system.h"

#include <stdlib.h>
#include <string.h>

static bool ends_with(const char *text, const char *end) {
    size_t length = strlen(text);
    return length >= strlen(end) && _stricmp(text + length - strlen(end), end) == 0;
}

static bool is_absolute(const char *path) {
    return path[0] == '/' || path[0] == '\\' || (path[0] && path[1] == ':');
}

/* The full path of the file `name`.exe, or else `name`, in a folder whose name may be empty. */
static char *program_in(const char *folder, size_t length, const char *name) {
    static const char *const suffixes[] = {".exe", ""};
    char *found = NULL;
    for (size_t i = 0; !found && i < BL_COUNT(suffixes); i++) {
        bl_buffer path = {0};
        bl_buffer_add(&path, folder, length);
        bl_buffer_add_string(&path, length ? "\\" : "");
        bl_buffer_add_string(&path, name);
        bl_buffer_add(&path, suffixes[i], strlen(suffixes[i]) + 1);
        DWORD kind = path.failed ? INVALID_FILE_ATTRIBUTES : GetFileAttributesA(path.bytes.items);
        if (kind != INVALID_FILE_ATTRIBUTES && !(kind & FILE_ATTRIBUTE_DIRECTORY))
            found = _fullpath(NULL, path.bytes.items, 0);
        bl_array_free(&path.bytes);
    }
    return found;
}

/* CreateProcessW would look in the current folder first, and run whatever lies beside a trace. */
static char *search_path(const char *name) {
    char *found = NULL;
    for (const char *entry = getenv("PATH"); !found && entry && *entry; entry += *entry == ';') {
        size_t length = strcspn(entry, ";"), quotes = length > 1 && *entry == '"';
        if (length) found = program_in(entry + quotes, length - 2 * quotes, name);
        entry += length;
    }
    return found;
}

static char *find_program(const bl_launch *launch, bl_error *error) {
    const char *name = launch->arguments[0];
    const char *folder = launch->folder && !is_absolute(name) ? launch->folder : "";
    bool is_bare = !strpbrk(name, "/\\:");
    char *found = is_bare ? search_path(name) : program_in(folder, strlen(folder), name);
    if (!found)
        bl_error_set(error, "cannot run %s: %s", name,
                     is_bare ? "it is not in PATH" : bl_system_message(ERROR_FILE_NOT_FOUND));
    return found;
}

/* As the C runtime reads it back: backslashes are special only where a quote follows them. */
static void add_quoted(bl_buffer *line, const char *word) {
    bl_buffer_add_string(line, "\"");
    for (;; word++) {
        size_t slashes = strspn(word, "\\");
        bl_buffer_add(line, word, slashes);
        if (word[slashes] == '"' || !word[slashes]) bl_buffer_add(line, word, slashes);
        word += slashes;
        if (!*word) break;
        bl_buffer_add(line, *word == '"' ? "\\\"" : word, *word == '"' ? 2 : 1);
    }
    bl_buffer_add_string(line, "\"");
}

/* `cmd /s /c "LINE"` drops those two quotes and reads what is between them by its own rules. */
static bool is_shell_line(const char *program, const char *const *arguments, size_t i) {
    return ends_with(program, "\\cmd.exe") && i > 2 && !arguments[i + 1] &&
           _stricmp(arguments[i - 2], "/s") == 0 && _stricmp(arguments[i - 1], "/c") == 0;
}

static wchar_t *command_line(const char *program, const char *const *arguments) {
    bl_buffer line = {0};
    add_quoted(&line, program);
    for (size_t i = 1; arguments[i]; i++) {
        bool is_line = is_shell_line(program, arguments, i);
        bl_buffer_add_string(&line, is_line ? " \"" : " ");
        if (!is_line && (!*arguments[i] || strpbrk(arguments[i], " \t\n\v\"")))
            add_quoted(&line, arguments[i]);
        else
            bl_buffer_add_string(&line, arguments[i]);
        bl_buffer_add_string(&line, is_line ? "\"" : "");
    }
    bl_buffer_add(&line, "", 1);
    wchar_t *wide = line.failed ? NULL : bl_widen(line.bytes.items);
    bl_array_free(&line.bytes);
    return wide;
}

/* Windows hands a batch file to cmd.exe, for which these characters are code. */
static bool is_safe(const char *program, const char *const *arguments, bl_error *error) {
    if (!ends_with(program, ".bat") && !ends_with(program, ".cmd")) return true;
    for (size_t i = 1; arguments[i]; i++)
        if (strpbrk(arguments[i], "\"%!^&|<>\r\n"))
            return bl_fail(error,
                           "cannot run %s: a batch file would take the argument '%s' for code; "
                           "run the program that it starts instead",
                           arguments[0], arguments[i]);
    return true;
}

/* A name may start with "=", as those that hold each drive's current folder do. */
static int compare_names(const wchar_t *a, const wchar_t *b) {
    int a_length = *a ? 1 + (int)wcscspn(a + 1, L"=") : 0;
    int b_length = *b ? 1 + (int)wcscspn(b + 1, L"=") : 0;
    return CompareStringOrdinal(a, a_length, b, b_length, TRUE) - CSTR_EQUAL;
}

typedef BL_ARRAY(wchar_t) block;

/* A block is its variables in order of name, each ended by a zero, and then another zero. */
static bool apply_change(block *variables, const wchar_t *change) {
    size_t added = *change && wcschr(change + 1, L'=') ? wcslen(change) + 1 : 0;
    if (!bl_array_reserve(variables, added + 1)) return false;
    wchar_t *at = variables->items, *end = at + variables->count;
    while (at < end && compare_names(at, change) < 0) at += wcslen(at) + 1;
    size_t removed = at < end && compare_names(at, change) == 0 ? wcslen(at) + 1 : 0;
    wmemmove(at + added, at + removed, (size_t)(end - at) - removed);
    wmemcpy(at, change, added);
    variables->count += added - removed;
    variables->items[variables->count] = L'\0';
    return true;
}

static wchar_t *changed_environment(const char *const *changes) {
    block variables = {0};
    wchar_t *ours = GetEnvironmentStringsW();
    bool ok = ours && bl_array_reserve(&variables, 2);
    for (const wchar_t *variable = ours; ok && *variable; variable += wcslen(variable) + 1)
        ok = apply_change(&variables, variable);
    if (ours) FreeEnvironmentStringsW(ours);
    for (; ok && *changes; changes++) {
        wchar_t *change = bl_widen(*changes);
        ok = change && apply_change(&variables, change);
        free(change);
    }
    if (!ok) bl_array_free(&variables);
    return variables.items;
}

bool bl_command_make(bl_command *command, const bl_launch *launch, bl_error *error) {
    *command = (bl_command){0};
    char *folder = launch->folder ? bl_file_resolve(launch->folder) : NULL;
    if (launch->folder && !folder)
        return bl_fail(error, "cannot run %s in %s: %s", launch->arguments[0], launch->folder,
                       bl_system_message(ERROR_PATH_NOT_FOUND));
    char *program = find_program(launch, error);
    bool ok = program && is_safe(program, launch->arguments, error);
    if (ok) {
        command->program = bl_widen(program);
        command->line = command_line(program, launch->arguments);
        if (folder) command->folder = bl_widen(folder);
        if (launch->environment) command->environment = changed_environment(launch->environment);
        if (!command->program || !command->line || (folder && !command->folder) ||
            (launch->environment && !command->environment))
            ok = bl_out_of_memory(error);
    }
    free(program);
    free(folder);
    return ok;
}

void bl_command_free(bl_command *command) {
    free(command->program);
    free(command->line);
    free(command->folder);
    bl_free(command->environment);
}
