#include "stats/summary.h"

#include <math.h>
#include <stdlib.h>

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

void bl_sort_doubles(double *values, size_t count) {
    enum { FEW = 32 };
    if (count > FEW) {
        qsort(values, count, sizeof *values, ascending);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        double value = values[i];
        size_t to = i;
        for (; to > 0 && values[to - 1] > value; to--) values[to] = values[to - 1];
        values[to] = value;
    }
}

double bl_quantile(const double *sorted, size_t count, double share) {
    double rank = share * (double)(count - 1);
    size_t below = (size_t)rank;
    if (below + 1 >= count) return sorted[count - 1];
    return sorted[below] + (rank - (double)below) * (sorted[below + 1] - sorted[below]);
}

static void count_outliers(const double *sorted, size_t count, bl_summary *s) {
    double q1 = bl_quantile(sorted, count, 0.25), q3 = bl_quantile(sorted, count, 0.75);
    double iqr = q3 - q1;
    for (size_t i = 0; i < count; i++) {
        if (sorted[i] < q1 - 3 * iqr)
            s->low_severe++;
        else if (sorted[i] < q1 - 1.5 * iqr)
            s->low_mild++;
        else if (sorted[i] > q3 + 3 * iqr)
            s->high_severe++;
        else if (sorted[i] > q3 + 1.5 * iqr)
            s->high_mild++;
    }
}

static void describe(double *sorted, size_t n, bl_summary *s) {
    s->n = n;
    s->min = sorted[0];
    s->max = sorted[n - 1];
    s->median = bl_quantile(sorted, n, 0.5);
    s->p1 = bl_quantile(sorted, n, 0.01);
    s->p5 = bl_quantile(sorted, n, 0.05);
    s->p25 = bl_quantile(sorted, n, 0.25);
    s->p75 = bl_quantile(sorted, n, 0.75);
    s->p95 = bl_quantile(sorted, n, 0.95);
    s->p99 = bl_quantile(sorted, n, 0.99);
    s->iqr = s->p75 - s->p25;

    /* Summing distances from the median keeps equal values' mean exact and their spread 0. */
    double sum = 0, squares = 0;
    for (size_t i = 0; i < n; i++) sum += sorted[i] - s->median;
    s->mean = s->median + sum / (double)n;
    for (size_t i = 0; i < n; i++) squares += (sorted[i] - s->mean) * (sorted[i] - s->mean);
    s->stddev = n > 1 ? sqrt(squares / (double)(n - 1)) : 0;
    s->cv = s->mean != 0 ? s->stddev / s->mean : 0;

    for (size_t i = 0; i < n; i++) sorted[i] = fabs(sorted[i] - s->median);
    bl_sort_doubles(sorted, n);
    s->mad = bl_quantile(sorted, n, 0.5);
}

bl_summary bl_summarize(double *values, size_t count, bl_trimming trimming) {
    bl_summary s = {0};
    bl_sort_doubles(values, count);
    count_outliers(values, count, &s);
    size_t low = 0, high = 0;
    if (trimming != BL_KEEP_OUTLIERS && count >= 4) {
        low = s.low_severe + (trimming == BL_TRIM_OUTLIERS ? s.low_mild : 0);
        high = s.high_severe + (trimming == BL_TRIM_OUTLIERS ? s.high_mild : 0);
    }
    s.trimmed = low + high;
    describe(values + low, count - s.trimmed, &s);
    return s;
}

double bl_normal_cdf(double z) {
    return erfc(-z / sqrt(2)) / 2;
}

double bl_normal_quantile(double probability) {
    double low = -40, high = 40;
    for (int i = 0; i < 64; i++) {
        double middle = (low + high) / 2;
        *(bl_normal_cdf(middle) < probability ? &low : &high) = middle;
    }
    return low;
}

/* The median lies between the ranks `left` and `right`, from 1, when the number of values below it
 * is in left..right-1, and that number is binomial. The choice of ranks is benchstat's. */
enum { MOST_EXACT = 30 };

static void exact_ranks(int n, double confidence, int *left, int *right) {
    double chance[MOST_EXACT + 2] = {ldexp(1, -n)};
    for (int k = 1; k <= n; k++) chance[k] = chance[k - 1] * (n - k + 1) / k;
    *left = n / 2;
    *right = *left + 1;
    for (double mass = chance[*left]; mass<confidence && * left> 0 && *right <= n;)
        mass += chance[*left - 1] >= chance[*right] ? chance[--*left] : chance[(*right)++];
}

static void normal_ranks(double n, double confidence, int *left, int *right) {
    double mean = n / 2, deviation = sqrt(n) / 2;
    double reach = -bl_normal_quantile((1 - confidence) / 2) * deviation;
    *left = (int)floor(mean - reach - 0.5) + 1;
    *right = (int)ceil(mean + reach - 0.5) + 1;
    double narrower = bl_normal_cdf((*right - 1.5 - mean) / deviation) -
                      bl_normal_cdf((*left - 0.5 - mean) / deviation);
    if (narrower >= confidence) --*right;
}

bool bl_median_interval(size_t count, double confidence, size_t *low, size_t *high) {
    int left, right;
    if (count <= MOST_EXACT)
        exact_ranks((int)count, confidence, &left, &right);
    else
        normal_ranks((double)count, confidence, &left, &right);
    *low = (size_t)left - 1;
    *high = (size_t)right - 1;
    return left >= 1 && (size_t)right <= count;
}
