/* Little-endian integers at any alignment. The caller has checked the bounds. */
#ifndef BL_BASE_BYTES_H
#define BL_BASE_BYTES_H

#include <stdint.h>

static inline uint16_t bl_u16(const uint8_t *bytes) {
    return (uint16_t)(bytes[0] | bytes[1] << 8);
}

static inline uint32_t bl_u32(const uint8_t *bytes) {
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static inline uint64_t bl_u64(const uint8_t *bytes) {
    return bl_u32(bytes) | (uint64_t)bl_u32(bytes + 4) << 32;
}

#endif
