/* The events of DXGI, Direct3D 9 and the graphics kernel. */
#include "readers/etl/decoder.h"

#include <string.h>

static void add_present(bl_decoder *d, const bl_record *r, bl_present_event event) {
    if (!bl_capture_wants(d->capture, BL_PRESENT_EVENTS)) return;
    event.ts = bl_record_time(d, r);
    event.pid = r->pid;
    event.tid = r->tid;
    *bl_collect(d->out, BL_PRESENT_EVENTS, bl_present_event) = event;
}

static bool decode_present_start(bl_decoder *d, const bl_record *r, bl_present_api api) {
    enum { DXGI_PRESENT_TEST = 1 }; /* to Direct3D 9 this bit means something else */
    if (r->size < r->pointer + 4) return false;
    bool is_test = api == BL_API_DXGI && bl_u32(r->payload + r->pointer) & DXGI_PRESENT_TEST;
    d->out->counts[BL_N_PRESENTS] += !is_test;
    add_present(d, r,
                (bl_present_event){.swap_chain = bl_record_pointer(r, 0),
                                   .api = (uint8_t)api,
                                   .is_test = is_test});
    return true;
}

static bool decode_present_stop(bl_decoder *d, const bl_record *r, bl_present_api api) {
    enum {
        OCCLUDED = 0x087A0001,
        NO_DESKTOP = 0x087A0005,
        MODE_CHANGE = 0x087A0008,
        D3D9_OCCLUDED = 0x08760878
    };
    if (r->size < 4) return false;
    int32_t result = (int32_t)bl_u32(r->payload);
    bool dropped = result < 0 || result == OCCLUDED || result == NO_DESKTOP ||
                   result == MODE_CHANGE || result == D3D9_OCCLUDED;
    add_present(d, r, (bl_present_event){.api = (uint8_t)api, .returns = true, .dropped = dropped});
    return true;
}

static bool decode_kernel_present(bl_decoder *d, const bl_record *r) {
    if (r->size < 4 + r->pointer) return false;
    d->out->counts[BL_N_KERNEL_PRESENTS]++;
    add_present(d, r,
                (bl_present_event){.swap_chain = bl_record_pointer(r, 4), .api = BL_API_KERNEL});
    return true;
}

enum { ABSENT = 255 };

/* Where an event has its fields, with 8-byte pointers: the graphics kernel is never 32-bit on a
 * 64-bit system. A rundown's header names the recorder, not the owner. */
typedef struct {
    uint16_t id;
    uint8_t step, object, parent, number;
    bool from_owner;
} gpu_layout;

static const gpu_layout gpu_layouts[] = {
    {BL_DXGK_QUEUE_PACKET_START, BL_GPU_QUEUED, 0, ABSENT, 12, true},
    {BL_DXGK_QUEUE_PACKET_STOP, BL_GPU_DEQUEUED, 0, ABSENT, 12, false},
    {BL_DXGK_QUEUE_WAIT, BL_GPU_WAIT_QUEUED, 0, ABSENT, 8, false},
    {BL_DXGK_DMA_START, BL_GPU_DMA_STARTED, 0, ABSENT, 28, false},
    {BL_DXGK_DMA_INTERRUPT, BL_GPU_DMA_ENDED, 0, ABSENT, 20, false},
    {BL_DXGK_DEVICE_START, BL_GPU_DEVICE, 20, 8, ABSENT, false},
    {BL_DXGK_DEVICE_RUNDOWN, BL_GPU_DEVICE, 20, 8, ABSENT, false},
    {BL_DXGK_CONTEXT_START, BL_GPU_CONTEXT, 40, 0, 8, true},
    {BL_DXGK_CONTEXT_RUNDOWN, BL_GPU_CONTEXT, 40, 0, 8, false},
    {BL_DXGK_HARDWARE_QUEUE_START, BL_GPU_HARDWARE_QUEUE, 16, 0, ABSENT, false},
    {BL_DXGK_HARDWARE_QUEUE_RUNDOWN, BL_GPU_HARDWARE_QUEUE, 16, 0, ABSENT, false},
};

static bool has_field(const bl_record *r, size_t offset, size_t size) {
    return offset == ABSENT || offset + size <= r->size;
}

static bool decode_gpu(bl_decoder *d, const bl_record *r, const gpu_layout *layout) {
    enum { WAIT_PACKET = 4 };
    if (r->pointer != 8) return true;
    if (!has_field(r, layout->object, 8) || !has_field(r, layout->parent, 8) ||
        !has_field(r, layout->number, 4))
        return false;
    d->out->counts[BL_N_GPU_PACKETS] += layout->step == BL_GPU_QUEUED;
    if (!bl_capture_wants(d->capture, BL_GPU_EVENTS)) return true;
    bool waits = layout->step == BL_GPU_QUEUED && bl_u32(r->payload + 8) == WAIT_PACKET;
    *bl_collect(d->out, BL_GPU_EVENTS, bl_gpu_event) =
        (bl_gpu_event){bl_record_time(d, r),
                       bl_u64(r->payload + layout->object),
                       .parent = layout->parent == ABSENT ? 0 : bl_u64(r->payload + layout->parent),
                       .number = layout->number == ABSENT ? 0 : bl_u32(r->payload + layout->number),
                       .pid = layout->from_owner ? r->pid : BL_NO_ID,
                       .step = waits ? BL_GPU_WAIT_QUEUED : layout->step};
    return true;
}

bool bl_decode_graphics(bl_decoder *d, const uint8_t *provider, unsigned id, const bl_record *r) {
    static const uint8_t dxgi[] = BL_GUID(0xca11c036, 0x0102, 0x4a2d, 0xa6ad, 0xf03cfed5d3c9);
    static const uint8_t d3d9[] = BL_GUID(0x783aca0a, 0x790e, 0x4d7f, 0x8451, 0xaa850511c6b9);
    static const uint8_t kernel[] = BL_GUID(0x802ec45a, 0x1e99, 0x4b83, 0x9920, 0x87c98277ba9d);
    if (memcmp(provider, dxgi, 16) == 0) {
        if (id == BL_DXGI_PRESENT_START || id == BL_DXGI_OVERLAY_PRESENT_START)
            return decode_present_start(d, r, BL_API_DXGI);
        if (id == BL_DXGI_PRESENT_STOP || id == BL_DXGI_OVERLAY_PRESENT_STOP)
            return decode_present_stop(d, r, BL_API_DXGI);
    } else if (memcmp(provider, d3d9, 16) == 0) {
        if (id == BL_D3D9_PRESENT_START) return decode_present_start(d, r, BL_API_D3D9);
        if (id == BL_D3D9_PRESENT_STOP) return decode_present_stop(d, r, BL_API_D3D9);
    } else if (memcmp(provider, kernel, 16) == 0) {
        if (id == BL_DXGK_PRESENT) return decode_kernel_present(d, r);
        for (size_t i = 0; i < BL_COUNT(gpu_layouts); i++)
            if (gpu_layouts[i].id == id) return decode_gpu(d, r, &gpu_layouts[i]);
    }
    return true;
}
