#include "readers/etl/logfile.h"

#include "base/bytes.h"

#include <string.h>

enum { SYSTEM_HEADER = 32, SHORTEST_PAYLOAD = 272, LONGEST_PAYLOAD = 280, NAME_ROOM = 64 };
enum { WIDE_CPU = 0x20, COMPRESSED = 0x40, CIRCULAR_MODE = 0x2, XPRESS_HUFFMAN = 4 };
enum { MOST_EXPANSION = 100 };
enum { PERFORMANCE_COUNTER = 1, SYSTEM_TIME, CPU_CYCLES };

static int64_t unix_seconds(uint64_t filetime) {
    return filetime ? (int64_t)(filetime / 10000000) - 11644473600 : 0;
}

static bool set_clock(bl_etl_clock *clock, uint64_t zero, uint64_t frequency) {
    if (!frequency || frequency > 1000000000000) return false;
    __extension__ unsigned __int128 rest = 1000000000 % frequency;
    clock->zero = (int64_t)zero;
    clock->frequency = frequency;
    clock->whole = 1000000000 / frequency;
    clock->fraction = (uint64_t)((rest << 64) / frequency);
    clock->most_ticks = BL_FURTHEST_TIME / (int64_t)(clock->whole + 1);
    return true;
}

static bool is_wide_text(const uint8_t *units, const char *text) {
    for (; bl_u16(units) == (uint8_t)*text; units += 2)
        if (!*text++) return true;
    return false;
}

static const char *guess_format(const uint8_t *start, size_t size) {
    if (!size) return "it is empty";
    if (memcmp(start, "PK\3\4", 4) == 0) return "it is a zip archive: unpack it first";
    if (memcmp(start, "\x1f\x8b", 2) == 0) return "it is compressed with gzip: unpack it first";
    size_t text = 0;
    for (size_t i = 0; i < BL_MIN(size, 32); i++) text += start[i] >= ' ';
    return text >= 16 ? "for a frame log, use 'benchlab trace frames'"
                      : "record one with xperf, wpr or 'benchlab trace record'";
}

static bool read_header(bl_logfile *log, bl_error *error) {
    uint8_t start[BL_ETL_BUFFER_HEADER + SYSTEM_HEADER + LONGEST_PAYLOAD + NAME_ROOM] = {0};
    size_t size = bl_file_read(&log->file, 0, start, sizeof start);
    const uint8_t *record = start + BL_ETL_BUFFER_HEADER, *fields = record + SYSTEM_HEADER;
    bool is_header = (record[3] & 0xC0) == 0xC0 && (record[2] == 1 || record[2] == 2) &&
                     !bl_u16(record + 6) && bl_u16(record + 4) >= SYSTEM_HEADER + SHORTEST_PAYLOAD;
    if (!is_header)
        return bl_fail(error, "%s is not an .etl trace (%s)", log->path, guess_format(start, size));
    if (size < sizeof start - NAME_ROOM - 8)
        return bl_fail(error, "%s is cut off inside its header: copy it again", log->path);

    const uint8_t *after_pointers = fields + (record[2] == 2 ? 8 : 0);
    log->buffer_size = bl_u32(fields);
    log->major = fields[4];
    log->minor = fields[5];
    log->build = bl_u32(fields + 8);
    log->cpus = bl_u32(fields + 12);
    log->is_circular = bl_u32(fields + 32) & CIRCULAR_MODE;
    log->buffers_written = bl_u32(fields + 36);
    log->lost_events = bl_u32(fields + 48);
    log->booted_at = unix_seconds(bl_u64(after_pointers + 240));
    log->started_at = unix_seconds(bl_u64(after_pointers + 256));
    log->clock_type = (int)bl_u32(after_pointers + 264);
    log->lost_buffers = bl_u32(after_pointers + 268);
    log->is_simulated = is_wide_text(after_pointers + SHORTEST_PAYLOAD, "benchlab simulation");
    log->compression = bl_u16(start + 44);

    uint64_t frequency = log->clock_type == SYSTEM_TIME  ? 10000000
                         : log->clock_type == CPU_CYCLES ? bl_u32(fields + 52) * (uint64_t)1000000
                                                         : bl_u64(after_pointers + 248);
    if (!set_clock(&log->clock, bl_u64(record + 16), frequency))
        return bl_fail(error, "%s is damaged: its header gives no possible clock rate", log->path);
    if (log->cpus > BL_MOST_CPUS)
        return bl_fail(error, "%s claims %u CPUs, and the limit is %d", log->path, log->cpus,
                       BL_MOST_CPUS);
    if (log->buffer_size < sizeof start || log->buffer_size > BL_ETL_LARGEST_BUFFER)
        return bl_fail(error, "%s claims buffers of %u bytes, and the limit is %d MiB", log->path,
                       log->buffer_size, BL_ETL_LARGEST_BUFFER >> 20);
    return true;
}

bool bl_logfile_open(bl_logfile *log, const char *path, bl_error *error) {
    *log = (bl_logfile){.path = path};
    if (!bl_file_open(&log->file, path, error)) return false;
    if (read_header(log, error)) return true;
    bl_file_close(&log->file);
    return false;
}

/* Fills in a buffer from its header, if that could be one. Returns its size in the file, or 0. */
static uint32_t parse_buffer(const bl_logfile *log, const uint8_t *header, bl_etl_buffer *buffer) {
    uint32_t size = bl_u32(header), used = bl_u32(header + 48), flags = bl_u16(header + 52);
    /* Merging can leave buffers larger than the header says, and compressing can enlarge one. */
    uint32_t largest = BL_MAX(2 * log->buffer_size, 1 << 20);
    buffer->is_compressed = flags & COMPRESSED;
    if (size < BL_ETL_BUFFER_HEADER || size > largest || used < BL_ETL_BUFFER_HEADER ||
        used > (buffer->is_compressed ? largest : size))
        return 0;
    buffer->cpu = flags & WIDE_CPU ? bl_u16(header + 40) & (BL_MOST_CPUS - 1) : header[40];
    buffer->used = used - BL_ETL_BUFFER_HEADER;
    buffer->stored = buffer->is_compressed ? size - BL_ETL_BUFFER_HEADER : buffer->used;
    return size;
}

/* Compressed buffers can start at any byte, so after a damaged one the next is searched for. */
static uint64_t find_compressed_buffer(const bl_logfile *log, uint64_t offset) {
    uint8_t window[16384];
    for (size_t got;
         (got = bl_file_read(&log->file, offset, window, sizeof window)) > BL_ETL_BUFFER_HEADER;) {
        for (size_t i = 0; i < got - BL_ETL_BUFFER_HEADER; i++, offset++) {
            bl_etl_buffer buffer;
            const uint8_t *header = window + i;
            if (bl_u16(header + 52) >> 6 == 1 && bl_u16(header + 54) < 8 &&
                parse_buffer(log, header, &buffer) && buffer.stored &&
                buffer.used >= buffer.stored / 2)
                return offset;
        }
    }
    return log->file.size;
}

static bool check_compression(const bl_logfile *log, bl_error *error) {
    if (log->compression == BL_ETL_LZNT1 || log->compression == BL_ETL_XPRESS) return true;
    return bl_fail(
        error,
        "%s is compressed with %s, which benchlab cannot read: on Windows, write a plain "
        "copy with 'xperf -merge IN.etl OUT.etl'",
        log->path, log->compression == XPRESS_HUFFMAN ? "XPRESS Huffman" : "an unknown method");
}

bool bl_logfile_index(const bl_logfile *log, bl_etl_index *index, bl_error *error) {
    static const uint8_t zeros[BL_ETL_BUFFER_HEADER];
    uint32_t found = 0;
    uint64_t expanded = 0;
    bool compressed = false;
    for (uint64_t offset = 0, next; offset < log->file.size; offset = next) {
        uint8_t header[BL_ETL_BUFFER_HEADER];
        if (bl_file_read(&log->file, offset, header, sizeof header) < sizeof header) {
            index->cut_off = true;
            break;
        }
        bl_etl_buffer buffer = {.log = log, .offset = offset + sizeof header, .first = INT64_MAX};
        uint32_t size = parse_buffer(log, header, &buffer);
        found++;
        if (!size) {
            /* A file that was made at its full size has slots that were never used. */
            next = compressed ? find_compressed_buffer(log, offset + 1)
                              : (offset / log->buffer_size + 1) * log->buffer_size;
            if (compressed || memcmp(header + 4, zeros, sizeof zeros - 4) != 0)
                index->skipped_bytes += BL_MIN(next, log->file.size) - offset;
            continue;
        }
        if (buffer.is_compressed && !compressed && found == 2 && !check_compression(log, error))
            return false;
        compressed |= buffer.is_compressed && found == 2;
        expanded += buffer.used;
        if (expanded > BL_ETL_LARGEST_BUFFER + MOST_EXPANSION * log->file.size)
            return bl_fail(error, "%s claims to expand over %d times, as no real trace does",
                           log->path, MOST_EXPANSION);
        next = offset + size;
        index->cut_off |= next > log->file.size;
        if (buffer.used && !bl_array_add(&index->buffers, buffer)) return bl_out_of_memory(error);
    }
    index->cut_off |= found < log->buffers_written && !log->is_circular;
    return true;
}
