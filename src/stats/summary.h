/* Descriptive statistics. All values must be finite, and there must be at least one. */
#ifndef BL_STATS_SUMMARY_H
#define BL_STATS_SUMMARY_H

#include <stdbool.h>
#include <stddef.h>

void bl_sort_doubles(double *values, size_t count);

/* Interpolates linearly at the rank share * (count - 1). */
double bl_quantile(const double *sorted, size_t count, double share);

typedef enum { BL_KEEP_OUTLIERS, BL_TRIM_OUTLIERS, BL_TRIM_SEVERE } bl_trimming;

typedef struct {
    size_t n, trimmed;
    double mean, median, min, max;
    double stddev; /* of a sample: it divides by n - 1 */
    double mad;    /* the median distance from the median, not scaled */
    double p1, p5, p25, p75, p95, p99, iqr, cv;
    /* Beyond Tukey's fences at 1.5 and 3 IQR, before trimming. Mild ones exclude severe ones. */
    size_t low_severe, low_mild, high_mild, high_severe;
} bl_summary;

/* Overwrites `values`. Fewer than four are never trimmed. */
bl_summary bl_summarize(double *values, size_t count, bl_trimming trimming);

/* The order statistics, from 0, that enclose the true median with the given confidence. False
 * when there are too few values for that. */
bool bl_median_interval(size_t count, double confidence, size_t *low, size_t *high);

double bl_normal_cdf(double z);
double bl_normal_quantile(double probability);

#endif
