/* The console's own line editing cannot load a history from a file, and overwrites a character when
 * Tab is pressed in mid-line, so this edits in raw mode. A line that is wider than the window
 * scrolls sideways while it is edited. */
#include "prompt/editor.h"

#include "base/array.h"
#include "os/windows/system.h"
#include "prompt/completions.h"
#include "prompt/windows/history.h"

#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

enum { LONGEST_LINE = 4095 };

/* A key is its character, or one of these. Arrows and the like become the keys of Emacs. */
#define CONTROL(letter) ((letter) - '@')
enum { WORD_LEFT = 0x10000, WORD_RIGHT, DELETE_NEXT, INPUT_ENDED };

static struct {
    HANDLE keyboard, screen;
    wchar_t *prompt;
    wchar_t text[LONGEST_LINE + 1];
    wchar_t draft[LONGEST_LINE + 1]; /* what was typed before moving into the history */
    size_t length, cursor, first_shown;
    size_t age; /* how far back in the history the line is; 0 for a new one */
    char *result;
} editor;

static void put(const wchar_t *text, size_t length) {
    DWORD written;
    if (length) WriteConsoleW(editor.screen, text, (DWORD)length, &written, NULL);
}

static CONSOLE_SCREEN_BUFFER_INFO screen_state(void) {
    CONSOLE_SCREEN_BUFFER_INFO state = {.dwSize.X = 80};
    GetConsoleScreenBufferInfo(editor.screen, &state);
    return state;
}

static size_t before(size_t at) {
    return at - (at > 0) - (at > 1 && IS_LOW_SURROGATE(editor.text[at - 1]));
}

static size_t after(size_t at) {
    return at + (at < editor.length) +
           (at + 1 < editor.length && IS_HIGH_SURROGATE(editor.text[at]));
}

/* Never too few: consoles differ on the width of some characters, and the line must not wrap. */
static size_t cells(size_t from, size_t to) {
    size_t count = 0;
    for (; from < to; from = after(from)) count += editor.text[from] < 0x1100 ? 1 : 2;
    return count;
}

/* Writes the prompt and a part of the line over the cursor's row. Returns the screen position of
 * the cursor, as the console reports it. */
static COORD draw(size_t from, size_t to) {
    CONSOLE_SCREEN_BUFFER_INFO state = screen_state();
    SetConsoleCursorPosition(editor.screen, (COORD){0, state.dwCursorPosition.Y});
    put(editor.prompt, wcslen(editor.prompt));
    put(editor.text + from, editor.cursor - from);
    COORD cursor = screen_state().dwCursorPosition;
    put(editor.text + editor.cursor, to - editor.cursor);
    COORD end = screen_state().dwCursorPosition;
    DWORD cleared;
    FillConsoleOutputCharacterW(editor.screen, L' ', (DWORD)(state.dwSize.X - end.X), end,
                                &cleared);
    return cursor;
}

static void refresh(void) {
    size_t width = (size_t)screen_state().dwSize.X, taken = wcslen(editor.prompt) + 1;
    size_t room = width > taken ? width - taken : 0;
    size_t from = cells(0, editor.length) <= room ? 0 : BL_MIN(editor.first_shown, editor.cursor);
    for (size_t used = cells(from, editor.cursor); used > room; from = after(from))
        used -= cells(from, after(from));
    size_t to = editor.cursor;
    while (to < editor.length && cells(from, after(to)) <= room) to = after(to);
    editor.first_shown = from;
    SetConsoleCursorPosition(editor.screen, draw(from, to));
}

/* Puts `text` in the place of a part of the line, with the cursor after it. */
static void replace(size_t from, size_t to, const wchar_t *text) {
    size_t added = BL_MIN(wcslen(text), LONGEST_LINE - (editor.length - (to - from)));
    wmemmove(editor.text + from + added, editor.text + to, editor.length - to + 1);
    wmemcpy(editor.text + from, text, added);
    editor.length += added - (to - from);
    editor.cursor = from + added;
}

static bool is_in_word(size_t at) {
    return iswalnum(editor.text[at]) || editor.text[at] == L'_' || editor.text[at] > 0x7F;
}

static size_t word_before(size_t at) {
    while (at && !is_in_word(at - 1)) at--;
    while (at && is_in_word(at - 1)) at--;
    return at;
}

static size_t word_after(size_t at) {
    while (at < editor.length && !is_in_word(at)) at++;
    while (at < editor.length && is_in_word(at)) at++;
    return at;
}

static void show_history_line(size_t age) {
    const wchar_t *line = age ? bl_history_line(age) : editor.draft;
    if (!line || age == editor.age) return;
    if (!editor.age) wmemcpy(editor.draft, editor.text, editor.length + 1);
    replace(0, editor.length, line);
    editor.age = age;
}

/* Shows the next older line of the history that contains what was typed. */
static void search(void) {
    const wchar_t *wanted = editor.age ? editor.draft : editor.text;
    size_t age = editor.age + 1;
    while (bl_history_line(age) && !wcsstr(bl_history_line(age), wanted)) age++;
    show_history_line(age);
}

static void complete_name(bl_completer *complete, void *context) {
    wchar_t at_cursor = editor.text[editor.cursor];
    editor.text[editor.cursor] = L'\0';
    char *typed = bl_narrow(editor.text), prefix[BL_LONGEST_COMPLETION];
    editor.text[editor.cursor] = at_cursor;
    bl_completions completions =
        typed ? complete(context, typed, strlen(typed)) : (bl_completions){0};
    free(typed);
    if (bl_completions_common_prefix(completions, prefix)) {
        wchar_t *wide = bl_widen(prefix);
        if (wide) replace(editor.cursor, editor.cursor, wide);
        free(wide);
    } else if (completions.count > 1) {
        refresh();
        bl_completions_print(completions);
    }
}

static void edit(int key) {
    size_t at = editor.cursor;
    switch (key) {
    case CONTROL('A'): editor.cursor = 0; break;
    case CONTROL('E'): editor.cursor = editor.length; break;
    case CONTROL('B'): editor.cursor = before(at); break;
    case CONTROL('F'): editor.cursor = after(at); break;
    case WORD_LEFT: editor.cursor = word_before(at); break;
    case WORD_RIGHT: editor.cursor = word_after(at); break;
    case CONTROL('H'): replace(before(at), at, L""); break;
    case CONTROL('D'):
    case DELETE_NEXT: replace(at, after(at), L""); break;
    case CONTROL('W'): replace(word_before(at), at, L""); break;
    case CONTROL('K'): replace(at, editor.length, L""); break;
    case CONTROL('U'): replace(0, editor.length, L""); break;
    case CONTROL('P'): show_history_line(editor.age + 1); break;
    case CONTROL('N'): show_history_line(editor.age - (editor.age > 0)); break;
    case CONTROL('R'): search(); break;
    default:
        if (key >= ' ') replace(at, at, (wchar_t[]){(wchar_t)key, L'\0'});
    }
}

static int key_of(const KEY_EVENT_RECORD *event) {
    /* A character that is entered by its number arrives when Alt is let go. */
    if (!event->bKeyDown) return event->wVirtualKeyCode == VK_MENU ? event->uChar.UnicodeChar : 0;
    bool control = event->dwControlKeyState & (LEFT_CTRL_PRESSED | RIGHT_CTRL_PRESSED);
    switch (event->wVirtualKeyCode) {
    case VK_LEFT: return control ? WORD_LEFT : CONTROL('B');
    case VK_RIGHT: return control ? WORD_RIGHT : CONTROL('F');
    case VK_UP: return CONTROL('P');
    case VK_DOWN: return CONTROL('N');
    case VK_HOME: return CONTROL('A');
    case VK_END: return CONTROL('E');
    case VK_BACK: return control ? CONTROL('W') : CONTROL('H');
    case VK_DELETE: return DELETE_NEXT;
    case VK_ESCAPE: return CONTROL('U');
    default: return event->uChar.UnicodeChar;
    }
}

/* Draws only when no key is waiting, which keeps pasting quick. */
static int read_key(void) {
    static INPUT_RECORD input;
    KEY_EVENT_RECORD *event = &input.Event.KeyEvent;
    for (bool is_drawn = false;;) {
        if (input.EventType == KEY_EVENT && event->wRepeatCount && key_of(event)) {
            event->wRepeatCount--;
            return key_of(event);
        }
        DWORD count = 0;
        if (!GetNumberOfConsoleInputEvents(editor.keyboard, &count)) return INPUT_ENDED;
        if (!count && !is_drawn) refresh(), is_drawn = true;
        if (!ReadConsoleInputW(editor.keyboard, &input, 1, &count) || !count) return INPUT_ENDED;
    }
}

/* False at the end of input, or after Ctrl-C. */
static bool edit_line(bl_completer *complete, void *context) {
    for (;;) {
        int key = read_key();
        bool ends_input = (key == CONTROL('D') || key == CONTROL('Z')) && !editor.length;
        if (key == CONTROL('C')) bl_interrupt_raise();
        if (key == CONTROL('C') || key == INPUT_ENDED || ends_input) return false;
        if (key == '\r' || key == '\n') return true;
        if (key == '\t')
            complete_name(complete, context);
        else
            edit(key);
    }
}

bool bl_editor_open(const char *history) {
    editor.keyboard = bl_stream_handle(stdin);
    if (!editor.screen)
        editor.screen =
            CreateFileW(L"CONOUT$", GENERIC_READ | GENERIC_WRITE,
                        FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_EXISTING, 0, NULL);
    bl_history_open(history);
    return editor.keyboard && editor.screen != INVALID_HANDLE_VALUE;
}

const char *bl_editor_read(const char *prompt, bl_completer *complete, void *context,
                           size_t *length) {
    DWORD mode;
    if (!GetConsoleMode(editor.keyboard, &mode) || !(editor.prompt = bl_widen(prompt))) return NULL;
    SetConsoleMode(editor.keyboard,
                   mode & ~(DWORD)(ENABLE_LINE_INPUT | ENABLE_ECHO_INPUT | ENABLE_PROCESSED_INPUT |
                                   ENABLE_VIRTUAL_TERMINAL_INPUT));
    if (screen_state().dwCursorPosition.X) put(L"\r\n", 2);
    replace(0, editor.length, L"");
    editor.age = 0;
    bool is_entered = edit_line(complete, context);
    SetConsoleMode(editor.keyboard, mode);
    draw(0, editor.length);
    put(L"\r\n", 2);
    free(editor.prompt);

    free(editor.result);
    editor.result = is_entered ? bl_narrow(editor.text) : NULL;
    if (!editor.result) return NULL;
    bl_history_add(editor.result);
    *length = strlen(editor.result);
    return editor.result;
}
