-- The events of the graphics session: those that benchlab reads, and those that PresentMon needs to
-- follow a frame to the screen. The graphics kernel's keyword 0x4000000000000000 stays off, because
-- on some versions of Windows it slows the machine.

---@class Provider
---@field name string
---@field guid string
---@field level integer
---@field keywords integer
---@field events table<string, integer> ids by name
---@field captures_state boolean? it is asked to list what exists already

local GRAPHICS_KERNEL = "802ec45a-1e99-4b83-9920-87c98277ba9d"
local DEVICE_RUNDOWN, CONTEXT_RUNDOWN = 29, 32

---@type Provider[]
-- stylua: ignore
return {
  { name = "DXGI", guid = "ca11c036-0102-4a2d-a6ad-f03cfed5d3c9", level = 0, keywords = 0x8000000000000002,
    events = { present_start = 42, present_stop = 43, overlay_present_start = 55, overlay_present_stop = 56 } },
  { name = "D3D9", guid = "783aca0a-790e-4d7f-8451-aa850511c6b9", level = 0, keywords = 0x8000000000000002,
    events = { present_start = 1, present_stop = 2 } },
  { name = "DxgKrnl", guid = GRAPHICS_KERNEL, level = 4, keywords = 0x8000841,
    events = {
      device_start = 27, device_stop = 28, device_rundown = DEVICE_RUNDOWN, node_metadata = 250,
      context_start = 30, context_stop = 31, context_rundown = CONTEXT_RUNDOWN,
      hardware_queue_start = 422, hardware_queue_rundown = 424, dma_packet_start = 175, dma_packet_done = 177,
      queue_packet_start = 178, queue_wait_packet_start = 244, queue_packet_stop = 180,
      present = 184, present_history_start = 171, present_history_detailed = 215, present_history_done = 172,
      blit = 166, blit_cancel = 501, flip = 168, overlay_flip = 252, independent_flip = 266,
      mmio_flip = 116, mmio_overlay_flip = 259, vsync = 17, overlay_vsync = 273, overlay_hsync = 382,
    } },
  { name = "Dwm-Core", guid = "9e9bba3c-2e38-40cb-99f4-9e8281425164", level = 5, keywords = 0x8000000000000081,
    events = {
      present_scheduled = 15, present_history_read = 64, surface_update = 196,
      flip_chain_pending = 69, flip_chain_complete = 70, flip_chain_dirty = 101,
    } },
  { name = "Win32k", guid = "8c416c79-d49b-4f01-a467-e56d3aa8234c", level = 4, keywords = 0x8000000400001000,
    events = { composition_token = 201, token_state = 301 } },
  { name = "Kernel-Process", guid = "22fb2cd6-0e7b-422b-a0c7-2fad1fd0e716", level = 4, keywords = 0x8000000000000010,
    events = { process_start = 1, process_stop = 2, process_rundown = 15 } },
  { name = "DxgKrnl, for the devices and contexts that exist", guid = GRAPHICS_KERNEL, level = 4, keywords = 0x841,
    events = { device_rundown = DEVICE_RUNDOWN, context_rundown = CONTEXT_RUNDOWN }, captures_state = true },
}
