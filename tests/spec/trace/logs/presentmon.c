/* Stands for PresentMon, run as: PROGRAM --etl_file TRACE --output_file CSV QUIET. It copies LOG.
 */
#include <stdio.h>
#include <string.h>

#ifndef LOG
#define QUIET "--no_console_stats"
#define LOG "log.csv"
#endif

int main(int argc, char **argv) {
    FILE *trace = argc == 6 && strcmp(argv[5], QUIET) == 0 ? fopen(argv[2], "rb") : NULL;
    if (!trace || fclose(trace) != 0 || !freopen(LOG, "rb", stdin) ||
        !freopen(argv[4], "wb", stdout))
        return 1;
    for (int byte; (byte = getchar()) != EOF;) putchar(byte);
    return 0;
}
