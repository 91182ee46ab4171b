-- The likely causes of a slow frame, in the order in which they are tried. The first that matches is
-- the cause, and later ones are listed as also seen.
--
-- Your own file (rules.lua in the configuration folder, or --rules FILE) runs after this one and
-- needs to hold only differences:
--
--   rules.change "drivers" { limits = { share = 0.10 }, before = "contention" }
--   rules.remove "gpu_bound"
--   rules.extend { compilers = { "my_compiler.dll" } }
--
-- A `share` is a share of the frame's excess: how much longer it took than typical frames nearby,
-- less the wait for another refresh that being late brought with it.

local rules = require "benchlab.rules"
local units = require "benchlab.units"

local time = units.time

rules.clear()

-- Names match in any case, and * stands for any text.
-- stylua: ignore
rules.define {
  neighbours = 15,         -- frames on each side that say what is typical
  least_excess = 500000,   -- nanoseconds; a frame with less is not slow, and has no cause
  follow_share = 0.25,     -- waits are followed to their wakers when they are this much of the excess,
  least_share = 0.02,      -- and a thread is looked at when it has this much,
  most_followed = 16,      -- up to this many threads
  stream_share = 0.1,      -- a swap chain beside the busiest, with under this of its frames, is ignored
  period_repeats = 4,      -- a period needs this many stutters,
  period_tolerance = 0.02, -- whose gaps are within this of it, or within a typical frame,
  period_share = 0.8,      -- in this share of cases

  compositors = { "dwm.exe", "gamescope*", "kwin_*", "gnome-shell", "Xorg", "Xwayland" },
  sleep_reasons = { "DelayExecution", "WrDelayExecution", "sleep" },
  fault_reasons = { "PageIn", "WrPageIn", "page_fault" },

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
    "libvulkan_radeon.so", "libvulkan_intel.so", "radeonsi_dri.so", "libgallium*.so",
  },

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

---Whether an amount of time is enough of the frame's excess to explain it.
---@param frame Frame
---@param amount number?
---@param share number
---@return boolean
local function covers(frame, amount, share)
  local is_slow = frame.excess.dur >= rules.get "least_excess"
  return is_slow and amount ~= nil and amount > 0 and amount >= share * frame.excess.own
end

---@class Finding
---@field thread Subject the one with most
---@field amount integer in all the threads
---@field who string
---@field detail any what `measure` gave for that thread

---Adds something up over the render thread and those that it waited for, and gives it if that covers
---the share. What every frame does is not why this one was slow, so a typical frame's amount is
---taken off, and a thread's excess in `state` is the most that counts.
---@param frame Frame
---@param share number
---@param state string
---@param measure fun(thread: Subject): number, any
---@return Finding?
local function find(frame, share, state, measure)
  local found, least, most, threads = { amount = 0 }, rules.get "least_share", 0, 0
  for i = 0, #frame.chain do
    local thread = frame.chain[i] or frame
    local bound = thread.excess[state] or thread.excess.dur
    local amount, detail = 0, nil
    if covers(frame, bound, least) then
      amount, detail = measure(thread)
    end
    if thread.typical and covers(frame, amount, least) then
      amount = amount - measure(thread.typical)
    end
    amount = math.floor(math.min(amount, bound))
    if covers(frame, amount, least) then
      found.amount, threads = found.amount + amount, threads + 1
      if amount > most then
        most, found.thread, found.detail = amount, thread, detail
      end
    end
  end
  if not covers(frame, found.amount, share) then return nil end
  found.who = (found.thread == frame and "the render thread" or found.thread.name)
    .. (threads > 1 and " and " .. units.counted(threads - 1, "other") or "")
  return found
end

---@param path string?
---@return string?
local function file_name(path)
  return path and path:match "[^\\/]*$"
end

rules.add "hard_faults" {
  about = "a thread waited for memory to be read from disk",
  needs = { "faults" },
  limits = { share = 0.4 },
  hint = "More memory or fewer programs, if this is the page file; else load the data ahead of time.",
  test = function(frame, limit)
    -- From a fast disk or compressed memory, much of a fault is the kernel running, not a wait.
    local found = find(frame, limit.share, "dur", function(thread)
      local faulting = thread.faults:value "sum(dur or 0)"
      if faulting == 0 or not thread.ready then return faulting end
      return faulting
        - thread.states:where "state == 'ready'":during(thread.faults):value "sum(dur)"
    end)
    if not found then return end
    local files = found.thread.faults
      :group("file", "faults = count(), bytes = sum(bytes), time = sum(dur)")
      :sort "-time"
    local name = file_name(files[1].file)
    local says = "%s waited %s for hard faults in %s"
    return {
      at = found.thread,
      culprit = name,
      says = says:format(found.who, time(found.amount), name or "an unnamed file"),
      evidence = files:take(3),
    }
  end,
}

rules.add "disk_io" {
  about = "a thread waited for its own reads or writes",
  needs = { "disk", "states" },
  -- A wait is for a transfer that completes within `near` nanoseconds of its end.
  limits = { share = 0.4, near = 1000000 },
  hint = "Load on a thread that the frame does not wait for, or move the files to a faster disk.",
  test = function(frame, limit)
    local bindings = {
      is_sleep = rules.matcher "sleep_reasons",
      is_fault = rules.matcher "fault_reasons",
      near = limit.near,
    }
    local found = find(frame, limit.share, "dur", function(thread)
      if #thread.disk == 0 then return 0 end
      local waits = thread.states
        :where("state == 'waiting' and not $is_sleep(reason) and not $is_fault(reason)", bindings)
        :select("ts = stop + $near, dur", bindings)
        :asof(thread.disk:select "ts = stop, file, kind", { as = "done" })
        :where("ts - done.ts <= 2 * $near", bindings)
      -- Handing a small request to a fast disk takes about as long as waiting for it. That counts
      -- too, but no more than the waits do, since a thread can also work beside its requests.
      local waited = waits:value "sum(dur)"
      local handing = thread.states
        :where "state == 'running'"
        :during(thread.disk:where("dur <= $near", bindings))
        :value "sum(dur)"
      return waited + math.min(handing, waited), waits
    end)
    if not found then return end
    local files = found.detail
      :group("file = done.file, kind = done.kind", "waits = count(), time = sum(dur)")
      :sort "-time"
    local name = file_name(files[1].file)
    local says = "%s waited %s to %s %s"
    return {
      at = found.thread,
      culprit = name,
      says = says:format(found.who, time(found.amount), files[1].kind, name or "an unnamed file"),
      evidence = files:take(3),
    }
  end,
}

local INTERRUPT_TIME = "sum(nested and 0 or dur)"

rules.add "contention" {
  about = "a thread could have run, but its CPU was taken",
  needs = { "states" },
  limits = { share = 0.4 },
  hint = "Close or reschedule that program, or raise the game's priority.",
  test = function(frame, limit)
    local found = find(frame, limit.share, "ready", function(thread)
      return thread.ready - thread.delays:value(INTERRUPT_TIME)
    end)
    if not found then return end
    local holders = found.thread.holders:group("process", "time = sum(dur)"):sort "-time"
    local holder = holders[1] and holders[1].process
    local match = { at = found.thread, evidence = holders:take(3) }
    match.says = ("%s could have run for %s"):format(found.who, time(found.amount))
    if not holder or holder.pid == 0 then
      match.says = match.says .. (holder and " while the CPU was idle" or " but had no CPU")
      match.hint = frame.trace.info.quirks.some_processes
          and "Record the whole machine, as root, to see who had it."
        or "Check the thread's affinity, and whether cores are parked."
      return match
    end
    match.culprit = holder.name or tostring(holder)
    match.says = ("%s while %s held the CPU"):format(match.says, match.culprit)
    if holder == frame.thread.process then
      match.hint =
        "The game has more threads than CPUs: use fewer workers, or lower their priority."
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
  about = "DPCs and ISRs took a thread's CPU",
  needs = { "interrupts", "states" },
  limits = { share = 0.4 },
  test = function(frame, limit)
    local found = find(frame, limit.share, "dur", function(thread)
      -- Interrupts also keep a thread that is ready from getting the CPU.
      local is_delayed = covers(frame, thread.ready, rules.get "least_share")
      local delay = is_delayed and thread.delays:value(INTERRUPT_TIME) or 0
      return thread.interrupt + delay, delay > thread.interrupt and "delays" or "interruptions"
    end)
    if not found then return end
    local drivers = by_driver(found.thread[found.detail])
    local driver = drivers[1].module
    local served, device = rules.matcher "frameworks"(driver), rules.matcher "devices"(driver)
    local says = "DPCs and ISRs took %s from %s, most of it in %s"
    return {
      at = found.thread,
      culprit = driver,
      says = says:format(time(found.amount), found.who, driver),
      hint = served and ("%s works for other drivers: look at %s."):format(driver, served)
        or ("Update the driver of %s, or try without it."):format(device or "that device"),
      evidence = drivers:take(3),
    }
  end,
}

rules.add "shader_compile" {
  about = "a thread ran a shader compiler",
  needs = { "samples" },
  -- Where driver and compiler are one module, only a long stall nearly all in it counts.
  limits = { share = 0.4, driver_share = 0.8, driver_time = 20000000 },
  hint = "Compile pipelines ahead of time, and keep the shader cache; a driver update empties it.",
  test = function(frame, limit)
    local bindings = {
      is_compiler = rules.matcher "compilers",
      has_compiler = rules.matcher "drivers_with_compilers",
    }
    local found = find(frame, limit.share, "running", function(thread)
      local samples = thread.samples
      local each = thread.running and thread.running / math.max(#samples, 1)
        or frame.trace.info.sample_interval
        or 0
      local hits = samples:where("$is_compiler(module) or $has_compiler(module)", bindings)
      local long = #hits * each >= limit.driver_time
        and covers(frame, #hits * each, limit.driver_share)
      if #hits > 0 and not long then hits = hits:where("$is_compiler(module)", bindings) end
      return #hits * each, hits
    end)
    if not found then return end
    local modules = found.detail:group("module", "samples = count()"):sort "-samples"
    return {
      at = found.thread,
      culprit = modules[1].module,
      says = ("%s spent about %s compiling shaders in %s"):format(
        found.who,
        time(found.amount),
        modules[1].module
      ),
      evidence = modules:take(3),
    }
  end,
}

---@param thread Subject
---@return Table evidence what it ran, or else only for how long
---@return string? module the one with most samples
local function what_ran(thread)
  if not thread.trace:has "samples" or #thread.samples == 0 then
    return thread.states:group("state", "time = sum(dur)"):sort "-time"
  end
  local modules = thread.samples:group("module", "samples = count()"):sort "-samples"
  return modules:take(3), modules[1].module
end

rules.add "cpu_bound" {
  about = "the render thread itself had more to do",
  needs = { "states" },
  limits = { share = 0.4 },
  hint = "Profile those functions, and spread their work over frames or threads.",
  test = function(frame, limit)
    if not covers(frame, frame.excess.running, limit.share) then return end
    local evidence, module = what_ran(frame)
    local says = "the render thread ran for %s, %s more than usual%s"
    return {
      culprit = module,
      says = says:format(
        time(frame.running),
        time(frame.excess.running),
        module and ", mostly in " .. module or ""
      ),
      evidence = evidence,
    }
  end,
}

rules.add "gpu_bound" {
  about = "the GPU had more to do",
  needs = { "gpu" },
  limits = { share = 0.4, busy = 0.75 }, -- `busy` is of the frame, less a missed refresh
  hint = "Lower the resolution or the graphics settings.",
  test = function(frame, limit)
    if not covers(frame, frame.excess.gpu_busy, limit.share) then return end
    if frame.gpu_busy < limit.busy * (frame.dur - frame.excess.dur + frame.excess.own) then
      return
    end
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
  limits = { share = 0.4 },
  hint = "Speed up that thread's work, or start it earlier, or do not wait for it.",
  test = function(frame, limit)
    local busiest, total = nil, 0
    for _, thread in ipairs(frame.chain) do
      total = total + math.max(thread.excess.running, 0)
      if not busiest or thread.excess.running > busiest.excess.running then busiest = thread end
    end
    if not busiest or not covers(frame, total, limit.share) then return end
    local evidence, module = what_ran(busiest)
    local says = "the render thread waited %s for %s, which was busy%s"
    return {
      at = busiest,
      culprit = busiest.thread.name or busiest.thread.tid,
      says = says:format(
        time(total),
        busiest.name .. (busiest.excess.running < 0.8 * total and " among others" or ""),
        module and " in " .. module or ""
      ),
      evidence = evidence,
    }
  end,
}

rules.add "sleep" {
  about = "a thread slept for longer than usual",
  needs = { "states" },
  limits = { share = 0.4 },
  hint = "Sleep can overshoot to the next timer tick: use a high-resolution timer, or no sleep.",
  test = function(frame, limit)
    local bindings = { is_sleep = rules.matcher "sleep_reasons" }
    local found = find(frame, limit.share, "waiting", function(thread)
      local sleeps = thread.states:where("state == 'waiting' and $is_sleep(reason)", bindings)
      return sleeps:value "sum(dur)", sleeps
    end)
    if not found then return end
    return {
      at = found.thread,
      says = ("%s slept for %s more than usual"):format(found.who, time(found.amount)),
      evidence = found.detail:group(
        "reason",
        "sleeps = count(), time = sum(dur), longest = max(dur)"
      ),
    }
  end,
}

rules.add "waiting" {
  about = "any other wait",
  needs = { "states" },
  fallback = true,
  limits = { share = 0.4 },
  hint = "The section `waits` shows where it waited, if the trace has stacks.",
  test = function(frame, limit)
    if not covers(frame, frame.excess.waiting, limit.share) then return end
    local thread = frame
    for _, link in ipairs(frame.chain) do
      if covers(frame, link.excess.waiting, limit.share) then thread = link end
    end
    local wait = thread.waits[1]
    local waker = wait.waker and (wait.waker.name or tostring(wait.waker)) or wait.driver
    local says = "%s waited for %s more than usual, mostly on %s%s"
    return {
      at = thread,
      culprit = wait.reason,
      hint = thread == frame
          and wait.excess < wait.time
          and not wait.waker
          and "Every frame has this wait. If it is for vsync, the frame before was late, or the GPU was."
        or nil,
      says = says:format(
        thread == frame and "the render thread" or thread.name,
        time(thread.excess.waiting),
        wait.reason or "something unknown",
        waker and ", until " .. waker .. " woke it" or ""
      ),
      evidence = thread.states
        :where "state == 'waiting'"
        :group("reason, waker, driver", "waits = count(), time = sum(dur)")
        :sort "-time"
        :take(3),
    }
  end,
}
