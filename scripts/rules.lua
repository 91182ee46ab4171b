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
-- A `share` is a share of the frame's excess: how much longer it took than typical frames nearby.

local rules = require "benchlab.rules"
local units = require "benchlab.units"

local time = units.time

rules.clear()

-- Names match in any case, and * stands for any text.
-- stylua: ignore
rules.define {
  neighbours = 15,         -- frames on each side that say what is typical
  least_excess = 500000,   -- nanoseconds; a frame with less is not slow, and has no cause
  follow_share = 0.25,     -- a wait is followed to its waker when it is this much of the excess
  follow_depth = 8,        -- through this many threads at most
  stream_share = 0.1,      -- a swap chain with less than this of the busiest one's frames is ignored
  period_repeats = 4,      -- a period needs this many stutters,
  period_tolerance = 0.02, -- whose gaps are within this of it, or within a typical frame,
  period_share = 0.8,      -- in this share of cases

  compositors = { "dwm.exe" },
  sleep_reasons = { "DelayExecution", "WrDelayExecution" },
  fault_reasons = { "PageIn", "WrPageIn" },

  -- Frames in these are skipped when a wait is given its site.
  wait_code = {
    "ntoskrnl.exe", "ntkrnl*.exe", "ntkrpamp.exe", "hal.dll", "ntdll.dll", "kernelbase.dll",
    "kernel32.dll", "win32u.dll", "win32k*.sys", "wow64*.dll", "ucrtbase*.dll", "msvcrt.dll",
    "msvcp*.dll",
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
  },
  -- These work for other drivers, so the user is never told to update or remove them.
  frameworks = {
    ["ntoskrnl.exe"] = "timers of any driver", ["dxgkrnl.sys"] = "the GPU",
    ["ndis.sys"] = "a network adapter, VPN or firewall", ["netio.sys"] = "a VPN or firewall",
    ["tcpip.sys"] = "network traffic", ["netadaptercx.sys"] = "a network adapter",
    ["storport.sys"] = "a disk", ["classpnp.sys"] = "a disk", ["fltmgr.sys"] = "a file filter",
    ["wdf01000.sys"] = "a device, most often a USB mouse, headset or controller",
    ["portcls.sys"] = "an audio device", ["ks.sys"] = "an audio or video device",
  },
}

---Whether an amount of time is enough of the frame's excess to explain it.
---@param frame Frame
---@param amount number?
---@param share number
---@return boolean
local function covers(frame, amount, share)
  local excess = frame.excess.dur
  return amount ~= nil and excess >= rules.get "least_excess" and amount >= share * excess
end

---Of the render thread and those that it waited for, the one with most of something, if that covers
---the share. What every frame does is not why this one was slow, so a typical frame's amount is
---taken off, and the thread's excess in `state` is the most that counts.
---@param frame Frame
---@param share number
---@param state string
---@param measure fun(thread: Subject): number, any
---@return Subject? thread
---@return number amount
---@return any detail
local function worst(frame, share, state, measure)
  local best, most, best_detail = nil, 0, nil
  for i = 0, #frame.chain do
    local thread = frame.chain[i] or frame
    local bound = thread.excess[state] or thread.excess.dur
    if covers(frame, bound, share) then
      local amount, detail = measure(thread)
      if thread.typical and covers(frame, amount, share) then
        amount = amount - measure(thread.typical)
      end
      amount = math.min(amount, bound)
      if amount > most then
        best, most, best_detail = thread, amount, detail
      end
    end
  end
  return covers(frame, most, share) and best or nil, math.floor(most), best_detail
end

---@param frame Frame
---@param thread Subject
---@return string
local function who(frame, thread)
  return thread == frame and "the render thread" or thread.name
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
    local thread, amount = worst(frame, limit.share, "waiting", function(thread)
      return thread.faults:value "sum(dur)"
    end)
    if not thread then return end
    local files = thread.faults
      :group("file", "faults = count(), bytes = sum(bytes), time = sum(dur)")
      :sort "-time"
    local name = file_name(files[1].file)
    local says = "%s waited %s for %s in %s"
    return {
      at = thread,
      culprit = name,
      says = says:format(
        who(frame, thread),
        time(amount),
        units.counted(#thread.faults, "hard fault"),
        name or "an unnamed file"
      ),
      evidence = files:take(3),
    }
  end,
}

rules.add "disk_io" {
  about = "a thread waited for its own reads or writes",
  needs = { "disk", "states" },
  limits = { share = 0.4 },
  hint = "Load on a thread that the frame does not wait for, or move the files to a faster disk.",
  test = function(frame, limit)
    local bindings =
      { is_sleep = rules.matcher "sleep_reasons", is_fault = rules.matcher "fault_reasons" }
    local thread, amount, transfers = worst(frame, limit.share, "waiting", function(thread)
      if #thread.disk == 0 then return 0 end
      -- A transfer that merely runs beside a sleep, or a wait for a sibling, held nothing up.
      local waits = thread.states:where(
        "state == 'waiting' and waker.process ~= process and not $is_sleep(reason) and not $is_fault(reason)",
        bindings
      )
      local awaited = thread.disk:during(waits)
      return awaited:value "sum(dur)", awaited
    end)
    if not thread then return end
    local files = transfers
      :group("file, kind", "requests = count(), bytes = sum(bytes), time = sum(dur)")
      :sort "-time"
    local name = file_name(files[1].file)
    return {
      at = thread,
      culprit = name,
      says = ("%s waited %s to %s %s"):format(
        who(frame, thread),
        time(amount),
        files[1].kind,
        name or "an unnamed file"
      ),
      evidence = files:take(3),
    }
  end,
}

rules.add "contention" {
  about = "a thread could have run, but its CPU was taken",
  needs = { "states" },
  limits = { share = 0.4 },
  hint = "Close or reschedule that program, or raise the game's priority.",
  test = function(frame, limit)
    local thread, amount = worst(frame, limit.share, "ready", function(thread)
      return thread.ready - thread.delays:value "sum(nested and 0 or dur)"
    end)
    if not thread then return end
    local holders = thread.holders:group("process", "time = sum(dur)"):sort "-time"
    local holder = holders[1] and holders[1].process
    local match = { at = thread, evidence = holders:take(3) }
    match.says = ("%s was ready for %s"):format(who(frame, thread), time(amount))
    if not holder or holder.pid == 0 then
      match.says = match.says .. (holder and " while its CPU was idle" or " without a CPU")
      match.hint = "Check the thread's affinity, and whether cores are parked."
      return match
    end
    match.culprit = holder.name or tostring(holder)
    match.says = ("%s while %s held its CPU"):format(match.says, match.culprit)
    if holder == frame.thread.process then
      match.hint =
        "The game runs more threads than it has CPUs: use fewer workers, or lower their priority."
    end
    return match
  end,
}

rules.add "drivers" {
  about = "DPCs and ISRs took a thread's CPU",
  needs = { "interrupts", "states" },
  limits = { share = 0.4 },
  test = function(frame, limit)
    local thread, amount = worst(frame, limit.share, "dur", function(thread)
      -- Interrupts also keep a thread that is ready from getting the CPU.
      if not covers(frame, thread.interrupt + thread.ready, limit.share) then
        return thread.interrupt
      end
      return thread.interrupt + thread.delays:value "sum(nested and 0 or dur)"
    end)
    if not thread then return end
    local calls = thread.interrupt >= amount / 2 and thread.interruptions or thread.delays
    local drivers =
      calls:group("module", "calls = count(), time = sum(dur), longest = max(dur)"):sort "-time"
    local driver = drivers[1].module
    local served, device = rules.matcher "frameworks"(driver), rules.matcher "devices"(driver)
    return {
      at = thread,
      culprit = driver,
      says = ("DPCs and ISRs took %s from %s, most of it in %s"):format(
        time(amount),
        who(frame, thread),
        driver
      ),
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
    local thread, amount, hits = worst(frame, limit.share, "running", function(thread)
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
    if not thread then return end
    local modules = hits:group("module", "samples = count()"):sort "-samples"
    return {
      at = thread,
      culprit = modules[1].module,
      says = ("%s spent about %s compiling shaders in %s"):format(
        who(frame, thread),
        time(amount),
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
  limits = { share = 0.4, busy = 0.75 }, -- `busy` is a share of the whole frame
  hint = "Lower the resolution or the graphics settings.",
  test = function(frame, limit)
    if not covers(frame, frame.excess.gpu_busy, limit.share) then return end
    if frame.gpu_busy < limit.busy * frame.dur then return end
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
    local says = "the render thread waited for %s, which ran for %s%s"
    return {
      at = busiest,
      culprit = busiest.thread.name or busiest.thread.tid,
      says = says:format(
        busiest.name,
        time(busiest.running),
        module and ", mostly in " .. module or ""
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
    local thread, amount, sleeps = worst(frame, limit.share, "waiting", function(thread)
      local sleeps = thread.states:where("state == 'waiting' and $is_sleep(reason)", bindings)
      return sleeps:value "sum(dur)", sleeps
    end)
    if not thread then return end
    return {
      at = thread,
      says = ("%s slept for %s more than usual"):format(who(frame, thread), time(amount)),
      evidence = sleeps:group("reason", "sleeps = count(), time = sum(dur), longest = max(dur)"),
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
      says = says:format(
        who(frame, thread),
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
