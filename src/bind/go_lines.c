/* benchlab.core.go_lines: walks a text in Go's benchmark format, and parses its results. */
#include "bind/module.h"

#include <math.h>
#include <string.h>

typedef struct {
    const char *at, *end;
} span;

static size_t length(span s) {
    return (size_t)(s.end - s.at);
}

static bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* Removes the next word from the line. It is empty when none is left. */
static span next_word(span *line) {
    const char *at = line->at, *end = line->end;
    while (at < end && is_space(*at)) at++;
    const char *start = at;
    while (at < end && !is_space(*at)) at++;
    line->at = at;
    return (span){start, at};
}

/* The digits that the word ends with. */
static span final_digits(span word) {
    const char *at = word.end;
    while (at > word.at && is_digit(at[-1])) at--;
    return (span){at, word.end};
}

static bool starts_in_any_case(span word, const char *lower) {
    for (; *lower; lower++, word.at++)
        if (word.at == word.end || (*word.at | 0x20) != *lower) return false;
    return true;
}

/* Nearly every number is a few digits around a point. Both operands of the division are exact, so
 * it rounds correctly. */
static bool read_plain(span word, double *value) {
    enum { LONGEST_EXACT = 15 };
    if (!length(word) || length(word) > LONGEST_EXACT || !is_digit(*word.at)) return false;
    lua_Integer whole = 0, divisor = 0;
    for (const char *c = word.at; c < word.end; c++) {
        if (is_digit(*c)) {
            whole = 10 * whole + (*c - '0');
            divisor *= 10;
        } else if (*c == '.' && !divisor) {
            divisor = 1;
        } else {
            return false;
        }
    }
    *value = divisor ? (double)whole / (double)divisor : (double)whole;
    return true;
}

/* The word is not empty. NaN and the infinities all read as infinity. */
static bool read_number(lua_State *L, span word, double *value) {
    if (read_plain(word, value)) return true;
    span bare = {word.at + (*word.at == '+' || *word.at == '-'), word.end};
    if (starts_in_any_case(bare, "inf") || (length(bare) == 3 && starts_in_any_case(bare, "nan"))) {
        *value = INFINITY;
        return true;
    }
    int is_number;
    lua_pushlstring(L, word.at, length(word));
    *value = lua_tonumberx(L, -1, &is_number);
    lua_pop(L, 1);
    return is_number;
}

static bool equals(span a, span b) {
    return length(a) == length(b) && memcmp(a.at, b.at, length(a)) == 0;
}

static span literal(const char *text) {
    return (span){text, text + strlen(text)};
}

/* The first upvalue is the text, which every span points into. */
#define SAMPLE lua_upvalueindex(2)
#define CURSOR lua_upvalueindex(3)

enum { MOST_REPEATED_UNITS = 16 };

typedef struct {
    span rest; /* of the text */
    lua_Integer line;
    /* Of the latest result. There are no units if the line after it was something else. */
    span name, units[MOST_REPEATED_UNITS];
    size_t unit_count;
} cursor;

/* Removes the next line from the text. */
static span next_line(span *text) {
    const char *line_feed = memchr(text->at, '\n', length(*text));
    span line = {text->at, line_feed ? line_feed : text->end};
    text->at = line.end + (line_feed != NULL);
    return line;
}

static void set_name(lua_State *L, span name) {
    enum { LONGEST_PROCS = 6 };
    span digits = final_digits(name);
    double procs;
    if (digits.at - name.at >= 2 && digits.at[-1] == '-' && length(digits) <= LONGEST_PROCS &&
        read_plain(digits, &procs) && *digits.at != '0') {
        name.end = digits.at - 1;
        lua_pushinteger(L, (lua_Integer)procs);
    } else {
        lua_pushnil(L);
    }
    lua_setfield(L, SAMPLE, "procs");
    lua_pushlstring(L, name.at, length(name));
    lua_setfield(L, SAMPLE, "name");
}

static int push_kind(lua_State *L, const char *kind, span words) {
    lua_pushstring(L, kind);
    lua_pushlstring(L, words.at, length(words));
    return 2;
}

/* Fills the sample from what follows the name, and pushes the kind of the line. */
static int read_figures(lua_State *L, cursor *c, span count, span rest) {
    double number;
    if (final_digits(count).at != count.at || !read_number(L, count, &number))
        return push_kind(L, "bad_count", count);
    lua_pushnumber(L, number);
    lua_setfield(L, SAMPLE, "iterations");

    span bad = {0};
    lua_Integer filled = 0;
    for (span value = next_word(&rest); length(value) || !filled; value = next_word(&rest)) {
        span unit = next_word(&rest);
        if (!length(unit)) return push_kind(L, "unpaired", value);
        if (!read_number(L, value, &number) && !bad.at) bad = value;
        if (filled / 2 < MOST_REPEATED_UNITS) c->units[filled / 2] = unit;
        lua_pushlstring(L, unit.at, length(unit));
        lua_rawseti(L, SAMPLE, ++filled);
        lua_pushnumber(L, number);
        lua_rawseti(L, SAMPLE, ++filled);
    }
    for (lua_Integer stale = (lua_Integer)lua_rawlen(L, SAMPLE); stale > filled; stale--) {
        lua_pushnil(L);
        lua_rawseti(L, SAMPLE, stale);
    }
    if (bad.at) return push_kind(L, "bad_number", bad);
    if (filled / 2 <= MOST_REPEATED_UNITS) c->unit_count = (size_t)filled / 2;
    lua_pushliteral(L, "result");
    return 1;
}

static int step(lua_State *L) {
    cursor *c = lua_touserdata(L, CURSOR);
    if (!length(c->rest)) return 0;
    c->unit_count = 0;
    lua_pushinteger(L, ++c->line);
    span line = next_line(&c->rest), rest = line, prefix = literal("Benchmark");
    span name = next_word(&rest), count = next_word(&rest);
    if (!length(count) || length(line) < length(prefix) ||
        memcmp(line.at, prefix.at, length(prefix)) != 0)
        return 1 + push_kind(L, "other", line);
    c->name = name;
    set_name(L, (span){name.at + length(prefix), name.end});
    return 1 + read_figures(L, c, count, rest);
}

/* The iterations come first among the numbers. */
static bool read_repeat(const cursor *c, span line, double *numbers) {
    const char *start = line.at;
    span name = next_word(&line), count = next_word(&line);
    if (name.at != start || !equals(name, c->name) || final_digits(count).at != count.at)
        return false;
    if (!read_plain(count, &numbers[0]) || numbers[0] == 0) return false;
    for (size_t i = 0; i < c->unit_count; i++) {
        span value = next_word(&line), unit = next_word(&line);
        if (!equals(unit, c->units[i]) || !read_plain(value, &numbers[i + 1])) return false;
        if (numbers[i + 1] == 0 && equals(unit, literal("ns/op"))) return false;
    }
    return !length(next_word(&line));
}

static int take_repeats(lua_State *L) {
    enum { ITERATIONS = 1, VALUES };
    cursor *c = lua_touserdata(L, CURSOR);
    luaL_checktype(L, ITERATIONS, LUA_TTABLE);
    luaL_checktype(L, VALUES, LUA_TTABLE);
    lua_settop(L, VALUES);
    int units = (int)c->unit_count;
    if (!units || lua_rawlen(L, VALUES) != c->unit_count) return 0;
    luaL_checkstack(L, units + 1, NULL);
    for (int i = 1; i <= units; i++)
        luaL_argexpected(L, lua_rawgeti(L, VALUES, i) == LUA_TTABLE, VALUES, "lists");

    lua_Integer count = (lua_Integer)lua_rawlen(L, ITERATIONS);
    double numbers[1 + MOST_REPEATED_UNITS];
    for (span rest = c->rest; read_repeat(c, next_line(&rest), numbers);
         c->rest = rest, c->line++) {
        lua_pushinteger(L, (lua_Integer)numbers[0]);
        lua_rawseti(L, ITERATIONS, ++count);
        for (int i = 1; i <= units; i++) {
            lua_pushnumber(L, numbers[i]);
            lua_rawseti(L, VALUES + i, count);
        }
    }
    return 0;
}

static int open_text(lua_State *L) {
    size_t size;
    const char *text = luaL_checklstring(L, 1, &size);
    luaL_checktype(L, 2, LUA_TTABLE);
    lua_settop(L, 2);
    *(cursor *)lua_newuserdatauv(L, sizeof(cursor), 0) = (cursor){.rest = {text, text + size}};
    const lua_CFunction functions[] = {step, take_repeats};
    for (int f = 0; f < 2; f++) {
        for (int i = 1; i <= 3; i++) lua_pushvalue(L, i);
        lua_pushcclosure(L, functions[f], 3);
    }
    return 2;
}

BL_MODULE(go_lines) {
    static const luaL_Reg functions[] = {{"open", open_text}, {0}};
    luaL_newlib(L, functions);
    return 1;
}
