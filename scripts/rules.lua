-- What counts as a hitch, and the likely causes of one.
--
-- A hitch's excess is the time that it took beyond typical frames nearby. benchlab follows the
-- render thread's waits to where that time went, and splits it into parts. Each rule claims the
-- parts that it knows, in the order below, so the particular causes come before the general ones.
-- A rule matches when its claim comes to its `share` of the excess, and the largest claim leads.
--
-- Your own file (rules.lua in the configuration folder, or --rules FILE) runs after this one and
-- needs to hold only differences:
--
--   rules.set { hitch_factor = 2 }
--   rules.change "drivers" { limits = { share = 0.05 }, before = "contention" }
--   rules.remove "gpu_bound"
--   rules.extend { compilers = { "my_compiler.dll" } }

local rules = require "benchlab.rules"
local units = require "benchlab.format.units"

local time = units.time

rules.clear()

-- Times are nanoseconds. Names match in any case, and * stands for any text.
-- stylua: ignore
rules.define {
  hitch_factor = 1.4,      -- a hitch takes this many times as long as is typical nearby,
  hitch_excess = 1.5e6,    -- and this much longer, since less is not felt,
  hitch_spreads = 6,       -- and where frames are uneven, this many times (third quartile - median) longer
  scene_factor = 1.3,      -- a pace that changes by this much for a second or so is another scene
  long_frame = 100e6,      -- three or more frames this long, close together,
  loading_time = 1.5e9,    -- that add up to this, are a loading screen
  pause_time = 4e9,        -- one frame this long is a pause
  freeze_time = 500e6,     -- this long from the last present to the end is a freeze

  neighbours = 8,          -- frames on each side that say what is typical
  least_excess = 500000,   -- a frame with less is not slow, and has no cause
  lead_share = 0.3,        -- unless one cause has this much of the excess, a frame is unexplained
  most_followed = 16,      -- how many threads deep a wait is followed
  follow_share = 0.25,     -- other threads are shown when they have this much of the excess,
  least_share = 0.02,      -- each that has this much
  time_slice = 8e6,        -- a thread that wakes on a busy CPU can wait this long for its turn
  stream_share = 0.1,      -- a swap chain beside the busiest, with under this of its frames, is ignored
  period_repeats = 4,      -- a period needs this many hitches,
  period_tolerance = 0.02, -- whose gaps are within this of it, or within a typical frame,
  period_share = 0.8,      -- in this share of cases
  refresh_rates = { 50, 60, 72, 75, 90, 100, 120, 144, 165, 170, 175, 180, 240, 280, 360, 480 },

  compositors = { "dwm.exe", "gamescope*", "kwin_*", "gnome-shell", "Xorg", "Xwayland" },
  recorders = { "perf", "perf_4.*", "perf_5.*", "benchlab", "benchlab.exe", "xperf.exe", "PresentMon*" },
  -- Processes that only pass requests on. A wait that one ends is followed to its client.
  relays = { "wineserver*", "dbus-daemon", "dbus-broker" },
  -- Threads that run another's graphics commands, and the module in which each polls for more.
  command_threads = { wined3d_cs = "wined3d.dll" },
  graphics_code = { "wined3d.dll", "d3d*.dll", "ddraw.dll", "dxgi.dll" },

  -- A wait for one of these reasons is its own cause, whoever ended it. They are spelt in full.
  sleep_reasons = { "DelayExecution", "WrDelayExecution", "sleep" },
  fault_reasons = { "PageIn", "WrPageIn", "page_fault" },
  disk_reasons = { "disk" },
  device_reasons = { "gpu_fence", "split_lock", "uninterruptible" },
  stop_reasons = { stopped = "signal", traced = "debugger", frozen = "cgroup" },
  -- A wait that one of these interrupts ends has timed out.
  timers = { "TIMER", "HRTIMER", "*_timer", "timer*" },

  kernel_code = { "[kernel]", "*.ko", "*.ko.*", "ntoskrnl.exe", "ntkrnl*.exe", "ntkrpamp.exe" },
  -- A sample in the kernel with one of these in its stack is work on a page fault, or on a file.
  fault_code = {
    "*!asm_exc_page_fault", "*!exc_page_fault", "*!do_page_fault", "*!do_mem_abort",
    "*!handle_mm_fault", "*!KiPageFault*", "*!MmAccessFault",
  },
  file_code = {
    "*!*_file_read_iter", "*!*_file_write_iter", "*!filemap_read", "*!*_sync_file", "*!*_file_fsync",
    "*!do_fsync", "*!vfs_fsync*", "*!page_cache_*", "*!submit_bio*", "*!NtReadFile",
    "*!NtWriteFile", "*!NtFlushBuffersFile*",
  },
  recorder_code = {
    "*!perf_swevent_event", "*!perf_swevent_overflow", "*!perf_trace_*", "*!perf_tp_event",
    "*!perf_event_*", "*!*__perf_sw_event", "*!perf_output_*", "*!perf_callchain_*", "*!Etwp*",
    "libbenchlab-*",
  },
  -- Frames in these are skipped when a wait is given its site.
  wait_code = {
    "ntoskrnl.exe", "ntkrnl*.exe", "ntkrpamp.exe", "hal.dll", "ntdll.dll", "kernelbase.dll",
    "kernel32.dll", "win32u.dll", "win32k*.sys", "wow64*.dll", "ucrtbase*.dll", "msvcrt.dll",
    "msvcp*.dll",
    "[kernel]", "*.ko", "*.ko.*", "[vdso]", "libc.so*", "libc-*.so", "libpthread*", "libstdc++.so*",
    "ntdll.so", "libbenchlab-*.so",
  },
  compilers = {
    "nvgpucomp*.dll", "igc32.dll", "igc64.dll", "d3dcompiler_*.dll", "dxcompiler.dll",
    "dxilconv.dll", "libnvidia-gpucomp.so*", "libnvidia-glvkspirv.so*", "libLLVM*.so*",
  },
  -- These hold a compiler beside the rest of a graphics driver.
  drivers_with_compilers = {
    "amdxc*.dll", "amdxx*.dll", "atidxx*.dll", "amdvlk*.dll", "atio6axx.dll",
    "libvulkan_radeon.so", "libvulkan_intel.so", "radeonsi_dri.so", "iris_dri.so", "libgallium*.so",
  },
  -- These draw on the CPU, so time in them is a compile only beside a compiler proper.
  software_drivers = { "swrast_dri.so", "libvulkan_lvp.so" },

  devices = {
    ["nvlddmkm.sys"] = "the NVIDIA GPU", ["amdkmdag.sys"] = "the AMD GPU",
    ["atikm*.sys"] = "the AMD GPU", ["igdkmd*.sys"] = "the Intel GPU",
    ["netwtw*.sys"] = "Intel Wi-Fi", ["rtwlane.sys"] = "Realtek Wi-Fi",
    ["athw*.sys"] = "Atheros Wi-Fi", ["mtkwl*.sys"] = "MediaTek Wi-Fi",
    ["e1d*.sys"] = "Intel Ethernet", ["e2f*.sys"] = "Intel Ethernet",
    ["rt640x64.sys"] = "Realtek Ethernet", ["stornvme.sys"] = "an NVMe disk",
    ["storahci.sys"] = "a SATA disk", ["iastor*.sys"] = "Intel RST storage",
    ["usb*.sys"] = "USB", ["hidclass.sys"] = "an input device", ["hdaudbus.sys"] = "audio",
    ["rtkvhd64.sys"] = "Realtek audio", ["bth*.sys"] = "Bluetooth",
    ["acpi.sys"] = "the firmware: battery, thermal or embedded controller",
    -- Linux names an interrupt after its handler.
    ["nvidia*"] = "the NVIDIA GPU", ["amdgpu*"] = "the AMD GPU", ["i915"] = "the Intel GPU",
    ["xe"] = "the Intel GPU", ["iwlwifi*"] = "Intel Wi-Fi", ["nvme*"] = "an NVMe disk",
    ["ahci*"] = "a SATA disk", ["xhci*"] = "USB", ["snd_hda*"] = "audio",
    ["acpi"] = "the firmware: battery, thermal or embedded controller",
  },
  -- These work for other drivers, so the user is never told to update or remove them.
  frameworks = {
    ["ntoskrnl.exe"] = "timers of any driver", ["dxgkrnl.sys"] = "the GPU",
    ["ndis.sys"] = "a network adapter, VPN or firewall", ["netio.sys"] = "a VPN or firewall",
    ["tcpip.sys"] = "network traffic", ["netadaptercx.sys"] = "a network adapter",
    ["storport.sys"] = "a disk", ["classpnp.sys"] = "a disk", ["fltmgr.sys"] = "a file filter",
    ["wdf01000.sys"] = "a device, most often a USB mouse, headset or controller",
    ["portcls.sys"] = "an audio device", ["ks.sys"] = "an audio or video device",
    -- Linux's soft interrupts.
    ["NET_RX"] = "network traffic", ["NET_TX"] = "network traffic", ["BLOCK"] = "a disk",
    ["IRQ_POLL"] = "a disk", ["TIMER"] = "timers of any driver", ["HRTIMER"] = "timers of any driver",
    ["HI"] = "a USB or audio device", ["TASKLET"] = "a USB, Wi-Fi or graphics device",
    ["RCU"] = "programs that open or start much", ["SCHED"] = "how many threads are running",
  },
}

---@param path string?
---@return string? name nil for a file that is known only by its inode
local function file_name(path)
  return path and not path:find "^%[inode" and path:match "[^\\/]*$" or nil
end

---@param claim Claim
---@return Table
local function by_state(claim)
  return claim.thread.states:group("state, reason", "time = sum(dur)"):sort "-time":take(3)
end

local STOPPED_BY = {
  signal = {
    "stopped by a signal",
    "Find what sends it SIGSTOP or SIGTSTP, such as a CPU limiter.",
  },
  debugger = { "held by a debugger", "Detach the debugger, tracer or sampling profiler." },
  cgroup = { "frozen or throttled by its cgroup", "Look at its CPU quota, and at what freezes it." },
}

rules.add "stopped" {
  about = "the game was stopped by a signal, a debugger or its cgroup",
  needs = { "states" },
  limits = { share = 0.1 },
  test = function(frame, limit)
    local stop_reason, is_sleep = rules.matcher "stop_reasons", rules.matcher "sleep_reasons"
    local function stopped_by(part)
      -- The old freezer leaves a sleeper as it is. Its only mark is a longer sleep that another
      -- process ends, which a signal can leave too.
      local is_thawed = frame.trace.words.system == "linux"
        and is_sleep(part.reason)
        and part.waker
        and part.waker.process ~= part.thread.process
      return stop_reason(part.reason) or (part.throttled or is_thawed) and "cgroup"
    end
    local claim = frame:claim(limit.share, stopped_by)
    if not claim then return end
    local culprit = claim:most(stopped_by)
    local how, hint = table.unpack(STOPPED_BY[culprit] or { "stopped by " .. culprit })
    local waker = claim:most "waker"
    if is_sleep(claim:most "reason") then
      how, hint =
        "in one sleep, most likely frozen by its cgroup,", hint .. " A signal can end a sleep too."
    end
    return {
      culprit = culprit,
      hint = hint,
      says = ("%s was %s for %s%s"):format(
        claim.who,
        how,
        time(claim.time),
        waker and (", until %s let it go on"):format(waker.process.name or waker) or ""
      ),
      evidence = function()
        return by_state(claim)
      end,
    }
  end,
}

rules.add "hard_faults" {
  about = "a thread waited for memory to be read from disk",
  needs = { "faults" },
  limits = { share = 0.1 },
  hint = {
    windows = "More memory or fewer programs, if this is the page file; else load the data ahead of time.",
    linux = "More memory or fewer programs, if this is swap; else load the data ahead of time.",
  },
  test = function(frame, limit)
    local is_fault = rules.matcher "fault_reasons"
    local claim = frame:claim(limit.share, function(part)
      return part.in_fault or is_fault(part.reason)
    end)
    if not claim then return end
    local files = function()
      return claim.thread.faults
        :group("file", "faults = count(), bytes = sum(bytes), time = sum(dur)")
        :sort "-time, -faults"
        :take(3)
    end
    local name = file_name(claim:most "file" or (files()[1] or {}).file)
    local says = "%s waited %s for hard faults in %s"
    return {
      culprit = name,
      says = says:format(claim.who, time(claim.time), name or "an unnamed file"),
      evidence = files,
    }
  end,
}

rules.add "disk_io" {
  about = "a thread waited for its own reads or writes",
  needs = { "disk", "states" },
  -- A wait is for a transfer that completes within `near` of its end.
  limits = { share = 0.1, near = 1000000 },
  hint = "Load and save on a thread that the frame does not wait for, or use a faster disk.",
  test = function(frame, limit)
    local is_disk, is_kernel = rules.matcher "disk_reasons", rules.matcher "kernel_code"
    local waited = 0
    for _, part in ipairs(frame.parts) do
      waited = waited + (part.transfer and part.left or 0)
    end
    -- On a fast disk, much of a request is the kernel running. Where no stack shows that, its
    -- time counts for no more than the waits do.
    local claim = frame:claim(limit.share, function(part)
      if part.transfer or is_disk(part.reason) then return true end
      if part.state ~= "running" or not frame.transfers[part.thread.tid] then return false end
      if part.activity then return part.activity == "file" end
      return (not part.module or is_kernel(part.module)) and waited
    end)
    if not claim then return end
    local own = frame.transfers[claim.thread.thread.tid] or {}
    local path, kind = claim:most "file" or own.file, claim:most "transfer" or own.kind
    local name = file_name(path)
    return {
      culprit = name,
      says = ("%s spent %s %s %s"):format(
        claim.who,
        time(claim.time),
        kind == "read" and "reading" or kind == "write" and "writing" or "waiting for",
        name or kind and "a file whose name was not recorded" or "the disk"
      ),
      evidence = function()
        return claim.thread.disk
          :group("file, kind", "waits = count(), time = sum(dur)")
          :sort "-time"
          :take(3)
      end,
    }
  end,
}

---A few samples more in one module than in another can be chance.
---@param frame Frame
---@param claim Claim
---@param field string|function
---@return string? module the one that has clearly most of a claim
local function leading_module(frame, claim, field)
  local module, most, next_most = claim:most(field)
  local sample = frame.trace.info.sample_interval or 1e6
  local is_clear = most >= 10 * sample or most - next_most >= 1.5 * sample
  return is_clear and most >= claim.time / 4 and module or nil
end

rules.add "soft_faults" {
  about = "a thread touched fresh memory, which the kernel had to find and clear",
  needs = { "samples" },
  limits = { share = 0.1 },
  hint = "Allocate and touch that memory ahead of time, or keep it in a pool.",
  test = function(frame, limit)
    -- The C library's memset and memcpy are slow on a page that is new, even after its fault.
    local faulting, is_library = {}, rules.matcher "wait_code"
    for _, part in ipairs(frame.parts) do
      if part.activity == "fault" and is_library(part.caller) then
        faulting[part.caller] = (faulting[part.caller] or 0) + part.left
      end
    end
    local claim = frame:claim(limit.share, function(part)
      return part.activity == "fault" and part.unusual or faulting[part.module]
    end)
    if not claim then return end
    local module = leading_module(frame, claim, "caller")
    local says = "%s spent about %s in page faults%s, as on first touching fresh memory"
    return {
      culprit = module,
      says = says:format(claim.who, time(claim.time), module and " of " .. module or ""),
      evidence = function()
        return claim.thread.work
          :where "activity == 'fault'"
          :group("module = caller", "samples = count()")
          :sort "-samples"
          :take(3)
      end,
    }
  end,
}

rules.add "contention" {
  about = "a thread could have run, but its CPU was taken",
  needs = { "states" },
  limits = { share = 0.1 },
  hint = "Close or reschedule that program, or raise the game's priority.",
  test = function(frame, limit)
    local is_recorder = rules.matcher "recorders"
    -- By name, since a build or a browser is many processes.
    local IDLE = {}
    local function holder_of(part)
      local process = part.holder and part.holder.process
      return process and (process.pid == 0 and IDLE or process.name or tostring(process))
    end
    local claim = frame:claim(limit.share, function(part)
      return part.state == "ready" and not (part.holder and is_recorder(part.holder.process.name))
    end)
    if not claim then return end
    -- A newcomer also pushes the thread behind a load that it would otherwise take turns with.
    local holder, held = claim:most(function(part)
      return not part.usual_holder and holder_of(part)
    end)
    if held < claim.time / 4 then
      holder, held = claim:most(holder_of)
    end
    local match = {
      says = ("%s could have run for %s more"):format(claim.who, time(claim.time)),
      evidence = function()
        return claim.thread.holders:group("process", "time = sum(dur)"):sort "-time":take(3)
      end,
    }
    if not holder or held < claim.time / 4 and frame.trace.info.quirks.some_processes then
      match.says = match.says .. " but had no CPU; the capture does not say who had it"
      match.hint = rules.advice_to_record(frame.trace)
    elseif holder == IDLE then
      match.says = match.says .. " while the CPU was idle"
      match.hint = "Check the thread's affinity, and the settings that save power."
    else
      match.culprit = holder
      match.says = ("%s while %s held the CPU"):format(match.says, match.culprit)
      match.hint = holder == frame.thread.process.name
          and "The game has more threads than CPUs: use fewer workers, or lower their priority."
        or nil
    end
    return match
  end,
}

---Each driver's calls, with their time less that of the ISRs on top of them.
---@param calls Table
---@return Table
local function by_driver(calls)
  local on_top = calls
    :where "nested"
    :asof(calls:where "not nested", { as = "under", on = "cpu" })
    :group("module = under.module", "time = sum(dur)")
  return calls
    :group("module", "calls = count(), time = sum(dur), longest = max(dur)")
    :join(on_top, { as = "on_top", on = "module" })
    :select "module, calls, time = time - (on_top.time or 0), longest"
    :sort "-time"
end

rules.add "drivers" {
  about = "interrupts took a thread's CPU",
  needs = { "interrupts", "states" },
  limits = { share = 0.1 },
  test = function(frame, limit)
    local claim = frame:claim(limit.share, function(part)
      return part.state == "interrupt"
    end)
    if not claim then return end
    -- Interrupts also keep a thread that is ready from getting the CPU.
    local drivers =
      by_driver(claim.thread[claim:most "reason" == "ready" and "delays" or "interruptions"])
    if #drivers == 0 then return end
    local driver = drivers[1].module
    local served, device = rules.matcher "frameworks"(driver), rules.matcher "devices"(driver)
    local says = "%s took %s from %s, most of it in %s"
    return {
      culprit = driver,
      says = says:format(
        frame.trace.words.interrupts,
        time(claim.time),
        claim.who:gsub(",$", ""),
        driver
      ),
      hint = served and ("%s works for other drivers: look at %s."):format(driver, served)
        or ("Update the driver of %s, or try without it."):format(device or "that device"),
      evidence = drivers:take(3),
    }
  end,
}

---@param claim Claim
---@return Table evidence what its thread ran, or else only for how long
local function what_ran(claim)
  local thread = claim.thread
  if not thread.trace:has "samples" or #thread.samples == 0 then
    return thread.states:group("state", "time = sum(dur)"):sort "-time"
  end
  return thread.work:group("module", "samples = count()"):sort "-samples":take(3)
end

rules.add "shader_compile" {
  about = "a thread ran a shader compiler",
  needs = { "samples" },
  -- Where driver and compiler are one module, that module counts beside a compiler proper, or else
  -- only in a long stall that is nearly all in it.
  limits = { share = 0.1, driver_share = 0.8, driver_time = 20000000 },
  hint = "Compile pipelines ahead of time, and keep the shader cache; a driver update empties it.",
  test = function(frame, limit)
    local is_compiler, has_compiler =
      rules.matcher "compilers", rules.matcher "drivers_with_compilers"
    local is_software = rules.matcher "software_drivers"
    local function unusual_in(is_listed)
      local total = 0
      for _, part in ipairs(frame.parts) do
        total = total + (is_listed(part.module) and part.unusual or 0)
      end
      return total
    end
    local in_compiler, in_driver = unusual_in(is_compiler), unusual_in(has_compiler)
    local is_beside = in_compiler >= (in_driver + unusual_in(is_software)) / 2
    local is_alone = in_driver >= math.max(limit.driver_time, limit.driver_share * frame.excess.dur)
    local function module_of(part)
      local counts = is_compiler(part.module)
        or (is_beside or is_alone) and has_compiler(part.module)
        or is_beside and is_software(part.module)
      return counts and part.module
    end
    local claim = frame:claim(limit.share, function(part)
      return module_of(part) and part.unusual
    end)
    if not claim then return end
    local module = claim:most(module_of)
    local says = is_beside and "%s spent about %s compiling shaders in %s"
      or "%s spent about %s in the driver %s, most likely compiling shaders, though a large upload looks the same"
    return {
      culprit = module,
      says = says:format(claim.who, time(claim.time), module),
      evidence = function()
        return what_ran(claim)
      end,
    }
  end,
}

---@param claim Claim
---@return string
local function same_mix(claim)
  local unusual, modules = 0, 0
  for _, part in ipairs(claim.parts) do
    unusual, modules =
      unusual + (part.unusual or 0), modules + (part.module and part.usual > 0 and 1 or 0)
  end
  return modules > 1
      and unusual < claim.time / 3
      and "; the mix of code is as usual, so it did more of the same, or its CPU was slower"
    or ""
end

---@param frame Frame
---@param claim Claim
---@param thread Row
---@return string words on where the thread ran, or on why that is not known
---@return string? module
---@return string? hint
local function where_it_ran(frame, claim, thread)
  local trace = frame.trace
  local _, unsampled = claim:most(function(part)
    return not part.module
  end)
  local is_unsampled = unsampled > math.max(claim.time / 2, 4 * (trace.info.sample_interval or 1e6))
  if not trace:has "samples" then
    return "; without samples, the capture does not say where", nil, rules.advice_to_record(trace)
  elseif is_unsampled and trace.info.quirks.user_code_only then
    return "; most of that was in the kernel, which was not sampled: page faults and cached reads look alike there",
      nil,
      rules.advice_to_record(trace)
  elseif is_unsampled then
    return "; hardly a sample was taken, so the machine itself may have stalled",
      nil,
      "Look at the firmware or, in a virtual machine, at the host."
  end
  local module = leading_module(frame, claim, function(part)
    return part.thread.name == thread.name and part.module
  end)
  if not module then return "; the samples are too few, or too spread, to name a module" end
  local caller = rules.matcher "kernel_code"(module) and leading_module(frame, claim, "caller")
  return ", mostly in " .. module .. (caller and ", called from " .. caller or "") .. same_mix(
    claim
  ),
    module
end

---@param part Part
---@return boolean
local function is_work(part)
  return part.state == "running" and part.activity ~= "recorder"
end

rules.add "cpu_bound" {
  about = "the render thread itself had more to do",
  needs = { "states" },
  limits = { share = 0.1 },
  hint = "Profile those functions, and spread their work over frames or threads.",
  test = function(frame, limit)
    local claim = frame:claim(limit.share, function(part)
      return is_work(part) and part.thread == frame.thread
    end)
    if not claim then return end
    local where, module, hint = where_it_ran(frame, claim, frame.thread)
    return {
      culprit = module,
      hint = hint,
      says = ("the render thread ran for %s more than usual%s"):format(time(claim.time), where),
      evidence = function()
        return what_ran(claim)
      end,
    }
  end,
}

rules.add "gpu_bound" {
  about = "the GPU had more to do",
  needs = { "gpu" },
  limits = { share = 0.1, busy = 0.5 }, -- `busy` is of the frame, less a missed refresh
  hint = "Lower the resolution or the graphics settings.",
  test = function(frame, limit)
    local more, is_sleep = frame.excess.gpu_busy, rules.matcher "sleep_reasons"
    local length = math.min(frame.dur - frame.excess.dur + frame.excess.own, frame.dur)
    if not more or frame.gpu_busy < limit.busy * length then return end
    local claim = frame:claim(limit.share, function(part)
      local is_wait = part.state == "waiting" and not is_sleep(part.reason)
        or part.state == "unknown"
      local amount = is_wait and math.min(part.left, more) or 0
      more = more - amount
      return amount
    end)
    if not claim then return end
    return {
      says = ("the GPU was busy for %s, %s more than usual"):format(
        time(frame.gpu_busy),
        time(frame.excess.gpu_busy)
      ),
      evidence = {
        {
          gpu_busy = time(frame.gpu_busy),
          of_the_frame = units.percent(frame.gpu_busy / frame.dur),
        },
      },
    }
  end,
}

rules.add "blocked" {
  about = "the render thread waited for another, which was simply busy",
  needs = { "states", "ready" },
  limits = { share = 0.1 },
  hint = "Speed up that thread's work, or start it earlier, or do not wait for it.",
  test = function(frame, limit)
    local claim = frame:claim(limit.share, function(part)
      return is_work(part) and part.thread ~= frame.thread
    end)
    if not claim then return end
    -- The threads of a pool have one name, or differ by a number.
    local function family_of(part)
      return (part.thread.name or tostring(part.thread.tid)):match "^(.-%D)%d*$" or part.thread.tid
    end
    local family = claim:most(family_of)
    local thread, own_time = claim:most(function(part)
      return family_of(part) == family and part.thread
    end)
    local at = frame:link(thread)
    local is_own = thread.process == frame.thread.process or thread.process.name == thread.name
    local took_cpu = frame.waiting < claim.time / 4 and frame.ready > claim.time / 2
    return {
      at = at,
      culprit = thread.name or thread.tid,
      hint = took_cpu and "Speed up that thread's work, or give it another CPU." or nil,
      says = ("the render thread %s %s%s%s, which ran for %s more than usual%s"):format(
        took_cpu and "gave up its CPU to" or "waited for",
        at.name,
        is_own and "" or (" of %s"):format(thread.process),
        own_time < 0.8 * claim.time and " and others" or "",
        time(claim.time),
        (where_it_ran(frame, claim, thread))
      ),
      evidence = function()
        return what_ran(claim)
      end,
    }
  end,
}

---Wine has no sleep of its own: Sleep is a `select` with no files, and a timer or a wait that times
---out is ended by wineserver.
---@param frame Frame
---@param part Part
---@return boolean?
local function is_sleep_in_wine(frame, part)
  return (part.timed_out or part.endless and part.reason == "poll")
    and frame.trace:has_module(part.thread.process, "ntdll.so")
end

rules.add "sleep" {
  about = "a thread slept for longer than usual",
  needs = { "states" },
  limits = { share = 0.1 },
  hint = {
    windows = "Sleep can overshoot to the next timer tick: use a high-resolution timer, or no sleep.",
    linux = "Find the sleep or the timeout in that thread, and shorten it or move it off the frame.",
  },
  test = function(frame, limit)
    local is_sleep = rules.matcher "sleep_reasons"
    local claim = frame:claim(limit.share, function(part)
      return part.state == "waiting" and (is_sleep(part.reason) or is_sleep_in_wine(frame, part))
    end)
    if not claim then return end
    return {
      says = ("%s slept for %s more than usual"):format(claim.who, time(claim.time)),
      evidence = function()
        return claim.thread.states
          :where("state == 'waiting' and reason == $reason", { reason = claim:most "reason" })
          :group("reason", "sleeps = count(), time = sum(dur), longest = max(dur)")
      end,
    }
  end,
}

rules.add "waiting" {
  about = "any other wait",
  needs = { "states" },
  limits = { share = 0.1 },
  hint = "The section `waits` shows where it waited, if the trace has stacks.",
  test = function(frame, limit)
    local claim = frame:claim(limit.share, function(part)
      return part.state == "waiting"
    end)
    if not claim then return end
    local part = claim.parts[1]
    local match = {
      culprit = part.reason,
      says = ("%s waited for %s more than usual"):format(claim.who, time(claim.time)),
      evidence = function()
        return claim.thread.states
          :where "state == 'waiting'"
          :group("reason, waker, driver", "waits = count(), time = sum(dur)")
          :sort "-time"
          :take(3)
      end,
    }
    if not part.reason then
      match.says = match.says
        .. "; the capture does not say for what: a sleep, a lock, the disk and a stop look alike in it"
      match.hint = rules.advice_to_record(frame.trace)
      return match
    end
    local waker = part.waker and (part.waker.name or tostring(part.waker)) or part.driver
    match.says = ("%s, mostly on %s%s"):format(
      match.says,
      part.reason,
      part.endless and ", and nothing woke it"
        or part.timed_out and ", until that timed out"
        or waker and ", until " .. waker .. " woke it"
        or ""
    )
    local device = part.driver
      and (rules.matcher "frameworks"(part.driver) or rules.matcher "devices"(part.driver))
    if part.usual > 0 and (part.reason == "gpu_fence" or device and device:find "GPU") then
      match.hint =
        "Every frame has this wait. If it is for vsync, the frame before was late, or the GPU was."
    end
    return match
  end,
}
