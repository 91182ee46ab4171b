/* Two-sided tests on ranks. They may reorder their arguments, and fail only for lack of memory. */
#ifndef BL_STATS_RANKS_H
#define BL_STATS_RANKS_H

#include <stdbool.h>
#include <stddef.h>

/* The Mann-Whitney U test, with average ranks for ties. The exact p is twice the smaller tail of
 * the permutation distribution, given the ties; its cost grows with the fourth power of the sizes.
 * Otherwise p is the normal approximation, corrected for ties and for continuity. */
bool bl_u_test(double *a, size_t a_count, double *b, size_t b_count, bool exact, double *p);

/* How many different values two samples have between them. */
size_t bl_count_distinct(double *a, size_t a_count, double *b, size_t b_count);

typedef struct {
    double p;
    double estimate;  /* Hodges and Lehmann's: the median of the means of all pairs */
    double low, high; /* infinite when there are too few values for the confidence */
} bl_shift;

/* Wilcoxon's signed-rank test that the values centre on 0, with the interval that agrees with it.
 * It is exact up to 200 values; ties and zeros count against significance. */
bool bl_signed_rank_test(double *values, size_t count, double confidence, bl_shift *shift);

#endif
