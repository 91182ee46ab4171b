#include "stats/ranks.h"

#include "stats/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Walks two sorted samples together, a run of equal values at a time. */
typedef struct {
    const double *a, *b;
    size_t a_count, b_count;
    size_t a_seen, b_seen; /* before the run */
    size_t a_tied, b_tied; /* in it */
} walk;

static bool next_run(walk *w) {
    size_t i = w->a_seen += w->a_tied, j = w->b_seen += w->b_tied;
    if (i == w->a_count && j == w->b_count) return false;
    double value = j == w->b_count || (i < w->a_count && w->a[i] < w->b[j]) ? w->a[i] : w->b[j];
    while (i < w->a_count && w->a[i] == value) i++;
    while (j < w->b_count && w->b[j] == value) j++;
    w->a_tied = i - w->a_seen;
    w->b_tied = j - w->b_seen;
    return true;
}

static double choose(size_t n, size_t k) {
    double ways = 1;
    for (size_t i = 1; i <= k; i++) ways = ways * (double)(n - k + i) / (double)i;
    return ways;
}

/* U is doubled throughout, so that a tie's half is whole. ways[k][u] counts the ways to give k of
 * the values so far to `a` and score u. Scores above the observed one are never needed. */
static bool exact_p(walk w, size_t score, double *p) {
    size_t width = score + 1;
    double *ways = calloc((w.a_count + 1) * width, sizeof *ways);
    if (!ways) return false;
    ways[0] = 1;
    while (next_run(&w)) {
        size_t seen = w.a_seen + w.b_seen, tied = w.a_tied + w.b_tied;
        size_t fewest = seen > w.b_count ? seen - w.b_count : 0;
        for (size_t k = (seen < w.a_count ? seen : w.a_count) + 1; k-- > fewest;) {
            for (size_t taken = 1; taken <= tied && k + taken <= w.a_count; taken++) {
                size_t gain = taken * (2 * (seen - k) + tied - taken);
                double picks = choose(tied, taken), *to = ways + (k + taken) * width;
                size_t beyond = gain + 2 * k * (seen - k) + 1; /* the best that k can score */
                for (size_t u = gain; u < width && u < beyond; u++)
                    to[u] += picks * ways[k * width + u - gain];
            }
        }
    }
    const double *complete = ways + w.a_count * width;
    double below = 0, all = choose(w.a_count + w.b_count, w.a_count);
    for (size_t u = 0; u < score; u++) below += complete[u];
    *p = fmin(1, 2 * fmin(below + complete[score], all - below) / all);
    free(ways);
    return true;
}

bool bl_u_test(double *a, size_t a_count, double *b, size_t b_count, bool exact, double *p) {
    bl_sort_doubles(a, a_count);
    bl_sort_doubles(b, b_count);
    const walk forward = {.a = a, .b = b, .a_count = a_count, .b_count = b_count};
    const walk backward = {.a = b, .b = a, .a_count = b_count, .b_count = a_count};
    size_t score = 0, middle = a_count * b_count;
    double ties = 0, n = (double)(a_count + b_count);
    for (walk w = forward; next_run(&w);) {
        double tied = (double)(w.a_tied + w.b_tied);
        score += w.a_tied * (2 * w.b_seen + w.b_tied);
        ties += tied * tied * tied - tied;
    }
    if (score == middle) {
        *p = 1;
        return true;
    }
    if (exact)
        return score < middle ? exact_p(forward, score, p)
                              : exact_p(backward, 2 * middle - score, p);

    double variance = (double)middle / 12 * (n + 1 - ties / (n * (n - 1)));
    double distance = fabs((double)score - (double)middle) / 2 - 0.5;
    *p = fmin(1, 2 * bl_normal_cdf(-distance / sqrt(variance)));
    return true;
}

size_t bl_count_distinct(double *a, size_t a_count, double *b, size_t b_count) {
    bl_sort_doubles(a, a_count);
    bl_sort_doubles(b, b_count);
    size_t runs = 0;
    for (walk w = {.a = a, .b = b, .a_count = a_count, .b_count = b_count}; next_run(&w);) runs++;
    return runs;
}

enum { MOST_EXACT_SIGNED = 200 };

/* cdf[w] is the chance that random signs give a sum of positive ranks of at most w. */
static void signed_rank_cdf(size_t n, double *cdf, size_t length) {
    if (n > MOST_EXACT_SIGNED) {
        double mean = (double)n * (double)(n + 1) / 4;
        double deviation = sqrt(mean * (double)(2 * n + 1) / 6);
        for (size_t w = 0; w < length; w++)
            cdf[w] = bl_normal_cdf(((double)w + 0.5 - mean) / deviation);
        return;
    }
    memset(cdf, 0, length * sizeof *cdf);
    cdf[0] = 1;
    for (size_t rank = 1; rank <= n; rank++)
        for (size_t w = length; w-- > 0;) cdf[w] = (cdf[w] + (w >= rank ? cdf[w - rank] : 0)) / 2;
    for (size_t w = 1; w < length; w++) cdf[w] += cdf[w - 1];
}

/* The statistic is also the number of pairs whose mean is positive, which gives the interval. */
bool bl_signed_rank_test(double *values, size_t count, double confidence, bl_shift *shift) {
    size_t pairs = count * (count + 1) / 2, made = 0, positive = 0, negative = 0;
    double *means = malloc((2 * pairs + 1) * sizeof *means), *cdf = means + pairs;
    if (!means) return false;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = i; j < count; j++) {
            double mean = means[made++] = (values[i] + values[j]) / 2;
            positive += mean > 0;
            negative += mean < 0;
        }
    }
    bl_sort_doubles(means, pairs);
    signed_rank_cdf(count, cdf, pairs + 1);

    size_t outside = 0;
    while (outside < pairs / 2 && 2 * cdf[outside] < 1 - confidence) outside++;
    *shift = (bl_shift){
        .p = fmin(1, 2 * cdf[pairs - (positive > negative ? positive : negative)]),
        .estimate = bl_quantile(means, pairs, 0.5),
        .low = outside ? means[outside - 1] : -INFINITY,
        .high = outside ? means[pairs - outside] : INFINITY,
    };
    free(means);
    return true;
}
