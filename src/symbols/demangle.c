/* libiberty reads the names of GCC and Clang. It does not know MSVC's, so those are read here. */
#include "symbols/demangle.h"

#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *text;
    size_t length;
} word;

enum { MOST_SCOPES = 32, MOST_BACK_REFERENCES = 10 };

typedef struct {
    word scopes[MOST_SCOPES]; /* innermost first */
    size_t count;
    word back_references[MOST_BACK_REFERENCES]; /* what a digit stands for */
    size_t back_reference_count;
} qualified_name;

static word word_of(const char *text) {
    return (word){text, strlen(text)};
}

static bool skip(word *rest, const char *prefix) {
    size_t length = strlen(prefix);
    if (rest->length < length || memcmp(rest->text, prefix, length) != 0) return false;
    *rest = (word){rest->text + length, rest->length - length};
    return true;
}

static void append(word piece, char *out, size_t size, size_t *length) {
    size_t taken = BL_MIN(piece.length, size - *length);
    if (piece.length) memcpy(out + *length, piece.text, taken);
    *length += taken;
}

/* Reads names that each end with "@", up to an empty one. */
static bool read_scopes(word rest, qualified_name *p) {
    while (!skip(&rest, "@")) {
        const char *end = memchr(rest.text, '@', rest.length);
        if (!end || p->count == MOST_SCOPES) return false;
        word scope = {rest.text, (size_t)(end - rest.text)};
        size_t digit = (size_t)(*rest.text - '0'), used = scope.length + 1;
        if (digit <= 9) {
            if (digit >= p->back_reference_count) return false;
            scope = p->back_references[digit];
            used = 1;
        } else {
            if (skip(&scope, "?A")) scope = word_of("`anonymous namespace'");
            if (*scope.text == '?') return false;
            if (p->back_reference_count < MOST_BACK_REFERENCES)
                p->back_references[p->back_reference_count++] = scope;
        }
        p->scopes[p->count++] = scope;
        rest = (word){rest.text + used, rest.length - used};
    }
    return p->count > 0;
}

/* `rest` follows the first question mark. Returns 0 for a name that it cannot read. */
static size_t undecorate_cpp(word rest, char *out, size_t size) {
    static const struct {
        const char *code, *name;
    } specials[] = {
        {"?0", ""},
        {"?1", "~"},
        {"?2", "operator new"},
        {"?3", "operator delete"},
        {"?4", "operator="},
        {"?8", "operator=="},
        {"?A", "operator[]"},
        {"?R", "operator()"},
        {"?_U", "operator new[]"},
        {"?_V", "operator delete[]"},
        {"?_E", "`vector deleting destructor'"},
        {"?_G", "`scalar deleting destructor'"},
    };
    enum { DESTRUCTOR = 1 }; /* it and the constructor before it are named after their class */
    size_t special = 0, length = 0;
    while (special < BL_COUNT(specials) && !skip(&rest, specials[special].code)) special++;
    bool is_special = special < BL_COUNT(specials);
    qualified_name p = {0};
    bool is_global = is_special && special > DESTRUCTOR && skip(&rest, "@");
    if (!is_global && !read_scopes(rest, &p)) return 0;

    for (size_t i = p.count; i--;) {
        append(p.scopes[i], out, size, &length);
        if (i || is_special) append(word_of("::"), out, size, &length);
    }
    if (is_special) append(word_of(specials[special].name), out, size, &length);
    if (special <= DESTRUCTOR) append(p.scopes[0], out, size, &length);
    return length;
}

size_t bl_undecorate(const char *name, size_t length, bool is_x86, char *out, size_t size) {
    word whole = {name, length}, rest = whole;
    size_t written = 0;
    if (skip(&rest, "??_C@")) return 0;
    if (skip(&rest, "?")) {
        written = undecorate_cpp(rest, out, size);
    } else if (is_x86 && (skip(&rest, "_") || skip(&rest, "@"))) {
        /* "_name", "_name@8" and "@name@8", by calling convention. */
        const char *end = memchr(rest.text, '@', rest.length);
        append((word){rest.text, end ? (size_t)(end - rest.text) : rest.length}, out, size,
               &written);
    }
    if (!written) append(whole, out, size, &written);
    return written;
}

/* The length of "f" in "f(int) const"; or of the whole name, if it has no parameters. */
static size_t length_without_parameters(const char *name) {
    const char *at = strrchr(name, ')');
    for (int depth = 0; at && at > name; at--)
        if (!(depth += (*at == ')') - (*at == '('))) return (size_t)(at - name);
    return strlen(name);
}

size_t bl_demangle(const char *name, char out[static BL_LONGEST_SYMBOL]) {
    char *plain = strncmp(name, "_Z", 2) == 0 ? cplus_demangle_v3(name, DMGL_PARAMS) : NULL;
    if (!plain) return bl_undecorate(name, strlen(name), false, out, BL_LONGEST_SYMBOL);
    size_t length = 0;
    append((word){plain, length_without_parameters(plain)}, out, BL_LONGEST_SYMBOL, &length);
    free(plain);
    return length;
}
