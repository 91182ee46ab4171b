/* Numbers as spreadsheets write them in any country: 1234.5, 1.234,5, 1 234,5, 1'234.5, 1,2E+03. */
#include "readers/csv/csv.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* The length of a mark that can stand between thousands, or 0. */
static size_t group_mark(const char *c, const char *end) {
    if (*c == '.' || *c == ',' || *c == ' ' || *c == '\'') return 1;
    /* No-break spaces and the curly apostrophe, in Windows-1252 and then in UTF-8. */
    if (*c == '\xA0' || *c == '\x92') return 1;
    if (end - c >= 2 && memcmp(c, "\xC2\xA0", 2) == 0) return 2;
    bool is_wide =
        end - c >= 3 && (memcmp(c, "\xE2\x80\xAF", 3) == 0 || memcmp(c, "\xE2\x80\x99", 3) == 0);
    return is_wide ? 3 : 0;
}

static bool starts_group(const char *c, const char *end) {
    return end - c >= 3 && is_digit(c[0]) && is_digit(c[1]) && is_digit(c[2]) &&
           (end - c == 3 || !is_digit(c[3]));
}

typedef struct {
    char digits[48];
    size_t count;
    long exponent;
} decimal;

static const char *read_digits(const char *c, const char *end, decimal *number, bool is_fraction) {
    for (; c < end && is_digit(*c); c++) {
        bool fits = number->count < sizeof number->digits - 16;
        if (fits && (number->count || *c != '0')) number->digits[number->count++] = *c;
        number->exponent += is_fraction ? -fits : !fits;
    }
    return c;
}

static const char *read_exponent(const char *c, const char *end, decimal *number) {
    const char *digit = c + 1 + (c + 1 < end && (c[1] == '-' || c[1] == '+'));
    if (digit >= end || !is_digit(*digit)) return c;
    long exponent = 0;
    for (; digit < end && is_digit(*digit); digit++)
        exponent = BL_MIN(10 * exponent + (*digit - '0'), 9999);
    number->exponent += c[1] == '-' ? -exponent : exponent;
    return digit;
}

static const double powers[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

static double to_double(decimal *number) {
    for (; number->count && number->digits[number->count - 1] == '0'; number->count--)
        number->exponent++;
    if (!number->count) return 0;
    if (number->count > 15 || labs(number->exponent) > 15) {
        long exponent = BL_MAX(-99999, BL_MIN(number->exponent, 99999));
        snprintf(number->digits + number->count, 16, "e%ld", exponent);
        return strtod(number->digits, NULL);
    }
    /* Both numbers are exact, so this one operation rounds correctly. */
    double whole = 0;
    for (size_t i = 0; i < number->count; i++) whole = 10 * whole + (number->digits[i] - '0');
    return number->exponent < 0 ? whole / powers[-number->exponent]
                                : whole * powers[number->exponent];
}

/* Nearly every cell is a few digits around the decimal mark. NaN for any other. */
static double read_plain(const char *c, const char *end, char decimal_mark) {
    const char *start = c;
    int64_t whole = 0;
    for (; c < end && is_digit(*c); c++) whole = 10 * whole + (*c - '0');
    if (c == start || (c < end && *c != decimal_mark)) return NAN;
    const char *fraction = c += c < end;
    for (; c < end && is_digit(*c); c++) whole = 10 * whole + (*c - '0');
    return c == end ? (double)whole / powers[end - fraction] : NAN;
}

double bl_csv_number(const char *text, size_t length, char decimal_mark) {
    const char *end = text + length;
    double plain = length < BL_COUNT(powers) ? read_plain(text, end, decimal_mark) : NAN;
    if (!isnan(plain)) return plain;
    bool has_minus_sign = length >= 3 && memcmp(text, "\xE2\x88\x92", 3) == 0;
    bool negative = has_minus_sign || (length && *text == '-');
    const char *start = text + (has_minus_sign ? 3 : negative || (length && *text == '+'));

    decimal number = {.count = 0};
    const char *c = read_digits(start, end, &number, false);
    bool has_digits = c > start, can_group = has_digits && c - start <= 3 && *start != '0';
    for (size_t mark; can_group && c < end && *c != decimal_mark && (mark = group_mark(c, end)) &&
                      starts_group(c + mark, end);)
        c = read_digits(c + mark, end, &number, false);
    if (c < end && (*c == '.' || *c == ',')) {
        has_digits |= c + 1 < end && is_digit(c[1]);
        c = read_digits(c + 1, end, &number, true);
    }
    if (c < end && (*c == 'e' || *c == 'E')) c = read_exponent(c, end, &number);
    double value = has_digits && c == end ? to_double(&number) : NAN;
    return !isfinite(value) ? NAN : negative ? -value : value;
}
